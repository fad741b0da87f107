// Package imageops does mathematics on images and volumes: binning, blurring, interpolation, cropping and arithmetic.
//
// It also rearranges volumes into bands. Tomography about the y axis treats every y alike, so a band lays 64 slices
// side by side, with y innermost, where a vector kernel needs only contiguous loads. A band of a volume [z][y][x] is
// [z][x] rows whose lanes are consecutive y, and a band of a stack is [view][u] rows.
package imageops

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// Image is one view, or a map that covers one.
type Image struct {
	Width, Height int
	Pixels        []float32 // [y][x]
}

// NewImage returns an image of zeros.
func NewImage(width, height int) Image { return Image{width, height, make([]float32, width*height)} }

// ViewOf returns one section of a stack. The image shares the stack's memory.
func ViewOf(stack *mrcio.Volume, view int) Image {
	return Image{stack.NX, stack.NY, stack.Section(view)}
}

// Volume returns the image as a volume of one section, which shares its memory.
func (m Image) Volume() *mrcio.Volume {
	return &mrcio.Volume{NX: m.Width, NY: m.Height, NZ: 1, Data: m.Pixels}
}

// Row returns the pixels at one y.
func (m Image) Row(y int) []float32 { return m.Pixels[y*m.Width:][:m.Width] }

// Clone returns a copy of the image.
func (m Image) Clone() Image { return Image{m.Width, m.Height, slices.Clone(m.Pixels)} }

// Tabulate returns an image of the same size, whose pixel at each index is value(index).
func (m Image) Tabulate(value func(index int) float32) Image {
	result := NewImage(m.Width, m.Height)
	for i := range result.Pixels {
		result.Pixels[i] = value(i)
	}
	return result
}

// Mapped returns the image with a function applied to each pixel.
func (m Image) Mapped(value func(pixel float32) float32) Image {
	return m.Tabulate(func(i int) float32 { return value(m.Pixels[i]) })
}

// Subtract subtracts an image of the same size, in place.
func (m Image) Subtract(other Image) { AddScaled(m.Pixels, -1, other.Pixels) }

// Binned returns the means of square blocks of pixels.
// The result has the same centre as the image, so the edges of the blocks may halve pixels, which then count half in each block.
func (m Image) Binned(factor int) Image {
	return m.binnedAndTransposed(factor).binnedAndTransposed(factor)
}

// binnedAndTransposed bins each row, and stores it as a column.
func (m Image) binnedAndTransposed(factor int) Image {
	result := NewImage(m.Height, m.Width/factor)
	spare := m.Width % factor
	for y := range m.Height {
		row := m.Row(y)[spare/2:]
		for x := range result.Height {
			var sum float32
			for _, value := range row[x*factor:][:factor] {
				sum += value
			}
			if spare%2 == 1 {
				sum += (row[(x+1)*factor] - row[x*factor]) / 2
			}
			result.Pixels[x*m.Height+y] = sum / float32(factor)
		}
	}
	return result
}

// Mirrored folds an index into a line of some length, as if the line were mirrored at its ends.
func Mirrored(index, length int) int {
	if index < 0 || index >= length {
		index = (index%(2*length) + 2*length) % (2 * length)
	}
	return min(index, 2*length-1-index)
}

// Blurred returns the image convolved along x and along y with a symmetric kernel, whose weights are listed from its centre
// outwards. Pixels beyond the edges count as 0.
func (m Image) Blurred(kernel []float32) Image {
	result := NewImage(m.Width, m.Height)
	reach := len(kernel) - 1
	padded := make([]float32, m.Width+2*reach)
	for y := range m.Height {
		clear(padded)
		for row := max(0, y-reach); row <= min(m.Height-1, y+reach); row++ {
			AddScaled(padded[reach:][:m.Width], kernel[max(row-y, y-row)], m.Row(row))
		}
		for offset := -reach; offset <= reach; offset++ {
			AddScaled(result.Row(y), kernel[max(offset, -offset)], padded[reach+offset:][:m.Width])
		}
	}
	return result
}

// LocalMean returns, for each pixel, the mean of the image's pixels that lie within a radius of it along x and along y.
func (m Image) LocalMean(radius int) Image {
	side := float32(2*radius + 1)
	mean := m.Blurred(slices.Repeat([]float32{1 / side}, radius+1))
	// Near an edge the window holds fewer pixels.
	edgeGain := func(at, size int) float32 { return side / float32(min(size, at+radius+1)-max(0, at-radius)) }
	for y := range m.Height {
		row := mean.Row(y)
		rowGain := edgeGain(y, m.Height)
		for x := range row {
			row[x] *= rowGain * edgeGain(x, m.Width)
		}
	}
	return mean
}

// LinearAt interpolates linearly at a position from the image's centre, and repeats the edges. Each side needs two pixels.
func (m Image) LinearAt(x, y float64) float32 {
	x, y = x+float64(m.Width-1)/2, y+float64(m.Height-1)/2
	left := min(max(int(math.Floor(x)), 0), m.Width-2)
	top := min(max(int(math.Floor(y)), 0), m.Height-2)
	across, down := Unit(float32(x)-float32(left)), Unit(float32(y)-float32(top))
	upper, lower := m.Pixels[top*m.Width+left:], m.Pixels[(top+1)*m.Width+left:]
	a, b := upper[0]+across*(upper[1]-upper[0]), lower[0]+across*(lower[1]-lower[0])
	return a + down*(b-a)
}

// Unit limits a value to between 0 and 1. It returns 0 for NaN.
func Unit(value float32) float32 {
	if value > 0 {
		return min(value, 1)
	}
	return 0
}

// CubicAt interpolates by cubic convolution at a position from the image's centre, and repeats the edges.
func (m Image) CubicAt(x, y float64) (sum float32) {
	x, y = x+float64(m.Width-1)/2, y+float64(m.Height-1)/2
	left, top := math.Floor(x), math.Floor(y)
	wx, wy := CubicWeights(float32(x-left)), CubicWeights(float32(y-top))
	x0, y0 := int(left)-1, int(top)-1
	if x0 >= 0 && y0 >= 0 && x0+4 <= m.Width && y0+4 <= m.Height {
		for j, weight := range &wy {
			p := (*[4]float32)(m.Pixels[(y0+j)*m.Width+x0:])
			sum += weight * (wx[0]*p[0] + wx[1]*p[1] + wx[2]*p[2] + wx[3]*p[3])
		}
		return sum
	}
	for j := range 4 {
		row := m.Row(min(max(y0+j, 0), m.Height-1))
		for i := range 4 {
			sum += wy[j] * wx[i] * row[min(max(x0+i, 0), m.Width-1)]
		}
	}
	return sum
}

// CubicWeights returns the Catmull-Rom weights of the samples at -1, 0, 1 and 2, for a position t between 0 and 1.
func CubicWeights(t float32) [4]float32 {
	s := 1 - t
	return [4]float32{-0.5 * t * s * s, 1 + t*t*(1.5*t-2.5), 1 + s*s*(1.5*s-2.5), -0.5 * s * t * t}
}

// Peak returns the position and the height of the maximum of a circular correlation, to a fraction of a pixel.
// The first pixel is at (0, 0), and the second half of each axis holds the negative positions.
func (m Image) Peak() (x, y, height float64) {
	best := 0
	for i, value := range m.Pixels {
		if value > m.Pixels[best] {
			best = i
		}
	}
	column, row := best%m.Width, best/m.Width
	height = float64(m.Pixels[best])
	refine := func(at, size int, value func(at int) float32) float64 {
		offset, rise := Vertex(float64(value((at+size-1)%size)), float64(value(at)), float64(value((at+1)%size)))
		height += rise
		if 2*at > size {
			at -= size
		}
		return float64(at) + offset
	}
	x = refine(column, m.Width, func(i int) float32 { return m.Row(row)[i] })
	y = refine(row, m.Height, func(i int) float32 { return m.Row(i)[column] })
	return x, y, height
}

// Vertex returns the top of the parabola through three evenly spaced values: its offset from the middle value, in steps, and
// its rise above that value. Both are 0 if the parabola has no top.
func Vertex(before, here, after float64) (offset, rise float64) {
	if curvature := before - 2*here + after; curvature < 0 {
		offset = (before - after) / (2 * curvature)
	}
	return offset, offset * (after - before) / 4
}
