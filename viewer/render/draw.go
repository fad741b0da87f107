package render

import (
	"image"
	"math"

	"github.com/unwedge/unwedge/mrcio"
)

// Picture is a section and how to shade it.
type Picture struct {
	Section
	Contrast Contrast
	Palette  Palette
}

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
type Painter struct {
	sections [2]Section
	slices   [2]*mrcio.Volume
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
		if picture.Section != p.sections[side] {
			p.sections[side], p.slices[side] = picture.Section, nil
			if picture.Exists() {
				p.slices[side] = picture.cut()
			}
		}
		if slice := p.slices[side]; slice != nil && scale > 0 {
			columns := footprints(width, slice.NX, scene.Pan[0], scale, scene.Smooth)
			rows := footprints(height, slice.NY, scene.Pan[1], scale, scene.Smooth)
			clear(columns[:edges[side]])
			clear(columns[edges[side+1]:])
			resample(dst, slice, columns, rows, picture)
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

func resample(dst *image.RGBA, slice *mrcio.Volume, columns, rows []footprint, picture Picture) {
	left, right := slice.NX, 0 // the voxels in view
	for _, column := range columns {
		if len(column.weights) > 0 {
			left, right = min(left, column.first), column.first+len(column.weights)
		}
	}
	if left >= right {
		return
	}
	shade, colours := picture.Contrast.shader(255), &palettes[picture.Palette]
	line := make([]float32, slice.NX)
	for up, row := range rows {
		if len(row.weights) == 0 {
			continue
		}
		blendRows(line[left:right], slice.Data[row.first*slice.NX+left:], slice.NX, row.weights)
		pixels := dst.Pix[(len(rows)-1-up)*dst.Stride:]
		for across, column := range columns {
			if len(column.weights) == 0 {
				continue
			}
			var value float32
			for i, sample := range line[column.first:][:len(column.weights)] {
				value += column.weights[i] * sample
			}
			*(*[4]uint8)(pixels[4*across:]) = colours[uint8(shade.level(value))]
		}
	}
}

// blendRows sets dst to the weighted sum of rows that lie stride apart. It
// takes them in pairs, to halve the passes over dst.
func blendRows(dst, rows []float32, stride int, weights []float32) {
	clear(dst)
	for ; len(weights) >= 2; weights = weights[2:] {
		lower, upper := rows[:len(dst)], rows[stride:][:len(dst)]
		lowerWeight, upperWeight := weights[0], weights[1]
		for i := range dst {
			dst[i] += lowerWeight*lower[i] + upperWeight*upper[i]
		}
		rows = rows[min(2*stride, len(rows)):]
	}
	if len(weights) == 1 {
		addScaled(dst, rows, weights[0])
	}
}
