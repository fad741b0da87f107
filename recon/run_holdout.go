package recon

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/background"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/heldout"
	"github.com/unwedge/unwedge/recon/internal/projection"
)

const (
	minViewsToHoldOut = 12
	maxHeldOutViews   = 5
	maxHeldOutLines   = 256 // of each view that are scored
)

// heldOut lays out the views that nothing but the score may see.
type heldOut struct {
	layout
	all    layout // of the views in use too
	places []int  // of the held views among those
}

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
	h := &heldOut{t.only(held), t.layout, held}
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

// heldOutViews returns the held views of the band that is scored.
func (t *task) heldOutViews(ctx context.Context) (views projection.Views, band grid.Box, err error) {
	all := t.scaled(t.held.all.selectViews(t.job.Series.Views))
	all = background.FindOcclusions(t.pool, all, t.held.all.geometry.Angles).Filled(t.pool, all)
	views = projection.Views{Geometry: t.held.geometry, Stack: projection.SelectViews(all, t.held.places)}
	views.Geometry.Rays, err = t.chooseRays(ctx)
	band = t.workingBox()
	band = band.Centred([3]int{band.Size[0], min(band.Size[1], maxHeldOutLines), band.Size[2]})
	return views.Of(band), band, err
}

// scoreHeldOut says how well a working volume, or the band of it that is scored, predicts the held views.
func (t *task) scoreHeldOut(ctx context.Context, volume *mrcio.Volume) (variance float64, detail evidence.DetailScore, err error) {
	views, band, err := t.heldOutViews(ctx)
	if err != nil {
		return 0, detail, err
	}
	if grid.BoxOf(volume).Size != band.Size {
		volume = grid.Crop(volume, band)
	}
	variance, correlations, err := heldout.Score(ctx, t.pool, views, volume)
	var within, beyond []float64
	for view, angle := range views.Geometry.Angles {
		if angle > slices.Min(t.geometry.Angles) && angle < slices.Max(t.geometry.Angles) {
			within = append(within, correlations[view])
		} else {
			beyond = append(beyond, correlations[view])
		}
	}
	mean := func(values []float64) float64 { return floats.Sum(values) / float64(max(1, len(values))) }
	return variance, evidence.DetailScore{All: mean(correlations), Within: mean(within), Beyond: mean(beyond)}, err
}

// scoreResult records how well a method's working volume predicts the held views, if there are any.
func (t *task) scoreResult(ctx context.Context, volume *mrcio.Volume) (err error) {
	if record := t.record.HeldOut; record != nil {
		record.Result, record.Detail.Result, err = t.scoreHeldOut(ctx, volume)
	}
	return err
}

// scoreBaselines does the same for the WBP, and for the best linear filter.
func (t *task) scoreBaselines(ctx context.Context, wbp *mrcio.Volume) (err error) {
	record := t.record.HeldOut
	if record == nil {
		return nil
	}
	if record.WBP, record.Detail.WBP, err = t.scoreHeldOut(ctx, wbp); err != nil {
		return err
	}
	if t.job.Settings.Method == MethodWBP {
		record.Result, record.Detail.Result = record.WBP, record.Detail.WBP
	}
	held, band, err := t.heldOutViews(ctx)
	if err != nil {
		return err
	}
	views := projection.Views{Geometry: t.geometry, Stack: t.views}.Of(band)
	views.Geometry.Rays = held.Geometry.Rays
	filtered, err := heldout.Wiener(ctx, t.pool, views)
	if err == nil {
		_, record.Detail.Filter, err = t.scoreHeldOut(ctx, filtered)
	}
	return err
}
