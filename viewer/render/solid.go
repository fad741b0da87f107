package render

import (
	"image"
	"image/color"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// Style is a way to show a region in three dimensions.
type Style int

// The styles. The first three are projections.
const (
	Mean Style = iota
	Minimum
	Maximum
	DarkSurface   // encloses the lowest values
	BrightSurface // encloses the highest values
	StyleCount
)

func (s Style) String() string {
	return [...]string{"Mean", "Minimum", "Maximum", "Dark surface", "Bright surface"}[s]
}

// Solid makes a scene show a region in three dimensions, as seen from in front of its slice. The zero value shows the slice itself.
type Solid struct {
	Region   r3.Box
	Style    Style
	Enclosed float64 // the share of the region's voxels inside a surface; a share suits any units
	Moving   bool    // draw coarsely, and fast
}

const (
	maxSolidSide          = 256      // voxels; a larger region is binned
	stillRays, movingRays = 440, 150 // the number of rays across a region's diagonal
)

// solidCut remembers a source's region, and its picture.
type solidCut struct {
	key    solidKey
	region Source    // binned and filtered
	sorted []float32 // a sample of its values

	seen   viewport
	values raster
}

type solidKey struct {
	source  Source
	mix     Mix
	region  r3.Box
	lowPass float64
}

// of returns the rendering of a picture's region, and the contrast to shade it with.
func (c *solidCut) of(picture Picture, view viewport) (raster, Contrast) {
	if picture.Volume == nil || picture.Blocks != nil || view.scale <= 0 {
		*c = solidCut{}
		return raster{}, Contrast{}
	}
	if key := (solidKey{picture.Source, picture.Mix, view.Solid.Region, view.LowPass}); key != c.key {
		*c = solidCut{key: key, region: key.reduce()}
		if c.region.Volume != nil {
			c.sorted = sortedSample(c.region.Volume.Data)
		}
	}
	if len(c.sorted) == 0 {
		return raster{}, Contrast{}
	}
	if seen := (viewport{Scene: Scene{Slice: view.Slice, Solid: view.Solid}}); seen != c.seen {
		c.seen, c.values = seen, c.cast(view.Slice, view.Solid)
	}
	if view.Solid.Style >= DarkSurface {
		return c.values, Contrast{White: 1}
	}
	contrast := robustLimits(sortedSample(c.values.Data))
	if picture.Palette == Diverging {
		reach := max(-contrast.Black, contrast.White)
		contrast = Contrast{Black: -reach, White: reach}
	}
	contrast.Invert = picture.Contrast.Invert
	return c.values, contrast
}

// reduce returns the source's region, binned and filtered. Its volume is nil if the region lies outside the source.
func (k solidKey) reduce() Source {
	grid := k.source.Grid
	inward := r3.Scale(grid.VoxelSize/4, r3.Vec{X: 1, Y: 1, Z: 1})
	corner, size := grid.Voxel(r3.Add(k.region.Min, inward)), grid.Voxel(r3.Sub(k.region.Max, inward))
	for axis := range corner {
		corner[axis] = max(corner[axis], 0)
		size[axis] = min(size[axis]+1, grid.Shape[axis]) - corner[axis]
	}
	if slices.Min(size[:]) < 1 {
		return Source{}
	}
	bin := (slices.Max(size[:]) + maxSolidSide - 1) / maxSolidSide
	part := k.source.Volume.Crop(corner, size, bin)
	if k.mix.Volume != nil {
		addScaled(part.Data, part.Data, k.mix.Own-1)
		addScaled(part.Data, k.mix.Volume.Crop(corner, size, bin).Data, k.mix.Other)
	}
	first := r3.Add(grid.Centre(corner), r3.Scale(2*float64(bin-1), inward))
	grid = Grid{Origin: first, VoxelSize: float64(bin) * grid.VoxelSize, Shape: Shape(part)}
	if k.lowPass > 0 {
		lowPass(part, lowPassKernel(k.lowPass/grid.VoxelSize))
	}
	return Source{Volume: part, Grid: grid}
}

// lowPass filters a volume along each axis in turn.
func lowPass(volume *mrcio.Volume, kernel []float32) {
	stride := 1
	filtered := make([]float32, len(volume.Data))
	for _, size := range Shape(volume) {
		prints := blurred(footprints(size, size, 0, 1, false), kernel, size)
		for run := range len(filtered) / stride {
			taken := prints[run%size]
			blendRows(filtered[run*stride:][:stride], volume.Data[(run-run%size+taken.first)*stride:], stride, taken.weights)
		}
		volume.Data, filtered, stride = filtered, volume.Data, stride*size
	}
}

// edgeColours mark the region's edges along x, y and z.
var edgeColours = [3]color.RGBA{{230, 90, 90, 255}, {90, 200, 110, 255}, {100, 150, 255, 255}}

// drawEdges draws the edges of the region.
func (v viewport) drawEdges(dst *image.RGBA) {
	corners := v.Solid.Region.Vertices()
	for _, from := range corners {
		for axis, colour := range edgeColours {
			if Array(from)[axis] != Array(v.Solid.Region.Min)[axis] {
				continue
			}
			length := Array(v.Solid.Region.Size())[axis]
			for along := 0.0; along < length; along += 1 / v.scale {
				at := v.pixel(r3.Add(from, r3.Scale(along, Axis(axis))))
				dst.SetRGBA(at.X, at.Y, colour)
			}
		}
	}
}
