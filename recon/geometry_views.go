package recon

import (
	"context"
	"fmt"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/pages"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/projection"
	"github.com/unwedge/unwedge/recon/internal/wbp"
)

// A misfit is the distance, in pixels, between where a voxel lands and where a
// method takes it to. Its cost in correlation is about a twentieth of its square.
const (
	negligibleMisfit = 0.1
	slightMisfit     = 0.25
	maxMisfit        = 0.8
	// quickLayers keep a WBP within twice a plain one's time.
	quickLayers, maxLayers = 6, 64
)

// follow gives the geometry the angles that come nearest to a mapping, unless it
// is as good as exact already. It returns the X-axis tilt that goes with them.
func (l *layout) follow(mapping *projection.Mapping, xAxisTilt float64, ny int) float64 {
	// A turn that moves no voxel noticeably isn't worth cutting the volume at a slant.
	best := mapping.XAxisTilt(l.kept, l.box)
	if math.Abs(best-xAxisTilt)*math.Pi/180*float64(l.thickness)/2 > negligibleMisfit && math.Abs(best) <= maxXAxisTilt {
		xAxisTilt = best
	}
	plain := projection.Rectifier{Mapping: mapping, Views: l.kept, Geometry: l.geometry, XAxisTilt: xAxisTilt, Height: ny}
	if misfit, _ := plain.Misfit(l.box); misfit > negligibleMisfit || l.top < 0 || l.top+l.height > ny {
		l.mapping, l.geometry.Angles = mapping, mapping.Angles(l.kept, l.box, xAxisTilt)
	}
	return xAxisTilt
}

func (l *layout) rectifier(ny int) projection.Rectifier {
	return projection.Rectifier{Mapping: l.mapping, Views: l.kept, Geometry: l.geometry, XAxisTilt: l.slant.Degrees, Height: ny}
}

// chooseLayers settles how closely a WBP follows the mapping. The other methods work
// on one layer, so it refuses them a geometry that differs too much with depth.
func (l *layout) chooseLayers(method Method, ny int) error {
	if l.mapping == nil {
		return nil
	}
	drift, misfit := l.rectifier(ny).Misfit(l.box)
	// The misfit grows with the distance from a layer's middle.
	inOne := misfit * float64(l.geometry.NZ) / float64(l.thickness)
	layers := max(min(inOne/negligibleMisfit, quickLayers), inOne/slightMisfit, 1)
	l.drift, l.layers = drift, int(min(math.Ceil(layers), maxLayers, float64(l.geometry.NZ)))
	const cause = "the local alignments, z factors or X-axis tilts that tilt.com names change so much with depth that"
	switch {
	case !(inOne/float64(l.layers) <= maxMisfit):
		return fmt.Errorf("%s they can't be followed; check those files, or bin the views", cause)
	case method != MethodWBP && misfit > maxMisfit:
		return fmt.Errorf("%s only WBP can follow them: here voxels would be %.2g pixels astray, and the limit is %g; bin the views %d times more, give a smaller thickness, or choose the method wbp",
			cause, misfit, maxMisfit, int(math.Ceil(misfit/maxMisfit)))
	}
	return nil
}

// selectViews returns the part of a stack that is in use, with the layout's
// geometry: the stack itself, if that is all of it.
func (l *layout) selectViews(stack *mrcio.Volume) *mrcio.Volume { return l.selectViewsOn(nil, stack) }

// selectViews is the layout's, on all of the task's threads.
func (t *task) selectViews(stack *mrcio.Volume) *mrcio.Volume { return t.selectViewsOn(t.pool, stack) }

func (l *layout) selectViewsOn(pool *parallel.Pool, stack *mrcio.Volume) *mrcio.Volume {
	if l.mapping == nil && len(l.kept) == stack.NZ && l.height == stack.NY {
		return stack
	}
	views := mrcio.NewVolume(stack.NX, l.height, len(l.kept))
	if l.mapping != nil {
		pages.PreferHuge(views.Data)
		rectifier := l.rectifier(stack.NY)
		rectifier.Resample(pool, views, l.top, stack, rectifier.Middle(l.box))
		return views
	}
	for i, view := range l.kept {
		copy(views.Section(i), stack.Section(view)[l.top*stack.NX:])
	}
	return views
}

// backProject makes the WBP of the working volume, less each view's offset if there are any.
func (t *task) backProject(ctx context.Context, filter wbp.Filter, offsets []float64, progress func(float64)) (*mrcio.Volume, error) {
	if t.mapping == nil {
		plan := wbp.New(t.pool, t.geometry, filter, t.measured)
		plan.Offsets = offsets
		return plan.Reconstruct(ctx, t.views, progress)
	}
	stack := t.scaled(t.job.Series.Views)
	layered := wbp.Layered{
		Rectifier: t.rectifier(stack.NY), Top: t.top, NY: t.height, Drift: t.drift, Layers: t.layers,
		Filter: filter, Measured: t.measured, Offsets: offsets,
	}
	return layered.Reconstruct(ctx, t.pool, stack, progress)
}
