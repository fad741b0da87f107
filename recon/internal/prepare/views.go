package prepare

import (
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/discover"
)

// Views is a series on its way from files to reconstruction. Later steps change its stacks in place.
type Views struct {
	Raw *discover.Series // as the files describe it, after any revision that the views called for
	discover.Report
	discover.Geometry

	Whole  *mrcio.Volume   // from all frames; nil if there are only halves
	Halves []*mrcio.Volume // none, or those from the even and the odd frames

	// FromCounts says that the values were detector counts, whose logarithm was taken.
	FromCounts  bool
	countOffset float64 // added to the stored values to make them counts
	// SeenAxis is the direction of a needle that turns about itself, in degrees from y. It is sought only if nothing gives the axis.
	SeenAxis *float64
	// Repair gives a full-size view the repairs that these views had before they were binned.
	Repair func(view *mrcio.Volume)
}

// NeedsAlignment reports whether the views are raw, and no file aligns them.
func (v *Views) NeedsAlignment() bool { return v.Raw.NeedsAlignment(v.FromCounts) }

// Stack returns the views from all frames. If there are only halves, it is a new volume.
func (v *Views) Stack() *mrcio.Volume {
	if v.Whole != nil {
		return v.Whole
	}
	return meanOf(v.Halves)
}

// meanOf returns a lone stack itself, or the mean of two in a new volume.
func meanOf(stacks []*mrcio.Volume) *mrcio.Volume {
	if len(stacks) == 1 {
		return stacks[0]
	}
	mean := *stacks[0]
	mean.Data = make([]float32, len(mean.Data))
	for i, odd := range stacks[1].Data {
		mean.Data[i] = stacks[0].Data[i]/2 + odd/2
	}
	return &mean
}

// eachStack applies one step to the whole stack and to the halves.
func (v *Views) eachStack(r Runner, step func(Runner, *mrcio.Volume) error) error {
	stacks := v.Halves
	if v.Whole != nil {
		stacks = append([]*mrcio.Volume{v.Whole}, v.Halves...)
	}
	for i, stack := range stacks {
		if err := step(r.step(i, len(stacks)), stack); err != nil {
			return err
		}
	}
	return nil
}

// leaveOut excludes more views, and warns of those that were still in use.
func (v *Views) leaveOut(kind string, views []int) {
	before := v.Geometry
	v.Geometry = v.Without(views)
	if added := before.NotExcluded(v.Excluded); len(added) > 0 {
		v.Warn(v.Raw.Files.Stack, "left out %s %s", kind, discover.ViewNumbers(added))
	}
}

// Resample aligns the views in place, and gives them an origin in Å. The transforms and the local shifts
// are in the views' pixels, and either may be nil.
func (v *Views) Resample(r Runner, transforms []mrcio.Transform, local LocalShift, origin [3]float64) error {
	return v.eachStack(r, func(r Runner, stack *mrcio.Volume) error {
		stack.Origin = origin
		if transforms == nil {
			return nil
		}
		return r.Align(stack, transforms, local)
	})
}

// WeighByDose weights the views in place, if the series has doses.
func (v *Views) WeighByDose(r Runner) error {
	raw := v.Raw
	if raw.Doses == nil {
		return nil
	}
	v.Did("weighted the views by their dose, up to %.4g e/Å²", slices.Max(raw.Doses))
	return v.eachStack(r, func(r Runner, stack *mrcio.Volume) error { return r.weighByDose(stack, raw.Doses, raw.Voltage) })
}

// FrameHalves returns the halves, if there are any. It changes them in place so that [Views.Stack] is their mean.
func (v *Views) FrameHalves() (halves [2]*mrcio.Volume) {
	if v.Halves != nil && v.Whole != nil {
		centreHalves(v.Halves[0], v.Halves[1], v.Whole)
	}
	copy(halves[:], v.Halves)
	return halves
}
