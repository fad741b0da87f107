package tomo

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

func TestWithNoWedgeTheVolumeComesBackInItsOwnUnits(t *testing.T) {
	blobs := []phantom.Blob{{X: 6, Y: 1, Z: -4, Sigma: 3, Peak: 2}, {X: -9, Y: 30, Z: 3, Sigma: 2.5, Peak: 1}}
	for name, angles := range map[string][]float64{
		"even":                          phantom.Angles(-90, 87, 3),
		"uneven, unsorted and repeated": append(phantom.Angles(-30, 30, 1.5), phantom.Angles(-90, 87, 3)...),
		"a whole turn":                  phantom.Angles(0, 359, 5),
	} {
		g := Geometry{NX: 45, NZ: 30, Width: 52, Angles: angles}
		for filter, gains := range map[string]Filter{"ramp": RampFilter, "imod": IMODFilter, "hamming": HammingFilter} {
			views := phantom.Views(blobs, 52, 70, angles, 0)
			volume, err := NewWBP(nil, g, gains, MeasuredRange(angles)).Reconstruct(t.Context(), views, nil)
			if off := phantom.Error(volume, phantom.Render(blobs, 45, 70, 30)); err != nil || off > 0.08 {
				t.Errorf("%s, %s: off by %g, error %v", name, filter, off, err)
			}
		}
	}
}

func TestWeightsShareTheMeasuredRange(t *testing.T) {
	measured := MeasuredRange(phantom.Angles(-60, 60, 3))
	if measured != (TiltRange{-61.5, 61.5}) {
		t.Errorf("the range is %v", measured)
	}
	if sum := floats.Sum(weights(phantom.Angles(-57, 57, 6), measured)); math.Abs(sum*180/math.Pi-123) > 1e-9 {
		t.Errorf("a half set's weights add up to %g", sum)
	}
	got := weights([]float64{10, 0, -2, 0}, TiltRange{-3, 11})
	floats.Scale(180/math.Pi, got)
	if want := []float64{6, 3, 2, 3}; !floats.EqualApprox(got, want, 1e-9) {
		t.Errorf("the weights are %v, want %v", got, want)
	}
}

func TestSIRTLikeFavoursLowFrequencies(t *testing.T) {
	if low, high := SIRTLikeFilter(0.01), SIRTLikeFilter(0.3); math.Abs(low-0.9638) > 1e-3 || math.Abs(high-0.0950) > 1e-3 {
		t.Errorf("the gains are %g and %g", low, high)
	}
}

func BenchmarkWBPAtFullSize(b *testing.B) {
	pool := parallel.New(0)
	defer pool.Close()
	g := Geometry{NX: 1024, NZ: 300, Width: 1024, Angles: phantom.Angles(-60, 60, 3)}
	views := phantom.AddNoise(mrcio.NewVolume(1024, 1024, 41), 1, 1)
	for b.Loop() {
		if _, err := NewWBP(pool, g, IMODFilter, MeasuredRange(g.Angles)).Reconstruct(b.Context(), views, nil); err != nil {
			b.Fatal(err)
		}
	}
}
