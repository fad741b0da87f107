package main

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/docker/go-units"
)

// byteSize is an amount of memory. Its units are powers of 1024, as Slurm's are.
type byteSize int64

func (b *byteSize) Type() string { return "SIZE" }

// String rounds up, so that an estimate can be given as the cap.
func (b byteSize) String() string {
	switch {
	case b == 0:
		return ""
	case b < 1<<30:
		return fmt.Sprintf("%.0f MiB", math.Ceil(float64(b)/(1<<20)))
	}
	return fmt.Sprintf("%.1f GiB", math.Ceil(10*float64(b)/(1<<30))/10)
}

func (b *byteSize) Set(text string) error {
	const largest = 1 << 60
	text = strings.TrimSpace(text)
	// A bare number would be bytes here, and mebibytes to Slurm.
	size, err := units.RAMInBytes(text)
	if err != nil || size < 1 || size > largest || !strings.ContainsAny(text, "kmgtKMGT") {
		return errors.New("give a number and a unit, as in 8G or 500M")
	}
	*b = byteSize(size)
	return nil
}
