package mrcio

import (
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

// Stats measures the volume, on all cores. With no finite sample, all but NonFinite are 0.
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
	if all.count == 0 {
		return Stats{NonFinite: len(v.Data)}
	}
	return Stats{
		Min: float64(all.low), Max: float64(all.high), Mean: all.mean,
		Deviation: math.Sqrt(all.scatter / float64(all.count)),
		NonFinite: len(v.Data) - all.count,
	}
}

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
	low, high, pivot := samples[0], samples[0], float64(samples[0])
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
	if sum-sum != 0 {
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
	gap, share := b.mean-a.mean, float64(b.count)/float64(a.count+b.count)
	return moments{
		count: a.count + b.count, low: min(a.low, b.low), high: max(a.high, b.high),
		mean: a.mean + gap*share, scatter: a.scatter + b.scatter + gap*gap*share*float64(a.count),
	}
}
