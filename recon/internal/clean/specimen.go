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

// Specimen holds the data in two halves, as the network takes them, and the parts that were removed from them.
type Specimen struct {
	Source *ddw.Source
	Layout tomo.Layout
	// Background was removed from a slab's views, which leaves their detail. It is nil for a box.
	Background *Background
	// CTFRestored says that the contrast transfer was undone in the source.
	CTFRestored bool

	exponent int
	mean     float64 // the volume's mean, before the source's scale
	beads    *Beads
	layered  *Views // nil unless the defocus varies notably with depth
}

// FromViews centres the views and splits them into halves, unless stacks of the even and odd movie frames are given. It removes a
// slab's background if the method asks for that, and undoes the CTF in everything but the coarse density.
func FromViews(ctx context.Context, pool *parallel.Pool, v *Views, frames [2]*mrcio.Volume,
	method ddw.Method) (_ *Specimen, err error) {
	s := &Specimen{Layout: v.layout, exponent: v.exponent, beads: v.Beads, CTFRestored: v.CTF != nil}
	all := v.Views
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
		screened := v.occlusions.Filled(pool, v.scaled(v.layout.Select(pool, frames[half])))
		frames[half], _, err = centred(cmp.Or(v.Beads, v.erased).Erased(screened))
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

// FromTomograms returns the specimen of two half tomograms of the whole field. A single tomogram is given twice.
func FromTomograms(ctx context.Context, pool *parallel.Pool, l tomo.Layout, halves [2]*mrcio.Volume, method ddw.Method) (*Specimen, error) {
	inRegion := [2]*mrcio.Volume{l.InRegion(halves[0])}
	inRegion[1] = inRegion[0]
	if halves[1] != halves[0] {
		inRegion[1] = l.InRegion(halves[1])
	}
	source, mean, err := ddw.FromTomograms(ctx, pool, inRegion, l.Measured, method)
	return &Specimen{Source: source, Layout: l, mean: mean}, err
}

// RestoredTomograms returns copies of two half tomograms with their CTF undone in everything but the coarse
// density. A tomogram that is given twice is copied once.
func RestoredTomograms(ctx context.Context, pool *parallel.Pool, halves [2]*mrcio.Volume, transfer *ctf.Transfer,
	flipped bool) (restored [2]*mrcio.Volume, err error) {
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

// MeanOfTomograms returns the mean of two half tomograms, which stands in for a WBP.
func MeanOfTomograms(l tomo.Layout, halves [2]*mrcio.Volume) *mrcio.Volume {
	mean := l.Working().NewVolume()
	for _, half := range halves {
		imageops.AddScaled(mean.Data, 0.5, l.InRegion(half).Data)
	}
	return mean
}

// Evidence describes the background. It returns nil for a box.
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

// Units returns the mean and the deviation that convert the network's units to those of the data.
func (s *Specimen) Units() (mean, deviation float64) {
	return math.Ldexp(s.mean, s.exponent), math.Ldexp(s.Source.Scale, s.exponent)
}

// Restore puts the views' scale, mean, coarse density and beads back into the estimate of a box.
func (s *Specimen) Restore(volume *mrcio.Volume, box imageops.Box) {
	imageops.Rescale(volume, s.Source.Scale, s.mean)
	s.Background.AddDensity(volume, box)
	s.beads.Restore(volume, box)
}

// Exponent returns the power of two that takes a restored volume to the data's own units.
func (s *Specimen) Exponent() int { return s.exponent }

// FinishHalves multiplies the halves' estimates by a gain, and converts them to the data's own units. They get
// no beads and no coarse density, which are the same in both and would inflate their FSC.
func (s *Specimen) FinishHalves(halves [2]*mrcio.Volume, gain float64) {
	for _, half := range halves {
		imageops.Rescale(half, gain*s.Source.Scale, s.mean)
		imageops.ScaleByPowerOfTwo(half, s.exponent)
		half.VoxelSize = s.Layout.VoxelSize
	}
}

// FinishVariance turns a variance in the network's units into a finished map of the deviation. It reuses the
// volume's memory, and returns nil for a nil volume.
func (s *Specimen) FinishVariance(ctx context.Context, pool *parallel.Pool, volume *mrcio.Volume) (*mrcio.Volume, error) {
	if volume == nil {
		return nil, nil
	}
	for i, variance := range volume.Data {
		volume.Data[i] = float32(s.Source.Scale * math.Sqrt(float64(variance)))
	}
	return s.Layout.Finish(ctx, pool, volume, s.exponent)
}

// restoredDetail returns the detail of a slab's views, with the CTF undone if a correction is given.
func (v *Views) restoredDetail(ctx context.Context, pool *parallel.Pool, model *Background, stack *mrcio.Volume,
	correction *ctf.Correction) (*mrcio.Volume, error) {
	detail := model.Detail(stack)
	if correction == nil {
		return detail, nil
	}
	err := correction.Restore(ctx, pool, detail, v.layout.Kept)
	model.Mask(detail)
	return detail, err
}

// EachLayer visits each layer of a thick slab whose defocus differs from that of the middle. It passes the change
// that the source's views would undergo if their CTF were undone for that layer's depth.
func (s *Specimen) EachLayer(ctx context.Context, pool *parallel.Pool, visit func(from, to int, gained tomo.Views) error) error {
	v := s.layered
	if v == nil {
		return nil
	}
	layers := v.CTF.Layers(v.Geometry.NZ)
	for i, layer := range layers {
		if i == len(layers)/2 {
			continue
		}
		detail, err := v.restoredDetail(ctx, pool, s.Background, v.Beads.Erased(v.Stack), layer.Correction)
		if err != nil {
			return err
		}
		source := s.Source.Views(ddw.All, s.Source.Box)
		imageops.Rescale(detail, 1/s.Source.Scale, 0)
		imageops.AddScaled(detail.Data, -1, source.Stack.Data)
		if err := visit(layer.From, layer.To, tomo.Views{Geometry: source.Geometry, Stack: detail}); err != nil {
			return err
		}
	}
	return nil
}

// CTFLayers returns the number of depths for which the CTF is undone.
func (s *Specimen) CTFLayers() int {
	if s.layered == nil {
		return 1
	}
	return len(s.layered.CTF.Layers(s.layered.Geometry.NZ))
}
