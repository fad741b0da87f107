package recon

import (
	"math"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

func TestJobsThatMakeNoSenseAreRefused(t *testing.T) {
	series, _ := noisyBox(1)
	model := must(LoadModel("testdata/format1.model"))(t)
	halves := func(odd *mrcio.Volume) *Tomograms {
		return &Tomograms{Even: mrcio.NewVolume(8, 8, 8), Odd: odd, WedgeLow: -60, WedgeHigh: 60}
	}
	for cause, job := range map[string]Job{
		`recipe: "mine"`:  {Series: series, Settings: Settings{Recipe: "mine"}},
		`network: "deep"`: {Series: series, Settings: Settings{Network: "deep"}},
		"patch of 18":     {Series: series, Settings: Settings{Depth: 2, Patch: 18}},
		"depth: 70":       {Series: series, Settings: Settings{Depth: 70}},
		"--learning-rate": {Series: series, Settings: Settings{LearningRate: math.NaN()}},
		"ask for another": {Series: series, Model: model, Settings: Settings{Channels: 64}},
		"uses no model":   {Series: series, Model: model, Settings: Settings{Method: MethodWBP}},
		"model is empty":  {Series: series, Model: &Model{}},
		"mask is 2 x 2":   {Series: series, Mask: mrcio.NewVolume(2, 2, 2)},
		"selects nothing": {Series: series, Mask: mrcio.NewVolume(28, 22, 20)},
		"too few to hold": {Series: series, Settings: Settings{HoldOut: true,
			Exclude: []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13}}},
		"differ in size":   {Tomograms: halves(mrcio.NewVolume(8, 8, 9))},
		"needs views":      {Tomograms: halves(nil), Settings: Settings{Method: MethodSIRT}},
		"no views to hold": {Tomograms: halves(nil), Settings: Settings{HoldOut: true}},
		"wedge is unknown": {Tomograms: &Tomograms{Even: mrcio.NewVolume(8, 8, 8)}},
	} {
		if _, err := Run(t.Context(), job); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("wanted %q, got %v", cause, err)
		}
	}
}

func TestOnlyALargerVolumeGetsThePackedNetworkAndCoarseLevels(t *testing.T) {
	tomogram := func(width int) *Tomograms {
		return &Tomograms{Even: mrcio.NewVolume(width, 64, 64), WedgeLow: -60, WedgeHigh: 60}
	}
	for _, c := range []struct {
		job           Job
		levels, patch int
		packed        bool
	}{
		{Job{Series: blankSeries(64)}, 1, 16, false},
		{Job{Series: blankSeries(256)}, 4, 32, true},
		{Job{Series: blankSeries(256), Settings: Settings{FromScratch: true}}, 1, 32, false},
		{Job{Series: blankSeries(256), Settings: Settings{Recipe: RecipePaper}}, 1, 32, false},
		{Job{Tomograms: tomogram(64)}, 1, 24, false},
		{Job{Tomograms: tomogram(200)}, 2, 32, true},
	} {
		p := must(newPlan(c.job))(t)
		if levels := p.network.Levels(p.layout.Working()); len(levels) != c.levels || p.network.Patch != c.patch ||
			levels[0].Packed != c.packed {
			t.Errorf("a volume of %v gets %+v, with the levels %v", p.layout.Working().Size, p.network, levels)
		}
	}
}
