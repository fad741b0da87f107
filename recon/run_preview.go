package recon

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/leastsquares"
)

const (
	maxWholePreview = 1 << 21  // voxels
	previewVoxels   = 24 << 20 // that the network takes for the blocks of one epoch
	previewHalo     = 6
	previewFitSteps = 8
)

// previewer shows the result as it stands, at a bounded cost.
type previewer struct {
	*subject
	network *ddw.Network
	count   int
	prior   leastsquares.Prior
}

func (p *previewer) fill(ctx context.Context, epoch *Epoch) error {
	if p.source.Box.Voxels() > maxWholePreview {
		return p.fillBlocks(ctx, epoch)
	}
	volume, err := p.network.Estimate(ctx, p.source.Observe(ddw.All, p.source.Box), ddw.Effort{Flips: 1})
	if err != nil {
		return err
	}
	if p.count++; p.fitsToViews() {
		// The best prior changes ever more slowly, so it is chosen at epochs 1, 2, 4, 8...
		if p.count&(p.count-1) == 0 {
			halves, err := p.estimateHalves(ctx, p.network, ddw.Sample(p.source.Box), 1, func(float64) {})
			if err != nil {
				return err
			}
			if p.prior, err = p.sampleHalves().Choose(ctx, halves, previewFitSteps); err != nil {
				return err
			}
		}
		if err := p.fitToViews(ctx, volume, p.prior, previewFitSteps, nil); err != nil {
			return err
		}
	}
	epoch.Preview, err = p.finish(ctx, p.restore(volume, p.source.Box))
	return err
}

func (p *previewer) fillBlocks(ctx context.Context, epoch *Epoch) error {
	if p.job.OnScreen == nil {
		return nil
	}
	whole, left := grid.Box{Size: [3]int{p.thickness, p.region.Height, p.region.Width}}, previewVoxels
	boxes := p.job.OnScreen()
	for i, asked := range boxes {
		box := grid.Box{Min: [3]int{asked.Z, asked.Y, asked.X}, Size: [3]int{asked.NZ, asked.NY, asked.NX}}.Within(whole)
		// Each later box is left a sixth of the budget.
		for box.Voxels() > 0 && p.enclosing(box).Voxels() > left-min(left/2, (len(boxes)-1-i)*previewVoxels/6) {
			box = trimmed(box)
		}
		if box.Voxels() == 0 {
			continue
		}
		left -= p.enclosing(box).Voxels()
		block, err := p.block(ctx, box)
		if err != nil {
			return err
		}
		epoch.PreviewBlocks = append(epoch.PreviewBlocks, block)
	}
	return nil
}

// trimmed cuts a little from both ends of a box's longest side.
func trimmed(box grid.Box) grid.Box {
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

// workingCentre gives the z and y, in the working volume, of the centre of a box of the result.
func (p *previewer) workingCentre(box grid.Box) (z, y float64) {
	sin, cos := math.Sincos(p.slant.Degrees * math.Pi / 180)
	z, y = centreOffset(box.Min[0], box.Size[0], p.thickness), centreOffset(box.Min[1], box.Size[1], p.region.Height)
	return y*sin + z*cos + float64(p.geometry.NZ-1)/2, y*cos - z*sin + p.slant.CentreY
}

// enclosing is the box of the working volume that the network needs for a box of the result.
func (p *previewer) enclosing(box grid.Box) grid.Box {
	if p.slant.Degrees != 0 {
		z, y := p.workingCentre(box)
		sin := math.Abs(math.Sin(p.slant.Degrees * math.Pi / 180))
		for axis, centre := range []float64{z, y} {
			box.Min[axis] = int(math.Round(centre - (float64(box.Size[axis]-1)+sin*float64(box.Size[1-axis]))/2))
		}
		box.Size[0], box.Size[1] = int(math.Round(2*(z-float64(box.Min[0]))))+1, int(2*(y-float64(box.Min[1])))+1
		return box.Grown(previewHalo)
	}
	return box.Grown(previewHalo).Within(p.source.Box)
}

func (p *previewer) block(ctx context.Context, box grid.Box) (Block, error) {
	block, around := Block{X: box.Min[2], Y: box.Min[1], Z: box.Min[0]}, p.enclosing(box)
	inside := around.Within(p.source.Box)
	volume, err := p.network.Estimate(ctx, p.source.Observe(ddw.All, inside), ddw.Effort{Flips: 1, Passes: 1})
	if err != nil {
		return block, err
	}
	p.restore(volume, inside)
	if slant := p.slant; slant.Degrees != 0 {
		_, y := p.workingCentre(box)
		slant.CentreY, slant.NY, slant.NZ = y-float64(around.Min[1]), box.Size[1], box.Size[0]
		around.Min[2], around.Size[2] = box.Min[2], box.Size[2]
		if volume, err = slant.Cut(ctx, p.pool, grid.Crop(volume, around.From(inside))); err != nil {
			return block, err
		}
	} else {
		volume = grid.Crop(volume, box.From(inside))
	}
	scaleByPowerOfTwo(volume.Data, volume.Data, p.exponent)
	block.Volume, volume.VoxelSize = volume, p.input().VoxelSize
	return block, nil
}
