package align

import (
	"math"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

func TestTheOppositeAxisTurnsEachAlignedPointAbout(t *testing.T) {
	model := newModel(mrcio.NewVolume(100, 80, 1), []float64{20}, nil, nil)
	model.shared[termAxis] = -96
	view := &model.views[0]
	for term := range view.terms {
		view.terms[term] = 0.03 * float64(1+term)
	}
	raw := [2]float64{31, -17}
	u, v := model.aligned(view, raw)
	model.turnAxisTowards(-10)
	if model.shared[termAxis] != -96 {
		t.Errorf("the nearer axis became %g°", model.shared[termAxis])
	}
	model.turnAxisTowards(0)
	if turnedU, turnedV := model.aligned(view, raw); model.shared[termAxis] != 84 || math.Hypot(u+turnedU, v+turnedV) > 1e-9 {
		t.Errorf("about %g°, (%g, %g) went to (%g, %g)", model.shared[termAxis], u, v, turnedU, turnedV)
	}
}
