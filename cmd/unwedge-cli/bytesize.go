package main

import (
	"fmt"
	"math"
)

// byteSize is an amount of memory. Its units are powers of 1024, as Slurm's are.
type byteSize int64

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
