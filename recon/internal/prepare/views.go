package prepare

import (
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/discover"
)

// Views are a series' stacks, repaired, binned and linear in mass.
type Views struct {
	Raw    *discover.Series // as the views have shown it to be
	Whole  *mrcio.Volume    // from all frames; nil if there are only halves
	Halves []*mrcio.Volume  // none, or those from the even and the odd frames
	// FromCounts says that they were detector counts, whose logarithm was taken.
	FromCounts bool
	// SeenAxis is the direction of a needle that turns about itself, in degrees from y. It is sought only if nothing gives the axis.
	SeenAxis *float64
}

// NeedsAlignment tells whether the views are raw, and no file aligns them.
func (v *Views) NeedsAlignment() bool { return v.Raw.NeedsAlignment(v.FromCounts) }

// Stack gives the views from all frames, as a new volume if there are only halves.
func (v *Views) Stack() *mrcio.Volume {
	if v.Whole != nil {
		return v.Whole
	}
	mean := *v.Halves[0]
	mean.Data = make([]float32, len(mean.Data))
	for i, odd := range v.Halves[1].Data {
		mean.Data[i] = v.Halves[0].Data[i]/2 + odd/2
	}
	return &mean
}

func (v *Views) all() []*mrcio.Volume {
	if v.Whole == nil {
		return v.Halves
	}
	return append([]*mrcio.Volume{v.Whole}, v.Halves...)
}

// EachStack does one step to the whole stack and to the halves.
func (v *Views) EachStack(r Runner, step func(Runner, *mrcio.Volume) error) error {
	share := 1 / float64(len(v.all()))
	for i, stack := range v.all() {
		if err := step(r.Part(float64(i)*share, float64(i+1)*share), stack); err != nil {
			return err
		}
	}
	return nil
}

// Resample aligns the views in place, by transforms in their own pixels and by local shifts.
// Either may be nil. That settles where the tomogram lies among them.
func (v *Views) Resample(r Runner, transforms []mrcio.Transform, local LocalShift) error {
	if err := v.Raw.Place(transforms); err != nil {
		return err
	}
	return v.EachStack(r, func(r Runner, stack *mrcio.Volume) error {
		stack.Origin = v.Raw.Origin
		if transforms == nil {
			return nil
		}
		return r.AlignLocally(stack, transforms, local)
	})
}

// WeighByDose weights the views in place, if the series has its doses.
func (v *Views) WeighByDose(r Runner) error {
	raw := v.Raw
	if raw.Doses == nil {
		return nil
	}
	raw.Did("weighted the views by their dose, up to %.4g e/Å²", slices.Max(raw.Doses))
	return v.EachStack(r, func(r Runner, stack *mrcio.Volume) error { return r.WeighByDose(stack, raw.Doses, raw.Voltage) })
}

// FrameHalves gives the halves, if there are any, changed in place so that [Views.Stack] is their mean.
func (v *Views) FrameHalves() (halves [2]*mrcio.Volume) {
	if v.Halves != nil && v.Whole != nil {
		CentreHalves(v.Halves[0], v.Halves[1], v.Whole)
	}
	copy(halves[:], v.Halves)
	return halves
}
