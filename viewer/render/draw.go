package render

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// Picture is a source with its shading.
type Picture struct {
	Source
	Mix      Mix
	Contrast Contrast
	Palette  Palette
	// Transparency fades the picture to black, from 0 to 1, so that whatever lies over it stands out.
	Transparency float64
	Tints        [2]Tint
}

// Mix turns a picture into a weighted sum with another volume on its grid. The zero value leaves it alone.
type Mix struct {
	Volume     *mrcio.Volume
	Own, Other float32 // the weights
}

// Tint lays another source over a picture, wherever that is above its black level. The zero value is no tint.
type Tint struct {
	Source
	Smoothing Smoothing
	Contrast  Contrast
	Palette   Palette // A single tint fades in from the black level to the white.
	Opacity   float64 // from 0 to 1
}

// Scene is what one viewport shows. Equal scenes give equal pixels.
type Scene struct {
	Picture Picture
	// Other takes Picture's place right of Split, a share of the width. A Split of 0 means no swipe.
	Other          Picture
	OtherSmoothing Smoothing
	Split          float64

	Slice   Slice      // its origin lies at the viewport's centre
	Span    [2]float64 // the width and height, in the world's units, that must fit in the viewport
	Solid   Solid
	Markers *Markers // optional
	Paths   *Paths   // optional
	// Segmentations lie over both pictures. They are optional.
	Segmentations *Segmentations
	LowPass       float64 // the wavelength whose amplitude is halved in the slice's plane; 0 is no filter
	Smooth        bool    // interpolate between magnified voxels
}

// Whole returns a scene that exactly fits one XY section of a volume.
func Whole(volume *mrcio.Volume, z int, contrast Contrast) Scene {
	source := SourceOf(volume)
	bounds := source.Grid.Bounds()
	centre := bounds.Center()
	centre.Z = source.Grid.Centre([3]int{2: z}).Z
	return Scene{
		Picture: Picture{Source: source, Contrast: contrast}, Slice: XY.Through(centre), Span: [2]float64{bounds.Size().X, bounds.Size().Y},
	}
}

// Scale returns the size of the world's unit in a viewport, in the viewport's units. It is 0 for an empty scene.
func (s Scene) Scale(width, height float64) float64 {
	if min(s.Span[0], s.Span[1]) <= 0 {
		return 0
	}
	return min(width/s.Span[0], height/s.Span[1])
}

// Image draws a scene once.
func (s Scene) Image(size image.Point) *image.RGBA {
	dst := image.NewRGBA(image.Rectangle{Max: size})
	new(Painter).Draw(dst, s)
	return dst
}

// Cutout returns a scene of a square around a slice's origin. It reads only the voxels in that square.
func (p Picture) Cutout(slice Slice, side float64) Scene {
	count := int(math.Ceil(side/p.Grid.VoxelSize)) | 1
	values := p.Sample(slice, count, count, p.Grid.VoxelSize, nil)
	values.VoxelSize = p.Grid.VoxelSize
	scene := Whole(values, 0, p.Contrast)
	scene.Span = [2]float64{side, side}
	scene.Picture.Palette = p.Palette
	scene.Smooth = true
	return scene
}

// Painter draws scenes. It keeps its last cuts, so that panning, zooming and
// shading don't read the volume again. The zero value is ready to use.
type Painter struct {
	sides [2]struct {
		picture, mixed cut
		tints          [2]cut
		sum            []float32
	}
	solids [2]solidCut
}

// Draw fills dst with a scene. Where there are no voxels, dst becomes transparent.
func (p *Painter) Draw(dst *image.RGBA, scene Scene) {
	clear(dst.Pix)
	size := dst.Rect.Size()
	view := viewport{scene, size, scene.Scale(float64(size.X), float64(size.Y))}
	edges := [3]int{0, size.X, size.X}
	if scene.Split > 0 {
		edges[1] = int(min(scene.Split, 1) * float64(size.X))
	}
	if scene.Solid != (Solid{}) {
		p.drawSolid(dst, view, edges)
		return
	}
	p.solids = [2]solidCut{}
	for side, picture := range [2]Picture{scene.Picture, scene.Other} {
		kept := &p.sides[side]
		columns := [2]int(edges[side:])
		view := view
		if side == 1 {
			view = view.smoothed(scene.OtherSmoothing)
		}
		values := kept.picture.of(picture.Source, view)
		other := kept.mixed.of(Source{Volume: picture.Mix.Volume, Grid: picture.Grid}, view)
		if values.Volume != nil && other.Volume != nil {
			kept.sum = append(kept.sum[:0], make([]float32, len(values.Data))...)
			addScaled(kept.sum, values.Data, picture.Mix.Own)
			addScaled(kept.sum, other.Data, picture.Mix.Other)
			values.Volume = &mrcio.Volume{NX: values.NX, NY: values.NY, NZ: 1, Data: kept.sum}
		}
		view.resample(dst, values, columns, picture.Contrast, picture.paint)
		for i, tint := range picture.Tints {
			view := view.smoothed(tint.Smoothing)
			view.resample(dst, kept.tints[i].of(tint.Source, view), columns, tint.Contrast, tint.paint)
		}
	}
	for _, segmentation := range scene.Segmentations.All() {
		if view.scale > 0 {
			view.drawSegmentation(dst, &segmentation)
		}
	}
	if scene.Paths != nil && view.scale > 0 {
		view.drawPaths(dst)
	}
	if scene.Markers != nil && view.scale > 0 {
		view.drawMarkers(dst)
	}
}

// viewport is a scene at a size in pixels.
type viewport struct {
	Scene
	size  image.Point
	scale float64
}

// project returns where a position is seen, in pixels from the top left corner.
func (v viewport) project(position r3.Vec) (x, y float64) {
	across, up, _ := v.Slice.Project(position)
	return float64(v.size.X)/2 + across*v.scale, float64(v.size.Y)/2 - up*v.scale
}

// pixel returns the pixel in which a position is seen.
func (v viewport) pixel(position r3.Vec) image.Point {
	x, y := v.project(position)
	return image.Pt(int(math.Floor(x)), int(math.Floor(y)))
}

// raster holds the values in a viewport's plane. Its volume is nil if there are none.
type raster struct {
	*mrcio.Volume
	spacing float64    // the distance between values, in the world's units
	pan     [2]float64 // the offset from the raster's centre to the viewport's, in samples across and up
}

// cut remembers one source's values in a plane.
type cut struct {
	key    cutKey
	values *mrcio.Volume
	memory []float32
}

// cutKey identifies a cut: by its section if the slice is orthogonal, and otherwise by the other fields.
type cutKey struct {
	section Section
	source  Source
	slice   Slice
	size    image.Point
	spacing float64
}

func (c *cut) of(source Source, view viewport) raster {
	if source.Volume == nil || view.scale <= 0 {
		c.key, c.values = cutKey{}, nil
		return raster{}
	}
	spacing := source.Grid.VoxelSize
	if _, orthogonal := view.Slice.Plane(); orthogonal {
		section := source.Section(view.Slice)
		if key := (cutKey{section: section}); key != c.key {
			c.key, c.values = key, nil
			if section.Exists() {
				c.values = section.cutInto(&c.memory)
			}
		}
		across, up, _ := view.Slice.Project(source.Grid.Bounds().Center())
		return raster{c.values, spacing, [2]float64{-across / spacing, -up / spacing}}
	}
	spacing = max(spacing/2, 1/view.scale)
	size := image.Pt(int(float64(view.size.X)/view.scale/spacing)+2, int(float64(view.size.Y)/view.scale/spacing)+2)
	if key := (cutKey{source: source, slice: view.Slice, size: size, spacing: spacing}); key != c.key {
		c.key, c.values = key, source.Sample(view.Slice, size.X, size.Y, spacing, c.memory)
		c.memory = c.values.Data
	}
	return raster{Volume: c.values, spacing: spacing}
}

func (p Picture) paint(pixels []uint8, levels []int16) {
	colours := &palettes[p.Palette]
	for i, level := range levels {
		if level != noLevel {
			*(*[4]uint8)(pixels[4*i:]) = colours[uint8(level)]
		}
	}
	for i := 0; p.Transparency > 0 && i < len(levels); i++ {
		blend(pixels[4*i:], color.NRGBA{}, int(255*p.Transparency))
	}
}

func (t Tint) paint(pixels []uint8, levels []int16) {
	for i, level := range levels {
		switch {
		case level > 0 && t.Palette.IsTint():
			blend(pixels[4*i:], t.Palette.Colour(255), int(t.Opacity*float64(level)))
		case level > 0, level == 0 && t.Palette == Diverging:
			blend(pixels[4*i:], t.Palette.Colour(uint8(level)), int(255*t.Opacity))
		}
	}
}
