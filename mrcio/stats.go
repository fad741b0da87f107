package mrcio

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"sync"
)

// Stats describes the finite samples of a volume.
type Stats struct {
	Min, Max, Mean float64
	Deviation      float64 // standard deviation; MRC calls it RMS
	NonFinite      int     // how many samples are NaN or infinite
}

// Stats measures the volume, on all cores. If no sample is finite, all fields but NonFinite are 0.
func (v *Volume) Stats() Stats {
	// Blocks of a fixed size make the result the same on any number of cores.
	const blockSamples = 1 << 20
	blocks := make([]moments, (len(v.Data)+blockSamples-1)/blockSamples)
	workers := min(len(blocks), runtime.GOMAXPROCS(0))
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < len(blocks); i += workers {
				blocks[i] = measure(v.Data[i*blockSamples : min(len(v.Data), (i+1)*blockSamples)])
			}
		})
	}
	group.Wait()
	var all moments
	for _, block := range blocks {
		all = all.join(block)
	}
	return all.stats(len(v.Data))
}

// ReadStats measures a file's samples. It reads a section at a time, so the file may be larger than memory.
func ReadStats(ctx context.Context, path string) (Stats, error) {
	const maxSectionSamples = 1 << 28
	reader, err := Open(path)
	if err != nil {
		return Stats{}, err
	}
	defer func() { _ = reader.Close() }() // It was only read.
	h := reader.Header
	if h.NX*h.NY > maxSectionSamples {
		return Stats{}, fmt.Errorf("%s: sections of %d x %d are too large to measure", path, h.NX, h.NY)
	}
	var all moments
	section := make([]float32, h.NX*h.NY)
	for range h.NZ {
		if err := cmp.Or(ctx.Err(), reader.ReadSection(section)); err != nil {
			return Stats{}, err
		}
		all = all.join(measure(section))
	}
	return all.stats(h.NZ * len(section)), nil
}

// moments summarise the finite samples of a block.
type moments struct {
	count         int
	low, high     float32
	mean, scatter float64 // scatter is the sum of squares about the mean
}

func measure(samples []float32) moments {
	if len(samples) == 0 {
		return moments{}
	}
	// Sums are taken about one sample, so that a large offset costs no precision.
	pivot := float64(samples[0])
	low, high := samples[0], samples[0]
	var sum, squares float64
	for _, value := range samples {
		if value < low {
			low = value
		}
		if value > high {
			high = value
		}
		offset := float64(value) - pivot
		sum += offset
		squares += offset * offset
	}
	if sum-sum != 0 { // Some sample is NaN or infinite.
		var finite []float32
		for _, value := range samples {
			if value-value == 0 {
				finite = append(finite, value)
			}
		}
		return measure(finite)
	}
	count := float64(len(samples))
	return moments{len(samples), low, high, pivot + sum/count, max(0, squares-sum*sum/count)}
}

func (a moments) join(b moments) moments {
	switch {
	case a.count == 0:
		return b
	case b.count == 0:
		return a
	}
	gap := b.mean - a.mean
	share := float64(b.count) / float64(a.count+b.count)
	return moments{
		count: a.count + b.count, low: min(a.low, b.low), high: max(a.high, b.high),
		mean: a.mean + gap*share, scatter: a.scatter + b.scatter + gap*gap*share*float64(a.count),
	}
}

// stats takes the count of all samples, finite or not.
func (a moments) stats(total int) Stats {
	deviation := math.Sqrt(a.scatter / float64(max(a.count, 1)))
	return Stats{Min: float64(a.low), Max: float64(a.high), Mean: a.mean, Deviation: deviation, NonFinite: total - a.count}
}
