package clean

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ctf"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// restoredDetail gives the detail of a slab's views with a CTF undone, which may be nil.
func (v *Views) restoredDetail(ctx context.Context, pool *parallel.Pool, model *Background, stack *mrcio.Volume, correction *ctf.Correction) (*mrcio.Volume, error) {
	detail := model.Detail(stack)
	if correction == nil {
		return detail, nil
	}
	err := correction.Restore(ctx, pool, detail, v.layout.Kept)
	model.Mask(detail)
	return detail, err
}

// EachLayer visits the layers of a slab whose defocus isn't that of its middle, if there are any. It hands over
// what the source's views would gain, had their CTF been undone for that layer's depth.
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

// CTFLayers is for how many depths the CTF is undone.
func (s *Specimen) CTFLayers() int {
	if s.layered == nil {
		return 1
	}
	return len(s.layered.CTF.Layers(s.layered.Geometry.NZ))
}
