package tomo

import (
	"context"
	"fmt"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/machine"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// A misfit is the distance, in pixels, between where a voxel truly lands and where a method
// assumes that it does. It lowers the result's correlation by about a twentieth of its square.
const (
	negligibleMisfit = 0.1
	slightMisfit     = 0.25
	maxMisfit        = 0.8
	// Up to quickLayers, a layered WBP takes at most twice as long as a plain one.
	quickLayers, maxLayers = 6, 64
)

// follow sets the geometry's angles to those that best match a mapping, unless the geometry is all but exact
// already. It returns the X-axis tilt that goes with those angles.
func (l *Layout) follow(mapping *Mapping, xAxisTilt float64, ny int) float64 {
	// A tilt that moves no voxel noticeably isn't worth cutting the volume at a slant.
	best := mapping.XAxisTilt(l.Kept, l.Box)
	if math.Abs(best-xAxisTilt)*math.Pi/180*float64(l.Thickness)/2 > negligibleMisfit && math.Abs(best) <= MaxXAxisTilt {
		xAxisTilt = best
	}
	plain := rectifier{Mapping: mapping, Views: l.Kept, Geometry: l.Geometry, XAxisTilt: xAxisTilt, Height: ny}
	if misfit, _ := plain.Misfit(l.Box); misfit > negligibleMisfit || l.Top < 0 || l.Top+l.Height > ny {
		l.mapping = mapping
		l.Geometry.Angles = mapping.Angles(l.Kept, l.Box, xAxisTilt)
	}
	return xAxisTilt
}

func (l Layout) rectifier(ny int) rectifier {
	return rectifier{Mapping: l.mapping, Views: l.Kept, Geometry: l.Geometry, XAxisTilt: l.Slant.Degrees, Height: ny}
}

// chooseLayers sets how many layers a WBP needs to follow the mapping. The other methods have only one layer, so
// for them it refuses a geometry that changes too much with depth.
func (l *Layout) chooseLayers(layered bool, ny int) error {
	if l.mapping == nil {
		return nil
	}
	drift, misfit := l.rectifier(ny).Misfit(l.Box)
	// The misfit grows with the distance from a layer's middle.
	inOne := misfit * float64(l.Geometry.NZ) / float64(l.Thickness)
	layers := max(min(inOne/negligibleMisfit, quickLayers), inOne/slightMisfit, 1)
	l.drift = drift
	l.layers = int(min(math.Ceil(layers), maxLayers, float64(l.Geometry.NZ)))
	const cause = "the local alignments, z factors or X-axis tilts that tilt.com names change so much with depth that"
	switch {
	case !(inOne/float64(l.layers) <= maxMisfit):
		return fmt.Errorf("%s they can't be followed; check those files, or bin the views", cause)
	case !layered && misfit > maxMisfit:
		return fmt.Errorf("%s only WBP can follow them: here voxels would be %.2g pixels astray, and the limit is %g; "+
			"bin the views %d times more, give a smaller thickness, or choose --method wbp",
			cause, misfit, maxMisfit, int(math.Ceil(misfit/maxMisfit)))
	}
	return nil
}

// Resamples reports whether the views must be resampled to fit the geometry.
func (l Layout) Resamples() bool { return l.mapping != nil }

// Select returns the views and lines of a stack that are in use, resampled if need be. It returns the stack itself if nothing changes.
func (l Layout) Select(pool *parallel.Pool, stack *mrcio.Volume) *mrcio.Volume {
	if l.mapping == nil && len(l.Kept) == stack.NZ && l.Height == stack.NY {
		return stack
	}
	views := mrcio.NewVolume(stack.NX, l.Height, len(l.Kept))
	if l.mapping != nil {
		machine.PreferHugePages(views.Data)
		r := l.rectifier(stack.NY)
		r.Resample(pool, views, l.Top, stack, r.Middle(l.Box))
		return views
	}
	for i, view := range l.Kept {
		copy(views.Section(i), stack.Section(view)[l.Top*stack.NX:])
	}
	return views
}

// BackProject returns the WBP of the working volume, after subtracting each view's offset if any are given. The
// stack must hold the selected views or, if the layout resamples them, the whole series.
func (l Layout) BackProject(ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume, filter Filter, offsets []float64,
	progress parallel.Progress) (*mrcio.Volume, error) {
	if l.mapping != nil {
		return l.backProjectLayers(ctx, pool, stack, filter, offsets, progress)
	}
	wbp := NewWBP(pool, l.Geometry, filter, l.Measured)
	wbp.offsets = offsets
	return wbp.Reconstruct(ctx, stack, progress)
}
