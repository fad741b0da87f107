package reconcile

import (
	"math"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// knownHalves is a pair of noisy half tomograms with no missing wedge, and their truth in the network's units.
type knownHalves struct {
	source *ddw.Source
	truth  *mrcio.Volume
}

func newKnownHalves(t *testing.T, noise float64) knownHalves {
	t.Helper()
	truth := phantom.Render(phantom.Scatter(400, 32, 32, 32, 1), 32, 32, 32)
	stats := truth.Stats()
	imageops.Rescale(truth, 1/stats.Deviation, -stats.Mean/stats.Deviation)
	halves := [2]*mrcio.Volume{phantom.AddNoise(imageops.Copy(truth), noise, 1), phantom.AddNoise(imageops.Copy(truth), noise, 2)}
	source, _, err := ddw.FromTomograms(t.Context(), nil, halves, tomo.TiltRange{Low: -90, High: 90}, ddw.Ours)
	if err != nil {
		t.Fatal(err)
	}
	imageops.Rescale(truth, 1/source.Scale, 0)
	return knownHalves{source, truth}
}

// correct returns the correction for a network that always gives one estimate, and the error of the corrected estimate.
func (k knownHalves) correct(t *testing.T, estimate *mrcio.Volume) (Correction, float64) {
	t.Helper()
	var trials []ddw.Trial
	for _, split := range k.source.Splits() {
		trials = append(trials, ddw.Trial{Split: split, Box: k.source.Box, Volume: imageops.Copy(estimate)})
	}
	c, err := Choose(t.Context(), nil, k.source, trials, ddw.Ours, BestStrength)
	if err != nil {
		t.Fatal(err)
	}
	result := imageops.Copy(estimate)
	imageops.Rescale(result, c.Gain(), 0)
	if err := c.addResidual(t.Context(), datasetOf(nil, k.source, ddw.All, k.source.Box), result); err != nil {
		t.Fatal(err)
	}
	return c, phantom.Error(result, k.truth)
}

func TestAnEstimateOfTwiceTheTruthIsHalvedAndGetsNoNoise(t *testing.T) {
	k := newKnownHalves(t, 1)
	doubled := imageops.Copy(k.truth)
	imageops.Rescale(doubled, 2, 0)
	if c, off := k.correct(t, doubled); math.Abs(c.Gain()-0.5) > 0.02 || off > 0.05 {
		t.Errorf("the gain is %g, and the result is off by %g", c.Gain(), off)
	}
}

func TestTheResidualRestoresDetailThatAnEstimateLacks(t *testing.T) {
	k := newKnownHalves(t, 0.3)
	blurred := imageops.Copy(k.truth)
	imageops.Smooth(nil, blurred, 2)
	if _, off := k.correct(t, blurred); off > phantom.Error(blurred, k.truth)/2 {
		t.Errorf("the result is off by %g, and the estimate by %g", off, phantom.Error(blurred, k.truth))
	}
}

func TestFiltersReplaceAnEstimateOfNoise(t *testing.T) {
	// The mean of the halves is off by 1/√2. The truth is smooth, so a filter must do far better.
	k := newKnownHalves(t, 1)
	if c, off := k.correct(t, phantom.AddNoise(k.source.Box.NewVolume(), 1, 3)); !c.filtersAlone || off > 0.5/math.Sqrt2 {
		t.Errorf("the result is off by %g, and the filters stand alone: %t", off, c.filtersAlone)
	}
}
