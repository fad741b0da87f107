package ctf

import (
	"math"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

var nineTilts = []float64{-48, -36, -24, -12, 0, 12, 24, 36, 48}

// measure fits a scene of 2.5 Å pixels. The views that are listed show no specimen, and only noise.
func (s scene) measure(t *testing.T, empty ...int) (*Estimate, error) {
	const side, pixel = 384, 2.5
	views := noise(2, side, side, len(s.tilts), pixel)
	for view := range s.tilts {
		one := s
		one.tilts, one.defoci = s.tilts[view:view+1], s.defoci[view:view+1]
		matter := filtered(noise(uint64(10+view), side, side, 1, pixel), func(kx, ky float64) float64 {
			return math.Exp(-40 * (kx*kx + ky*ky))
		})
		if !slices.Contains(empty, view) {
			imageops.AddScaled(views.Section(view), 1.5, one.image(matter).Data)
		}
	}
	return s.estimate(t, views)
}

func TestEachViewGetsItsOwnDefocus(t *testing.T) {
	near := []float64{6000, 6400, 5600, 6000, 6800, 6400, 5200, 6000, 6400}
	for name, s := range map[string]scene{
		"a ramp":            {defoci: []float64{20000, 24000, 28000, 32000, 36000, 40000, 44000, 48000, 52000}},
		"a focus that runs": {defoci: []float64{60000, 52000, 35200, 34400, 35200, 36000, 10000, 35200, 84000}},
		"a plate at 55°":    {defoci: near, shift: 55},
		"a plate at 140°":   {defoci: near, shift: 140},
	} {
		s.tilts = nineTilts
		e, err := s.measure(t)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		for view, want := range s.defoci {
			if d := e.Views[view].Defocus; d == nil || math.Abs(d.Mean/want-1) > 0.03 || math.Abs(d.PhaseShift-s.shift) > 6 {
				t.Errorf("%s: view %d has %+v, and its defocus is %g", name, view, d, want)
			}
		}
	}
}

func TestAViewWithNoRingsAmongClearOnesHasNoDefocus(t *testing.T) {
	e := must(scene{tilts: nineTilts, defoci: slices.Repeat([]float64{3e4}, len(nineTilts))}.measure(t, 2))
	if e.Views[2].Defocus != nil || e.Views[3].Defocus == nil {
		t.Errorf("the empty view has %+v, and the next %+v", e.Views[2], e.Views[3])
	}
}
