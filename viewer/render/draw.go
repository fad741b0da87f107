package render

import (
	"image"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// Picture is a section and how to shade it.
type Picture struct {
	Section
	Contrast Contrast
	Palette  Palette
	Tint     Tint
}

// Tint reddens a picture where another volume of its shape is high: not at all
// at its black level, and most at its white. The zero value is no tint.
type Tint struct {
	Volume   *mrcio.Volume
	Contrast Contrast
}

var tintColour = [3]int{255, 48, 72}

const tintOpacity = 0.7

// Scene is what one viewport shows. Equal scenes give equal pixels.
type Scene struct {
	Picture Picture
	// Other takes Picture's place right of Split, a share of the width. A Split of 0 means no swipe.
	Other Picture
	Split float64

	Extent [2]int     // the voxels, across and up, that just fit at a Zoom of 1
	Zoom   float64    // more is closer
	Pan    [2]float64 // voxels from the slice's centre to the viewport's, across and up
	Smooth bool       // interpolate between magnified voxels
}

// Scale is the size of a voxel in a viewport, in the viewport's units.
func (s Scene) Scale(width, height float64) float64 {
	return s.Zoom * min(width/float64(max(s.Extent[0], 1)), height/float64(max(s.Extent[1], 1)))
}

// Painter draws scenes. It keeps its last slices, so that panning, zooming and
// shading don't read the volume again. The zero value is ready to use.
type Painter struct{ pictures, tints [2]cutSlice }

type cutSlice struct {
	section Section
	slice   *mrcio.Volume
	memory  []float32
}

// of returns a section's slice, or nil if it doesn't exist.
func (c *cutSlice) of(section Section) *mrcio.Volume {
	if section != c.section {
		c.section, c.slice = section, nil
		if section.Exists() {
			c.slice = section.cutInto(&c.memory)
		}
	}
	return c.slice
}

// Draw fills dst with a scene. Beyond the slice, dst becomes transparent.
func (p *Painter) Draw(dst *image.RGBA, scene Scene) {
	clear(dst.Pix)
	width, height := dst.Rect.Dx(), dst.Rect.Dy()
	edges := [3]int{0, width, width}
	if scene.Split > 0 {
		edges[1] = int(min(scene.Split, 1) * float64(width))
	}
	scale := scene.Scale(float64(width), float64(height))
	for side, picture := range [2]Picture{scene.Picture, scene.Other} {
		tinted := picture.Section
		tinted.Volume = picture.Tint.Volume
		slice, tint := p.pictures[side].of(picture.Section), p.tints[side].of(tinted)
		if slice == nil || scale <= 0 {
			continue
		}
		columns := footprints(width, slice.NX, scene.Pan[0], scale, scene.Smooth)
		rows := footprints(height, slice.NY, scene.Pan[1], scale, scene.Smooth)
		clear(columns[:edges[side]])
		clear(columns[edges[side+1]:])
		resample(dst, slice, columns, rows, picture.Contrast, picture.Palette.paint)
		if tint != nil {
			resample(dst, tint, columns, rows, picture.Tint.Contrast, paintTint)
		}
	}
}

func (p Palette) paint(pixels, levels []uint8) {
	colours := &palettes[p]
	for i, level := range levels {
		*(*[4]uint8)(pixels[4*i:]) = colours[level]
	}
}

func paintTint(pixels, levels []uint8) {
	for i, level := range levels {
		opacity := int(tintOpacity * float32(level))
		for channel, colour := range tintColour {
			under := int(pixels[4*i+channel])
			pixels[4*i+channel] = uint8(under + (colour-under)*opacity/255)
		}
	}
}

// footprint is the run of voxels under one pixel, along one axis. It has no
// weights if the pixel lies beyond the slice.
type footprint struct {
	first   int
	weights []float32
}

// footprints averages over each pixel's area when zoomed out, which keeps
// noise from aliasing, and picks or interpolates when zoomed in.
func footprints(pixels, voxels int, pan, scale float64, smooth bool) []footprint {
	result := make([]footprint, pixels)
	span := 1 / scale
	if scale > 1 {
		span = 1e-6
		if smooth {
			span = 1 // A box of one voxel over constant voxels interpolates linearly.
		}
	}
	weights := make([]float32, 0, pixels*(min(int(span), voxels)+2))
	for pixel := range result {
		centre := float64(voxels)/2 + pan + (float64(pixel)+0.5-float64(pixels)/2)/scale
		if centre < 0 || centre >= float64(voxels) {
			continue
		}
		low, high := max(centre-span/2, 0), min(centre+span/2, float64(voxels))
		start := len(weights)
		for edge := math.Floor(low); edge < high; edge++ {
			weights = append(weights, float32((min(edge+1, high)-max(edge, low))/(high-low)))
		}
		result[pixel] = footprint{first: int(low), weights: weights[start:]}
	}
	return result
}

// resample finds each pixel's level from 0 to 255, and has paint turn each row's into colours.
func resample(dst *image.RGBA, slice *mrcio.Volume, columns, rows []footprint, contrast Contrast, paint func(pixels, levels []uint8)) {
	inside := func(column footprint) bool { return len(column.weights) > 0 }
	firstPixel := slices.IndexFunc(columns, inside)
	if firstPixel < 0 {
		return
	}
	columns = columns[firstPixel:]
	for !inside(columns[len(columns)-1]) {
		columns = columns[:len(columns)-1]
	}
	last := columns[len(columns)-1]
	left, right := columns[0].first, last.first+len(last.weights) // the voxels in view
	shade, line, levels := contrast.shader(255), make([]float32, slice.NX), make([]uint8, len(columns))
	for up, row := range rows {
		if !inside(row) {
			continue
		}
		blendRows(line[left:right], slice.Data[row.first*slice.NX+left:], slice.NX, row.weights)
		for across, column := range columns {
			var value float32
			for i, sample := range line[column.first:][:len(column.weights)] {
				value += column.weights[i] * sample
			}
			levels[across] = uint8(shade.level(value))
		}
		paint(dst.Pix[(len(rows)-1-up)*dst.Stride+4*firstPixel:], levels)
	}
}

// blendRows sets dst to the weighted sum of rows that lie stride apart. It
// takes up to four in a pass, since the passes over dst are what costs.
func blendRows(dst, rows []float32, stride int, weights []float32) {
	var weight [4]float32
	taken := copy(weight[:], weights)
	row := func(i int) []float32 { return rows[min(i, taken-1)*stride:][:len(dst)] }
	a, b, c, d := row(0), row(1), row(2), row(3)
	wa, wb, wc, wd := weight[0], weight[1], weight[2], weight[3]
	for i := range dst {
		dst[i] = (wa*a[i] + wb*b[i]) + (wc*c[i] + wd*d[i])
	}
	for i := taken; i < len(weights); i++ {
		addScaled(dst, rows[i*stride:], weights[i])
	}
}
