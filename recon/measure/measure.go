// Package measure scores a volume against another of the same size, and finds the part of a volume that its tilts measured. Every score
// refuses volumes that hold NaN or infinity.
package measure

import (
	"errors"
	"fmt"
	"math"

	"github.com/unwedge/unwedge/mrcio"
)

var errFlatTruth = errors.New("the truth has one value throughout, so it gives no range to score against")

// PSNR returns 10 log10(range(truth)² / mean squared error), in dB, with no rescaling
// of v. It is +Inf for equal volumes.
func PSNR(v, truth *mrcio.Volume) (float64, error) {
	_, stats, err := describe(v, truth)
	if err != nil {
		return 0, err
	}
	if stats.Max == stats.Min {
		return 0, errFlatTruth
	}
	var squares float64
	for i, value := range v.Data {
		difference := float64(value) - float64(truth.Data[i])
		squares += difference * difference
	}
	span := stats.Max - stats.Min
	return 10 * math.Log10(span*span*float64(len(v.Data))/squares), nil
}

// Correlation returns Pearson's coefficient over all voxels. It is 0 if either volume is flat.
func Correlation(a, b *mrcio.Volume) (float64, error) {
	statsA, statsB, err := describe(a, b)
	if err != nil {
		return 0, err
	}
	var products float64
	for i, value := range a.Data {
		products += (float64(value) - statsA.Mean) * (float64(b.Data[i]) - statsB.Mean)
	}
	return coefficient(products/float64(len(a.Data)), statsA.Deviation*statsB.Deviation), nil
}

// coefficient divides a covariance by its upper bound. It clamps the result, which rounding may have taken just past ±1.
func coefficient(covariance, bound float64) float64 {
	if bound == 0 {
		return 0
	}
	return max(-1, min(1, covariance/bound))
}

// describe checks that two volumes can be compared, and returns their statistics.
func describe(a, b *mrcio.Volume) (statsA, statsB mrcio.Stats, err error) {
	if a == nil || b == nil || len(a.Data) == 0 || len(b.Data) == 0 {
		return statsA, statsB, errors.New("a volume is empty")
	}
	if a.NX != b.NX || a.NY != b.NY || a.NZ != b.NZ {
		return statsA, statsB, fmt.Errorf("the sizes differ, %d x %d x %d against %d x %d x %d; "+
			"use the same thickness and binning for both", a.NX, a.NY, a.NZ, b.NX, b.NY, b.NZ)
	}
	statsA, statsB = a.Stats(), b.Stats()
	if statsA.NonFinite+statsB.NonFinite > 0 {
		err = fmt.Errorf("%d voxels of the first volume and %d of the second are NaN or infinite", statsA.NonFinite, statsB.NonFinite)
	}
	return statsA, statsB, err
}
