package tomo

import (
	"math"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

func TestPreferenceFindsTheTruthOnTheWayIfNoiseAllows(t *testing.T) {
	for _, c := range []struct{ noise, start, alternative, want float64 }{
		{0.01, 0, 1, 0}, {0.01, 1, 0, 1}, {0.01, 1, -1, 0.5}, {0.01, 1, 1, 0}, {1000, 1, 0, 0},
	} {
		g, truth, views := scene(Box, 0, c.noise)
		// Layers across z lie in the missing wedge.
		layered := func(strength float64) (halves [2]*mrcio.Volume) {
			for half := range halves {
				halves[half] = imageops.Copy(truth)
				for i := range truth.Data {
					halves[half].Data[i] += float32(strength * math.Sin(float64(i/truth.NX/truth.NY)))
				}
			}
			return halves
		}
		halves := NewCrossValidation(nil, Views{g, views}.Halves())
		got := must(halves.Preference(t.Context(), layered(c.start), layered(c.alternative), Prior{Blur: 1, Damping: 4}, SolverSteps))
		if math.Abs(got-c.want) > 0.05 {
			t.Errorf("%+v gives %g", c, got)
		}
	}
}
