package align

import (
	"math"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

func TestTheOppositeAxisTurnsEachAlignedPointAbout(t *testing.T) {
	model := NewModel(mrcio.NewVolume(100, 80, 1), []float64{20}, nil, nil)
	model.Shared[AxisTerm] = -96
	view := &model.Views[0]
	for term := range view.Terms {
		view.Terms[term] = 0.03 * float64(1+term)
	}
	raw := [2]float64{31, -17}
	u, v := model.Aligned(view, raw)
	model.TurnAxisTowards(-10)
	if model.Shared[AxisTerm] != -96 {
		t.Errorf("the nearer axis became %g°", model.Shared[AxisTerm])
	}
	model.TurnAxisTowards(0)
	if turnedU, turnedV := model.Aligned(view, raw); model.Shared[AxisTerm] != 84 || math.Hypot(u+turnedU, v+turnedV) > 1e-9 {
		t.Errorf("about %g°, (%g, %g) went to (%g, %g)", model.Shared[AxisTerm], u, v, turnedU, turnedV)
	}
}
