// Package clean parts what the data say of the specimen from all else that they hold: occlusions,
// offsets, gold beads and background. It keeps what must go back into a result.
package clean

import (
	"cmp"
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/ctf"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// safeExponent bounds the views, as a power of two, so that sums of their squares
// neither overflow nor vanish in float32.
const safeExponent = 24

// Views are the views in use, as every method takes them.
type Views struct {
	// Views have their occlusions filled, and the ray model that suits them. The stack may be the series' own: never write to it.
	tomo.Views
	Beads *Beads
	// CTF is undone by [FromViews], and Flipping is for the WBP. The stack itself stays as the microscope made it.
	CTF, Flipping *ctf.Correction

	erased     *Beads // out of the stack for good
	exponent   int
	layout     tomo.Layout
	whole      *mrcio.Volume // the series' stack
	field      tomo.Geometry // of a box as wide as the views
	occlusions *Occlusions
	findings   tomo.SurveyFindings
}

// BeadUse says what becomes of gold beads.
type BeadUse int

// The uses.
const (
	IgnoreBeads   BeadUse = iota
	SetBeadsAside         // for the network, and put them back in its result
	EraseBeads            // from the stack, so that no method sees them
)

// Screen selects the views of a stack that are in use, fills their occlusions, and surveys the specimen's
// shape. Beads would mislead the survey, so it finds them first, if asked to. Counts always show a slab.
func Screen(ctx context.Context, pool *parallel.Pool, l tomo.Layout, stack *mrcio.Volume, fromCounts bool, beads BeadUse) (_ *Views, err error) {
	v := &Views{layout: l, whole: stack, field: l.Geometry}
	v.Views = tomo.Views{Geometry: l.Geometry, Stack: l.Select(pool, stack)}
	if exponent := largestExponent(v.Stack.Data); exponent < -safeExponent || exponent > safeExponent {
		v.exponent = exponent
	}
	v.Stack = v.scaled(v.Stack)
	v.occlusions = FindOcclusions(pool, v.Stack, l.Geometry.Angles)
	v.Stack = v.occlusions.Filled(pool, v.Stack)
	if beads != IgnoreBeads {
		centred := v.Views
		centred.Stack, _, err = tomo.Centre(ctx, pool, v.Geometry, v.Stack)
		if err != nil {
			return nil, err
		}
		v.Beads, err = FindBeads(ctx, pool, centred, l.Measured, beads == EraseBeads)
		if err != nil {
			return nil, err
		}
	}
	if beads == EraseBeads {
		v.Stack, v.erased, v.Beads = v.Beads.Erased(v.Stack), v.Beads, nil
	}
	v.field.NX, v.field.ShiftX = v.field.Width, 0
	if !fromCounts {
		v.field.Rays = tomo.Box
	}
	v.findings, err = tomo.Survey(ctx, pool, v.field, v.Beads.Erased(v.Stack))
	// A region narrower than the views is a slab, whatever they show.
	if v.Geometry.Rays != tomo.Slab {
		v.Geometry.Rays = v.findings.Rays
	}
	return v, err
}

// BeadVoxels is how many voxels were taken for gold.
func (v *Views) BeadVoxels() int { return cmp.Or(v.Beads, v.erased).Voxels() }

// Exponent is the power of two that the views are divided by. It is 0 for nil.
func (v *Views) Exponent() int {
	if v == nil {
		return 0
	}
	return v.exponent
}

// Occluded lists the views of which a part is hidden.
func (v *Views) Occluded() (occluded []evidence.OccludedView) {
	for i, view := range v.layout.Kept {
		if share := v.occlusions.Share(i); share > 0 {
			occluded = append(occluded, evidence.OccludedView{View: view, Share: share})
		}
	}
	return occluded
}

// Extent judges the box's thickness, if the survey cast doubt on it.
func (v *Views) Extent(ctx context.Context, pool *parallel.Pool) (Extent, error) {
	if !v.findings.CutOff {
		return Extent{Agreement: 1}, nil
	}
	return FindExtent(ctx, pool, tomo.Views{Geometry: v.field, Stack: v.Stack}, v.occlusions)
}

// BackProject makes the WBP of the working volume.
func (v *Views) BackProject(ctx context.Context, pool *parallel.Pool, filter tomo.Filter, progress parallel.Progress) (*mrcio.Volume, error) {
	stack := v.Stack
	if v.layout.Resamples() {
		stack = v.scaled(v.whole)
	}
	if v.layout.Resamples() && v.occlusions != nil { // They lie elsewhere in the views as recorded.
		kept := withoutOcclusions(pool, tomo.SelectViews(stack, v.layout.Kept), v.Geometry.Angles)
		stack = imageops.Copy(stack)
		for i, view := range v.layout.Kept {
			copy(stack.Section(view), kept.Section(i))
		}
	}
	layers := v.Flipping.Layers(v.Geometry.NZ)
	if len(layers) == 1 {
		return v.backProjectLayer(ctx, pool, stack, layers[0], filter, progress)
	}
	volume := v.layout.Working().NewVolume()
	for i, layer := range layers {
		part, err := v.backProjectLayer(ctx, pool, stack, layer, filter, progress.Step(i, len(layers)))
		if err != nil {
			return nil, err
		}
		copy(volume.Data[layer.From*volume.NX*volume.NY:], part.Data)
	}
	return volume, nil
}

// backProjectLayer flips the phases for the layer's depth, if it has a correction.
func (v *Views) backProjectLayer(ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume, layer ctf.Layer, filter tomo.Filter, progress parallel.Progress) (*mrcio.Volume, error) {
	l, views := v.layout, v.layout.Kept
	l.Geometry = l.Geometry.Layer(layer.From, layer.To)
	if l.Resamples() {
		views = nil // The stack is whole.
	}
	if layer.Correction != nil {
		stack = imageops.Copy(stack)
	}
	if err := layer.Flip(ctx, pool, stack, views); err != nil {
		return nil, err
	}
	volume, err := l.BackProject(ctx, pool, stack, filter, v.findings.Offsets, progress)
	if err != nil || v.erased == nil || !l.Resamples() {
		return volume, err
	}
	// The beads are known only in the resampled views, so their own WBP is taken away.
	stack = v.erased.Erased(imageops.BoxOf(v.Stack).NewVolume())
	if err := layer.Flip(ctx, pool, stack, l.Kept); err != nil {
		return nil, err
	}
	negative, err := tomo.NewWBP(pool, l.Geometry, filter, l.Measured).Reconstruct(ctx, stack, nil)
	if err == nil {
		imageops.AddScaled(volume.Data, 1, negative.Data)
	}
	return volume, err
}

func (v *Views) hasBackground() bool {
	return v.findings.CutOff || v.occlusions != nil || v.Geometry.Rays == tomo.Slab
}

// Image gives projections of a restored volume the contrast of some views of the series, in place.
func (v *Views) Image(ctx context.Context, pool *parallel.Pool, projections *mrcio.Volume, views []int) error {
	if v.hasBackground() {
		return v.CTF.Image(ctx, pool, projections, views, SplitSigma)
	}
	return v.CTF.Image(ctx, pool, projections, views, 0)
}

// Others returns the views of another layout of the same series, treated as these were.
func (v *Views) Others(pool *parallel.Pool, l tomo.Layout) tomo.Views {
	l.Geometry.Rays = v.Geometry.Rays
	return tomo.Views{Geometry: l.Geometry, Stack: withoutOcclusions(pool, v.scaled(l.Select(pool, v.whole)), l.Geometry.Angles)}
}

func withoutOcclusions(pool *parallel.Pool, stack *mrcio.Volume, angles []float64) *mrcio.Volume {
	return FindOcclusions(pool, stack, angles).Filled(pool, stack)
}

// scaled returns a stack divided by 2^exponent: the stack itself, if that is 1.
func (v *Views) scaled(stack *mrcio.Volume) *mrcio.Volume {
	if v.exponent != 0 {
		stack = imageops.Copy(stack)
		imageops.ScaleByPowerOfTwo(stack, -v.exponent)
	}
	return stack
}

func largestExponent(values []float32) int {
	var largest uint32 // magnitudes order as their bits do
	for _, value := range values {
		largest = max(largest, math.Float32bits(value)&^(1<<31))
	}
	_, exponent := math.Frexp(float64(math.Float32frombits(largest)))
	return exponent
}
