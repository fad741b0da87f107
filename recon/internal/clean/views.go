// Package clean separates the specimen from everything else in the views: occlusions, offsets, gold beads and background.
//
// [Screen] makes the [Views] that every method starts from. [FromViews] goes on to make the [Specimen] that the
// network sees, and keeps the parts that must be put back into its result. [GrowFaces] tests whether a box holds the specimen.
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

// safeExponent bounds the views' magnitude, as a power of two, so that sums of their squares neither overflow nor underflow in float32.
const safeExponent = 24

// Views are the views in use, in the form that every method takes.
type Views struct {
	// Views have their occlusions filled in, and the ray model that suits them. The stack may be the series' own, so never write to it.
	tomo.Views
	Beads *Beads
	// CTF is the correction that [FromViews] makes, and Flipping is the one for the WBP. Neither changes the stack itself.
	CTF, Flipping *ctf.Correction

	erased     *Beads // the beads that were removed from the stack for good
	exponent   int
	layout     tomo.Layout
	whole      *mrcio.Volume // the series' stack
	field      tomo.Geometry // the geometry of a box as wide as the views
	occlusions *Occlusions
	findings   tomo.SurveyFindings
}

// BeadUse says what becomes of gold beads.
type BeadUse int

// These are the uses of beads.
const (
	IgnoreBeads   BeadUse = iota
	SetBeadsAside         // hide them from the network, and put them back into its result
	EraseBeads            // remove them from the stack, so that no method sees them
)

// Screen selects the views of a stack that are in use, fills in their occlusions, and surveys the specimen's shape. It finds the beads
// first, if asked to, since they would mislead the survey. Views that were made from detector counts always show a slab.
func Screen(ctx context.Context, pool *parallel.Pool, l tomo.Layout, stack *mrcio.Volume, fromCounts bool,
	beads BeadUse) (_ *Views, err error) {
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
		v.Stack = v.Beads.Erased(v.Stack)
		v.erased = v.Beads
		v.Beads = nil
	}
	v.field.NX = v.field.Width
	v.field.ShiftX = 0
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

// BeadVoxels returns how many voxels were identified as gold.
func (v *Views) BeadVoxels() int { return cmp.Or(v.Beads, v.erased).Voxels() }

// Exponent returns the power of two by which the views were divided. It is 0 for nil Views.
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

// Extent tests the box's thickness, if the survey suggested that the specimen is cut off.
func (v *Views) Extent(ctx context.Context, pool *parallel.Pool) (Extent, error) {
	if !v.findings.CutOff {
		return Extent{Agreement: 1}, nil
	}
	return FindExtent(ctx, pool, tomo.Views{Geometry: v.field, Stack: v.Stack}, v.occlusions)
}

// BackProject returns the WBP of the working volume.
func (v *Views) BackProject(ctx context.Context, pool *parallel.Pool, filter tomo.Filter,
	progress parallel.Progress) (*mrcio.Volume, error) {
	stack := v.Stack
	if v.layout.Resamples() {
		stack = v.scaled(v.whole)
	}
	if v.layout.Resamples() && v.occlusions != nil { // They lie elsewhere in the views as recorded, so they are found again.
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

// backProjectLayer returns the WBP of one layer in z. It flips the phases for that depth first, if the layer has a correction.
func (v *Views) backProjectLayer(ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume, layer ctf.Layer, filter tomo.Filter,
	progress parallel.Progress) (*mrcio.Volume, error) {
	l := v.layout
	views := v.layout.Kept
	l.Geometry = l.Geometry.Layer(layer.From, layer.To)
	if l.Resamples() {
		views = nil // The stack holds the whole series.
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
	// The beads are known only in the resampled views, so their WBP is made separately and subtracted.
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

// Image applies the CTF to projections of a restored volume, in place, so that they compare with the listed views of the series.
func (v *Views) Image(ctx context.Context, pool *parallel.Pool, projections *mrcio.Volume, views []int) error {
	if v.hasBackground() {
		return v.CTF.Image(ctx, pool, projections, views, SplitSigma)
	}
	return v.CTF.Image(ctx, pool, projections, views, 0)
}

// Others returns the views for another layout of the same series, screened in the same way as these.
func (v *Views) Others(pool *parallel.Pool, l tomo.Layout) tomo.Views {
	l.Geometry.Rays = v.Geometry.Rays
	return tomo.Views{Geometry: l.Geometry, Stack: withoutOcclusions(pool, v.scaled(l.Select(pool, v.whole)), l.Geometry.Angles)}
}

func withoutOcclusions(pool *parallel.Pool, stack *mrcio.Volume, angles []float64) *mrcio.Volume {
	return FindOcclusions(pool, stack, angles).Filled(pool, stack)
}

// scaled returns a stack divided by 2^exponent. It returns the stack itself if the exponent is 0.
func (v *Views) scaled(stack *mrcio.Volume) *mrcio.Volume {
	if v.exponent != 0 {
		stack = imageops.Copy(stack)
		imageops.ScaleByPowerOfTwo(stack, -v.exponent)
	}
	return stack
}

func largestExponent(values []float32) int {
	var largest uint32 // Magnitudes are in the same order as their bits.
	for _, value := range values {
		largest = max(largest, math.Float32bits(value)&^(1<<31))
	}
	_, exponent := math.Frexp(float64(math.Float32frombits(largest)))
	return exponent
}
