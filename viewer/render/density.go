package render

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// maxSolidVoxels is the most voxels that a region can have without being binned.
const maxSolidVoxels = 1 << 24

// A surface is filtered at a wavelength that rises by √2 from the least, in voxels, until its roughness is low enough. Binning
// makes real detail look rough too, so the limit is multiplied by the binning.
const leastSmoothing, mostSmoothing, maxRoughness = 3.0, 17.0, 0.125

// Dust is what is too small to make out beside the region's diagonal, or no larger than the blobs of filtered noise. But it never
// takes more than a share of the enclosed voxels, so that a specimen of small particles remains.
const dustsToADiagonal, dustWavelengths, maxDustShare = 32, 2, 0.6

// Surface describes a surface, with the values that the data decided.
type Surface struct {
	Style    Style   // DarkSurface or BrightSurface
	Level    float64 // in the volume's units
	Enclosed float64 // as in a [Solid], and counting the dust
	Dust     float64 // as in a [Solid]
	LowPass  float64 // as in a [Scene], after any binning
	Bin      int
}

// cropping is the part of a grid that lies in a region, and the binning that brings it within maxSolidVoxels.
type cropping struct {
	corner, size [3]int
	bin          int
	binned       Grid
}

// crop returns the voxels in a region, and reports whether there are any.
func (g Grid) crop(region r3.Box) (c cropping, found bool) {
	inward := r3.Scale(g.VoxelSize/4, r3.Vec{X: 1, Y: 1, Z: 1})
	first, last := g.Voxel(r3.Add(region.Min, inward)), g.Voxel(r3.Sub(region.Max, inward))
	for axis := range first {
		c.corner[axis] = max(first[axis], 0)
		c.size[axis] = min(last[axis]+1, g.Shape[axis]) - c.corner[axis]
	}
	if slices.Min(c.size[:]) < 1 {
		return c, false
	}
	c.bin = int(math.Ceil(math.Cbrt(float64(c.size[0]*c.size[1]*c.size[2]) / maxSolidVoxels)))
	c.binned = Grid{Origin: g.Centre(c.corner), VoxelSize: float64(c.bin) * g.VoxelSize, Calibrated: g.Calibrated}
	for axis, size := range c.size {
		c.binned.Shape[axis] = max(size/c.bin, 1)
		c.binned.Origin = r3.Add(c.binned.Origin, r3.Scale(float64(min(c.bin, size)-1)/2*g.VoxelSize, Axis(axis)))
	}
	return c, true
}

func (g Grid) newVolume() *mrcio.Volume { return mrcio.NewVolume(g.Shape[0], g.Shape[1], g.Shape[2]) }

// addTo adds the binned voxels of a volume to sum, with a weight.
func (c cropping) addTo(sum, volume *mrcio.Volume, weight float32) {
	inRows(sum.NZ, func(first, end int) {
		corner, size := c.corner, c.size
		size[2] = min(size[2], c.bin)
		for z := first; z < end; z++ {
			corner[2] = c.corner[2] + z*c.bin
			addScaled(sum.Section(z), volume.Crop(corner, size, c.bin).Data, weight)
		}
	})
}

// density remembers a picture's region, binned and filtered, and its surface. Its volume is nil if the region holds none of the picture.
type density struct {
	Source
	key    densityKey
	sorted []float32 // a sample of its values
	filter Surface   // has only the binning and the low-pass

	asked, found Surface // The first has only a solid's settings.
	body         body
}

type densityKey struct {
	source   Source
	mix      Mix
	region   r3.Box
	lowPass  float64
	denoised bool
}

// prepare takes on a picture's region, and reports whether that has anything to show.
func (d *density) prepare(picture Picture, scene Scene) bool {
	solid := scene.Solid
	key := densityKey{picture.Source, picture.Mix, solid.Region, scene.LowPass, solid.Style.IsSurface() && !solid.Rough}
	part, found := picture.Grid.crop(solid.Region)
	if !found || solid.NoDensity || picture.Blocks != nil {
		*d = density{}
	} else if key != d.key {
		*d = density{key: key}
		d.reduce(part)
	}
	return d.Volume != nil
}

// reduce bins and filters a part of the picture.
func (d *density) reduce(part cropping) {
	volume := part.binned.newVolume()
	if mix := d.key.mix; mix.Volume != nil {
		part.addTo(volume, d.key.source.Volume, mix.Own)
		part.addTo(volume, mix.Volume, mix.Other)
	} else {
		part.addTo(volume, d.key.source.Volume, 1)
	}
	wavelength := d.key.lowPass / part.binned.VoxelSize
	if d.key.denoised {
		wavelength = max(wavelength, leastSmoothing)
	}
	lowPass(volume, lowPassKernel(wavelength))
	for d.key.denoised && wavelength*math.Sqrt2 < mostSmoothing && roughness(volume) > maxRoughness*float64(part.bin) {
		lowPass(volume, lowPassKernel(wavelength)) // The widths of Gaussians add in quadrature.
		wavelength *= math.Sqrt2
	}
	if d.sorted = sortedSample(volume.Data); len(d.sorted) > 0 {
		d.Source = Source{Volume: volume, Grid: part.binned}
		d.filter = Surface{LowPass: wavelength * part.binned.VoxelSize, Bin: part.bin}
	}
}

// roughness estimates 1 less the correlation of voxels that are next to each other in x or y. It is NaN for a constant volume.
func roughness(volume *mrcio.Volume) float64 {
	var near, far float64 // the sums of squared differences between neighbours, and between voxels at random
	indices := sampleIndices(len(volume.Data) - volume.NX)
	for i, index := range indices {
		difference := func(other int) float64 { return float64(volume.Data[index] - volume.Data[other]) }
		across, up, random := difference(index+1), difference(index+volume.NX), difference(indices[i*7919%len(indices)])
		near += (across*across + up*up) / 2
		far += random * random
	}
	return near / far
}

// lowPass filters a volume along each axis in turn.
func lowPass(volume *mrcio.Volume, kernel []float32) {
	margin := len(kernel) / 2
	if margin == 0 {
		return
	}
	width := volume.NX
	stride := 1
	filtered := make([]float32, len(volume.Data))
	for axis, size := range Shape(volume) {
		prints := blurred(footprints(size, size, 0, 1, false), kernel, size)
		inRows(volume.NY*volume.NZ, func(first, end int) {
			for at, count := first*width, width; at < end*width; at += count {
				position := at / stride % size
				if axis == 0 { // Only the voxels between a row's margins share their weights.
					count = 1
					if position == margin {
						count = max(width-2*margin, 1)
					}
				}
				taken := prints[position]
				blendRows(filtered[at:][:count], volume.Data[at+(taken.first-position)*stride:], stride, taken.weights)
			}
		})
		volume.Data, filtered = filtered, volume.Data
		stride *= size
	}
}

// level returns a surface without its dust, and the sign that makes the enclosed values the high ones.
func (d *density) level(solid Solid) (surface Surface, sign float32) {
	surface = d.filter
	surface.Style = solid.Style
	if solid.Style == DenseSurface {
		surface.Style = denseStyle(d.sorted)
	}
	sign = 1
	signed := slices.Clone(d.sorted)
	if surface.Style == DarkSurface {
		sign = -1
		addScaled(signed, d.sorted, -2)
		slices.Reverse(signed)
	}
	level := quantile(signed, 1-solid.Enclosed)
	if surface.Enclosed = solid.Enclosed; solid.Enclosed == 0 {
		level = denseLevel(signed)
		outside, _ := slices.BinarySearch(signed, float32(level))
		surface.Enclosed = 1 - float64(outside)/float64(len(signed))
	}
	surface.Level = float64(sign) * level
	return surface, sign
}

// surface returns the body that a solid's settings enclose.
func (d *density) surface(solid Solid) *body {
	if asked := (Surface{Style: solid.Style, Enclosed: solid.Enclosed, Dust: solid.Dust}); asked != d.asked {
		d.asked = asked
		d.enclose(solid)
	}
	d.body.colours[0] = solid.Finish.colour()
	return &d.body
}

func (d *density) enclose(solid Solid) {
	surface, sign := d.level(solid)
	field := d.body.Volume
	if field == nil {
		field = d.Grid.newVolume()
	}
	level := float32(surface.Level)
	inRows(field.NY*field.NZ, func(first, end int) {
		for i := first * field.NX; i < end*field.NX; i++ {
			value := d.Volume.Data[i]
			if field.Data[i] = sign * (value - level); value-value != 0 {
				field.Data[i] = 0 // What is not finite lies outside.
			}
		}
	})
	parts := findPieces(field)
	dust := solid.Dust / d.Grid.VoxelSize
	if solid.Dust == 0 {
		small := max(r3.Norm(solid.Region.Size())/dustsToADiagonal, dustWavelengths*surface.LowPass)
		dust = min(small/d.Grid.VoxelSize, parts.diameterAt(maxDustShare))
	}
	parts.remove(dust)
	surface.Dust = dust * d.Grid.VoxelSize
	d.found = surface
	d.body = newBody(Source{Volume: field, Grid: d.Grid})
}
