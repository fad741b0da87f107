package recon

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/projection"
)

const (
	minViewsToHoldOut = 12
	maxHeldOutViews   = 5
	maxHeldOutLines   = 256 // of each view that are scored
)

// heldOut lays out the views that nothing but the score may see.
type heldOut struct{ layout }

// holdOut takes a tenth of the views from the task, evenly spread and starting with the steepest.
func (t *task) holdOut() (*heldOut, error) {
	if len(t.kept) < minViewsToHoldOut {
		return nil, fmt.Errorf("%d views are too few to hold some out; that takes %d", len(t.kept), minViewsToHoldOut)
	}
	angles := t.geometry.Angles
	order := projection.ByAngle(angles)
	if math.Abs(angles[order[len(order)-1]]) > math.Abs(angles[order[0]]) {
		slices.Reverse(order)
	}
	var held, kept []int
	count := min(max(len(order)/10, 2), maxHeldOutViews)
	for i := range count {
		held = append(held, order[i*len(order)/count])
	}
	for view := range order {
		if !slices.Contains(held, view) {
			kept = append(kept, view)
		}
	}
	h := &heldOut{t.only(held)}
	t.layout = t.only(kept)
	return h, nil
}

// only is the layout of some of the kept views.
func (l layout) only(indices []int) layout {
	all := l.kept
	l.kept, l.geometry = nil, l.geometry.Select(indices)
	for _, index := range indices {
		l.kept = append(l.kept, all[index])
	}
	return l
}

// scoreHeldOut gives the share of the held-out views' variance that a working volume
// predicts. Its gain, its mean and each view's offset are fitted, so they don't count.
func (t *task) scoreHeldOut(ctx context.Context, volume *mrcio.Volume) (float64, error) {
	views := projection.Views{Geometry: t.held.geometry, Stack: t.held.selectViews(t.job.Series.Views)}
	var err error
	if views.Geometry.Rays, err = t.chooseRays(ctx); err != nil {
		return 0, err
	}
	band := grid.BoxOf(volume).Centred([3]int{volume.NZ, min(volume.NY, maxHeldOutLines), volume.NX})
	views = views.Of(band)
	projector := projection.New(t.pool, views.Geometry)
	projected, err := projector.Project(ctx, grid.Crop(volume, band))
	if err != nil {
		return 0, err
	}
	lengths := projector.PathLengths()
	var measured, predicted, uniform []float64
	for view := range views.Stack.NZ {
		first := len(measured)
		start, end := views.Geometry.Used(view)
		for y := range views.Stack.NY {
			for u := start; u < end; u++ {
				measured = append(measured, float64(views.Stack.At(u, y, view)))
				predicted = append(predicted, float64(projected.At(u, y, view)))
				uniform = append(uniform, lengths[view*views.Stack.NX+u])
			}
		}
		for _, values := range [][]float64{measured[first:], predicted[first:], uniform[first:]} {
			floats.AddConst(-stat.Mean(values, nil), values)
		}
	}
	if energy := floats.Dot(uniform, uniform); energy > 1e-3*float64(len(uniform)) {
		for _, values := range [][]float64{measured, predicted} {
			floats.AddScaled(values, -floats.Dot(values, uniform)/energy, uniform)
		}
	}
	if product := floats.Dot(measured, predicted); product > 0 {
		return product * product / (floats.Dot(measured, measured) * floats.Dot(predicted, predicted)), nil
	}
	return 0, nil
}
