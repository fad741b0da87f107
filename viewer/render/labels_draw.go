package render

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// drawSegmentation colours each pixel by the label of its voxel. Of the labels in a slab, the one nearest the middle shows.
func (v viewport) drawSegmentation(dst *image.RGBA, s *Segmentation) {
	width, height := v.size.X, v.size.Y
	labels := make([]uint8, width*height)
	reach := (Source{Grid: s.Grid}.slab(v.Slice) - 1) / 2
	if s.Flat {
		reach = 0
	}
	step := r3.Scale(1/v.scale/s.Grid.VoxelSize, v.Slice.Across)
	inRows(height, func(first, end int) {
		for row := first; row < end; row++ {
			start := s.Grid.Index(v.Slice.At(float64(1-width)/2/v.scale, (float64(height-1)/2-float64(row))/v.scale))
			for depth := reach; depth >= 0; depth-- {
				for layer := -depth; layer <= depth; layer += max(2*depth, 1) {
					s.labelLine(labels[row*width:][:width], r3.Add(start, r3.Scale(float64(layer), v.Slice.Normal())), step)
				}
			}
		}
	})
	opacity := int(255 * s.Opacity)
	pen := 1 + max(width, height)/700
	if s.Outline {
		opacity = min(2*opacity, 255) // A thin line needs more than an area does.
	}
	for i, label := range labels {
		if label == 0 {
			continue
		}
		x, y := i%width, i/width
		same := func(x, y int) bool { return labels[max(0, min(y, height-1))*width+max(0, min(x, width-1))] == label }
		if !s.Outline || !same(x-pen, y) || !same(x+pen, y) || !same(x, y-pen) || !same(x, y+pen) {
			blend(dst.Pix[y*dst.Stride+4*x:], s.Colours[label], opacity)
		}
	}
}

// labelLine sets line[i] to the label at start + i step, in voxels, wherever that label is visible.
func (s *Segmentation) labelLine(line []uint8, start, step r3.Vec) {
	first, end := clipLine(s.Labels.Shape, start, step, len(line))
	if first >= end {
		return
	}
	voxelOf := func(i int) [3]int { return s.Labels.nearest(r3.Add(start, r3.Scale(float64(i), step))) }
	if step.Y != 0 || step.Z != 0 || step.X < 0 {
		for i := first; i < end; i++ {
			if label := s.Labels.At(voxelOf(i)); s.Colours[label].A > 0 {
				line[i] = label
			}
		}
		return
	}
	pixelOf := func(x int32) int { return max(first, min(int(math.Ceil((float64(x)-rounding-start.X)/step.X)), end)) }
	voxel := voxelOf(first)
	for _, run := range s.Labels.Row(voxel[1], voxel[2]) {
		if s.Colours[run.Label].A > 0 {
			fillLabel(line[pixelOf(run.Start):pixelOf(run.End)], run.Label)
		}
	}
}

// blend lays a colour over a pixel, with an opacity from 0 to 255. A pixel that shows no volume stays empty.
func blend(pixel []uint8, colour color.NRGBA, opacity int) {
	if pixel[3] == 0 {
		return
	}
	for channel, over := range [3]uint8{colour.R, colour.G, colour.B} {
		under := int(pixel[channel])
		pixel[channel] = uint8(under + (int(over)-under)*opacity/255)
	}
}
