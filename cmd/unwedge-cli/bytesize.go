package main

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// byteSize is an amount of memory. Its units are powers of 1024, as Slurm's are.
type byteSize int64

var sizePattern = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([KMGT])(?:I?B)?$`)

func (b *byteSize) Type() string { return "SIZE" }

func (b byteSize) String() string {
	switch {
	case b == 0:
		return ""
	case b < 1<<30:
		return fmt.Sprintf("%.0f MiB", math.Ceil(float64(b)/(1<<20)))
	}
	return fmt.Sprintf("%.1f GiB", float64(b)/(1<<30))
}

func (b *byteSize) Set(text string) error {
	const largest = 1 << 60
	if parts := sizePattern.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(text))); parts != nil {
		number, _ := strconv.ParseFloat(parts[1], 64) // Too many digits give infinity.
		if size := math.Ldexp(number, 10*(1+strings.Index("KMGT", parts[2]))); size >= 1 && size <= largest {
			*b = byteSize(size)
			return nil
		}
	}
	return errors.New("give a number and a unit, as in 8G or 500M")
}
