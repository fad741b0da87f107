package tomo

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Finish turns a working volume into the result. It cuts the volume at the X-axis tilt, multiplies it by
// 2^exponent, and sets its voxel size and origin. It reuses the volume's memory.
func (l Layout) Finish(ctx context.Context, pool *parallel.Pool, volume *mrcio.Volume, exponent int) (_ *mrcio.Volume, err error) {
	if l.Slant.Degrees != 0 {
		volume, err = l.Slant.Cut(ctx, pool, volume)
		if err != nil {
			return nil, err
		}
	}
	imageops.ScaleByPowerOfTwo(volume, exponent)
	volume.VoxelSize = l.VoxelSize
	volume.Origin = l.Origin
	return volume, nil
}

// InRegion returns the layout's region of a volume that covers the whole field. It returns the volume itself if the region is all of it.
func (l Layout) InRegion(volume *mrcio.Volume) *mrcio.Volume {
	box := imageops.Box{Min: [3]int{0, l.Region.Y, l.Region.X}, Size: [3]int{volume.NZ, l.Region.Height, l.Region.Width}}
	if box == imageops.BoxOf(volume) {
		return volume
	}
	return imageops.Crop(volume, box)
}

// WorkingMask returns a mask of the whole field as it lies in the working volume.
func (l Layout) WorkingMask(mask *mrcio.Volume) *mrcio.Volume {
	mask = l.InRegion(mask)
	if l.Slant.Degrees == 0 {
		return mask
	}
	working := l.Working().NewVolume()
	sin, cos := math.Sincos(l.Slant.Degrees * math.Pi / 180)
	for line := range working.NZ * working.NY {
		y, z := float64(line%working.NY)-l.Slant.CentreY, float64(line/working.NY)-float64(working.NZ-1)/2
		fromY := int(math.Round(y*cos + z*sin + float64(mask.NY-1)/2))
		fromZ := int(math.Round(z*cos - y*sin + float64(mask.NZ-1)/2))
		if fromY >= 0 && fromY < mask.NY && fromZ >= 0 && fromZ < mask.NZ {
			copy(working.Data[line*mask.NX:][:mask.NX], mask.Section(fromZ)[fromY*mask.NX:])
		}
	}
	return working
}

// workingCentre returns where the centre of a box of the result lies in the working volume.
func (l Layout) workingCentre(box imageops.Box) (z, y float64) {
	sin, cos := math.Sincos(l.Slant.Degrees * math.Pi / 180)
	z, y = centreOffset(box.Min[0], box.Size[0], l.Thickness), centreOffset(box.Min[1], box.Size[1], l.Region.Height)
	return y*sin + z*cos + float64(l.Geometry.NZ-1)/2, y*cos - z*sin + l.Slant.CentreY
}

// Enclosing returns the box of the working volume that holds a box of the result and a halo round it. At a
// slant, it may reach past the working volume.
func (l Layout) Enclosing(box imageops.Box, halo int) imageops.Box {
	if l.Slant.Degrees == 0 {
		return box.Grown(halo).Within(l.Working())
	}
	z, y := l.workingCentre(box)
	sin := math.Abs(math.Sin(l.Slant.Degrees * math.Pi / 180))
	for axis, centre := range []float64{z, y} {
		box.Min[axis] = int(math.Round(centre - (float64(box.Size[axis]-1)+sin*float64(box.Size[1-axis]))/2))
	}
	box.Size[0], box.Size[1] = int(math.Round(2*(z-float64(box.Min[0]))))+1, int(2*(y-float64(box.Min[1])))+1
	return box.Grown(halo)
}

// CutBox cuts a box of the result from a volume, which must hold the part of its [Layout.Enclosing] box that lies in the working volume.
func (l Layout) CutBox(ctx context.Context, pool *parallel.Pool, volume *mrcio.Volume, box, enclosing imageops.Box) (*mrcio.Volume, error) {
	held := enclosing.Within(l.Working())
	slant := l.Slant
	if slant.Degrees == 0 {
		return imageops.Crop(volume, box.From(held)), nil
	}
	_, y := l.workingCentre(box)
	slant.CentreY, slant.NY, slant.NZ = y-float64(enclosing.Min[1]), box.Size[1], box.Size[0]
	enclosing.Min[2], enclosing.Size[2] = box.Min[2], box.Size[2]
	return slant.Cut(ctx, pool, imageops.Crop(volume, enclosing.From(held)))
}
