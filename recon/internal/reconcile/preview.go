package reconcile

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/clean"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

const (
	maxWholeVoxels   = 1 << 21
	blockVoxels      = 32 << 20 // the most voxels that the network takes for one epoch's blocks
	halo             = 10
	consistencySteps = 8
)

// Previewer shows the result as it stands after each epoch of training, at a bounded cost.
type Previewer struct {
	pool     *parallel.Pool
	specimen *clean.Specimen
	network  *ddw.Network
	count    int
	prior    tomo.Prior
}

// NewPreviewer returns a previewer that follows a network while training changes it.
func NewPreviewer(pool *parallel.Pool, s *clean.Specimen, network *ddw.Network) *Previewer {
	return &Previewer{pool: pool, specimen: s, network: network}
}

// ShowsWhole reports whether the volume is small enough to refine whole after each epoch.
func (p *Previewer) ShowsWhole() bool { return p.specimen.Source.Box.Voxels() <= maxWholeVoxels }

// Whole returns the present result, with a cheap step of data consistency.
func (p *Previewer) Whole(ctx context.Context) (*mrcio.Volume, error) {
	source := p.specimen.Source
	volume, views, err := p.network.Whole(ctx, source, p.network.Levels(source.Box), nil)
	if err == nil && source.HasViews() && views.Geometry.Rays != tomo.Slab && p.network.Method().ModelsViews() {
		err = p.makeConsistent(ctx, volume, views)
	}
	if err != nil {
		return nil, err
	}
	p.specimen.Restore(volume, source.Box)
	return p.specimen.Layout.Finish(ctx, p.pool, volume, p.specimen.Exponent())
}

// makeConsistent fits a box to its views.
func (p *Previewer) makeConsistent(ctx context.Context, volume *mrcio.Volume, views tomo.Views) error {
	source := p.specimen.Source
	// The best prior changes ever more slowly, so it is chosen at epochs 1, 2, 4, 8...
	p.count++
	if p.count&(p.count-1) == 0 {
		trials, err := p.network.Trials(ctx, source, source.Splits(), p.network.Levels(source.Box), nil)
		if err != nil {
			return err
		}
		p.prior, err = source.HalvesOf(trials).Choose(ctx, [2]*mrcio.Volume{trials[0].Volume, trials[1].Volume}, consistencySteps)
		if err != nil {
			return err
		}
	}
	return tomo.NewOperator(p.pool, views.Geometry).Fit(ctx, volume, views.Stack, p.prior, consistencySteps, nil)
}

// Affordable returns the middles of some boxes of the result, as large as one epoch's budget allows. Earlier boxes get more.
func (p *Previewer) Affordable(asked []imageops.Box) (boxes []imageops.Box) {
	l := p.specimen.Layout
	left := blockVoxels
	for i, box := range asked {
		box = box.Within(l.Result())
		// Each later box is left a sixth of the budget.
		for box.Voxels() > 0 && l.Enclosing(box, halo).Voxels() > left-min(left/2, (len(asked)-1-i)*blockVoxels/6) {
			box = trimmed(box)
		}
		if box.Voxels() > 0 {
			boxes = append(boxes, box)
			left -= l.Enclosing(box, halo).Voxels()
		}
	}
	return boxes
}

// trimmed cuts a little from both ends of a box's longest side.
func trimmed(box imageops.Box) imageops.Box {
	longest := 0
	for axis, size := range box.Size {
		if size > box.Size[longest] {
			longest = axis
		}
	}
	cut := box.Size[longest]/32 + 1
	box.Min[longest] += cut
	box.Size[longest] = max(0, box.Size[longest]-2*cut)
	return box
}

// Block returns the network's estimate of a box of the result, from the two finest levels alone.
// A thin box is too small for coarser levels.
func (p *Previewer) Block(ctx context.Context, box imageops.Box) (*mrcio.Volume, error) {
	s := p.specimen
	enclosing := s.Layout.Enclosing(box, halo)
	inside := enclosing.Within(s.Source.Box)
	levels := p.network.Levels(s.Source.Box)
	levels = levels[:min(2, len(levels))]
	levels[0].Passes = 1
	volume, err := p.network.Estimate(ctx, s.Source.Observe(ddw.All, inside), ddw.Effort{Levels: levels})
	if err != nil {
		return nil, err
	}
	s.Restore(volume, inside)
	volume, err = s.Layout.CutBox(ctx, p.pool, volume, box, enclosing)
	if err != nil {
		return nil, err
	}
	imageops.ScaleByPowerOfTwo(volume, s.Exponent())
	volume.VoxelSize = s.Layout.VoxelSize
	return volume, nil
}
