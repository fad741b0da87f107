package clean

import (
	"cmp"
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/ctf"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Specimen is the data in two halves, as the network takes them, and what was taken out of them for that.
type Specimen struct {
	Source *ddw.Source
	Layout tomo.Layout
	// Background is out of a slab's views, which leaves their detail. It is nil for a box.
	Background *Background
	// CTFRestored says that the contrast transfer was undone in the source.
	CTFRestored bool

	exponent int
	mean     float64 // of the volume, before the source's scale
	beads    *Beads
	layered  *Views // if the defocus varies notably with depth
}

// FromViews centres the views and deals them to the halves, unless the stacks of even and odd movie frames are given.
// The published recipe models no background. The CTF is undone in all but a slab's coarse density.
func FromViews(ctx context.Context, pool *parallel.Pool, v *Views, frames [2]*mrcio.Volume, method ddw.Method) (_ *Specimen, err error) {
	s, all := &Specimen{Layout: v.layout, exponent: v.exponent, beads: v.Beads, CTFRestored: v.CTF != nil}, v.Views
	all.Stack = v.Beads.Erased(v.Stack)
	if method.ModelsViews() && v.hasBackground() {
		all.Geometry.Rays = tomo.Slab
		s.Background, err = FindBackground(ctx, pool, all, v.occlusions)
		if err != nil {
			return nil, err
		}
	}
	if s.Background != nil && len(v.CTF.Layers(v.Geometry.NZ)) > 1 {
		s.layered = v
	}
	centred := func(stack *mrcio.Volume) (*mrcio.Volume, float64, error) {
		if s.Background != nil {
			detail, err := v.restoredDetail(ctx, pool, s.Background, stack, v.CTF)
			return detail, 0, err
		}
		if v.CTF != nil {
			stack = imageops.Copy(stack)
		}
		if err := v.CTF.Restore(ctx, pool, stack, v.layout.Kept); err != nil {
			return nil, 0, err
		}
		return tomo.Centre(ctx, pool, all.Geometry, stack)
	}
	all.Stack, s.mean, err = centred(all.Stack)
	if err != nil {
		return nil, err
	}
	for half := 0; frames[0] != nil && half < len(frames); half++ {
		frames[half], _, err = centred(cmp.Or(v.Beads, v.erased).Erased(v.occlusions.Filled(pool, v.scaled(v.layout.Select(pool, frames[half])))))
		if err != nil {
			return nil, err
		}
	}
	margin := 0
	if s.Background != nil {
		margin = s.Background.Margin
	}
	s.Source, err = ddw.FromViews(ctx, pool, all, frames, v.layout.Measured, margin, method)
	return s, err
}

// FromTomograms takes two half tomograms of the whole field, or the same one twice.
func FromTomograms(ctx context.Context, pool *parallel.Pool, l tomo.Layout, halves [2]*mrcio.Volume, method ddw.Method) (*Specimen, error) {
	inRegion := [2]*mrcio.Volume{l.InRegion(halves[0])}
	inRegion[1] = inRegion[0]
	if halves[1] != halves[0] {
		inRegion[1] = l.InRegion(halves[1])
	}
	source, mean, err := ddw.FromTomograms(ctx, pool, inRegion, l.Measured, method)
	return &Specimen{Source: source, Layout: l, mean: mean}, err
}

// RestoredTomograms returns copies of two halves, or of one that is given twice, with their CTF undone in all but the coarse density.
func RestoredTomograms(ctx context.Context, pool *parallel.Pool, halves [2]*mrcio.Volume, transfer *ctf.Transfer, flipped bool) (restored [2]*mrcio.Volume, err error) {
	for i, half := range halves {
		if i > 0 && half == halves[0] {
			restored[i] = restored[0]
			break
		}
		restored[i] = imageops.Copy(half)
		restored[i].VoxelSize = halves[0].VoxelSize
		if err := transfer.RestoreVolume(ctx, pool, restored[i], flipped, DetailSigma); err != nil {
			return restored, err
		}
	}
	return restored, nil
}

// MeanOfTomograms stands in for their WBP.
func MeanOfTomograms(l tomo.Layout, halves [2]*mrcio.Volume) *mrcio.Volume {
	mean := l.Working().NewVolume()
	for _, half := range halves {
		imageops.AddScaled(mean.Data, 0.5, l.InRegion(half).Data)
	}
	return mean
}

// Evidence describes the background, or is nil for a box.
func (s *Specimen) Evidence() *evidence.Background {
	model := s.Background
	if model == nil {
		return nil
	}
	found := &evidence.Background{OutsideShare: model.OutsideShare, Margin: model.Margin, Agreement: model.Agreement}
	for i, factor := range model.Factors {
		if factor != 1 {
			found.Factors = append(found.Factors, evidence.ViewFactor{View: s.Layout.Kept[i], Factor: factor})
		}
	}
	return found
}

// Units gives what 0 and 1 of the network's units are in the data's own.
func (s *Specimen) Units() (mean, deviation float64) {
	return math.Ldexp(s.mean, s.exponent), math.Ldexp(s.Source.Scale, s.exponent)
}

// Restore gives the estimate of a box the views' scale, mean, coarse density and beads again.
func (s *Specimen) Restore(volume *mrcio.Volume, box imageops.Box) {
	imageops.Rescale(volume, s.Source.Scale, s.mean)
	s.Background.AddDensity(volume, box)
	s.beads.Restore(volume, box)
}

// Exponent is the power of two by which a restored volume falls short of the data's own units.
func (s *Specimen) Exponent() int { return s.exponent }

// FinishHalves gives the halves' estimates a gain and the data's own units. They stay without
// beads and coarse density, which are the same in both and would flatter their FSC.
func (s *Specimen) FinishHalves(halves [2]*mrcio.Volume, gain float64) {
	for _, half := range halves {
		imageops.Rescale(half, gain*s.Source.Scale, s.mean)
		imageops.ScaleByPowerOfTwo(half, s.exponent)
		half.VoxelSize = s.Layout.VoxelSize
	}
}

// FinishVariance makes a variance in the network's units into a deviation for the user. It uses up its argument, which may be nil.
func (s *Specimen) FinishVariance(ctx context.Context, pool *parallel.Pool, volume *mrcio.Volume) (*mrcio.Volume, error) {
	if volume == nil {
		return nil, nil
	}
	for i, variance := range volume.Data {
		volume.Data[i] = float32(s.Source.Scale * math.Sqrt(float64(variance)))
	}
	return s.Layout.Finish(ctx, pool, volume, s.exponent)
}
