package evidence

import (
	"fmt"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// Movies says how the frames of a series' movies were aligned.
type Movies struct {
	// Paths has one for each view, in the stack's order: where the specimen lay in each frame, or in each run of frames,
	// as x and y from its mean place in the view as it was recorded. It is empty for a view that was left out.
	Paths [][][2]float64
	Unit  string // of the paths: Å, or pixels if their size is unknown
	// Excerpts has two sections for each view: the middle of its sum before the frames were aligned, and after.
	Excerpts *mrcio.Volume
}

// Drift returns the greatest distance between two places on a view's path, or NaN if it has none.
func (m Movies) Drift(view int) float64 {
	if len(m.Paths[view]) == 0 {
		return math.NaN()
	}
	farthest := 0.0
	for _, from := range m.Paths[view] {
		for _, to := range m.Paths[view] {
			farthest = max(farthest, math.Hypot(to[0]-from[0], to[1]-from[1]))
		}
	}
	return farthest
}

// String sums up the views' drifts.
func (m Movies) String() string {
	var drifts []float64
	for view, path := range m.Paths {
		if len(path) > 0 {
			drifts = append(drifts, m.Drift(view))
		}
	}
	if drifts == nil {
		return "no drift"
	}
	slices.Sort(drifts)
	return fmt.Sprintf("a median drift of %.1f %s, and at most %.1f", drifts[len(drifts)/2], m.Unit, drifts[len(drifts)-1])
}
