package align

import "math"

// image is a view or a map over one. Images of one view share their centre.
type image struct {
	width, height int
	pixels        []float32 // [y][x]
}

func newImage(width, height int) image { return image{width, height, make([]float32, width*height)} }

func (m image) row(y int) []float32 { return m.pixels[y*m.width:][:m.width] }

func (m image) mapped(value func(pixel float32) float32) image {
	result := newImage(m.width, m.height)
	for i, pixel := range m.pixels {
		result.pixels[i] = value(pixel)
	}
	return result
}

// largest is the greatest magnitude, and above 0.
func (m image) largest() float32 {
	var largest float32 = math.SmallestNonzeroFloat32
	for _, value := range m.pixels {
		largest = max(largest, value, -value)
	}
	return largest
}

// deviation is that of the pixels about 0, by their median magnitude, which a few strong ones don't change.
func (m image) deviation() float32 {
	return 1.48 * quantile(m.mapped(func(value float32) float32 { return max(value, -value) }).pixels, 0.5)
}

func (m image) subtract(other image) {
	for at, value := range other.pixels {
		m.pixels[at] -= value
	}
}

// binned averages square blocks about the centre. Where the blocks' edges halve pixels, those count half.
func (m image) binned(factor int) image {
	return m.binnedAndTransposed(factor).binnedAndTransposed(factor)
}

func (m image) binnedAndTransposed(factor int) image {
	result, spare := newImage(m.height, m.width/factor), m.width%factor
	for y := range m.height {
		row := m.row(y)[spare/2:]
		for x := range result.height {
			var sum float32
			for _, value := range row[x*factor:][:factor] {
				sum += value
			}
			if spare%2 == 1 {
				sum += (row[(x+1)*factor] - row[x*factor]) / 2
			}
			result.pixels[x*m.height+y] = sum / float32(factor)
		}
	}
	return result
}

// blurred takes the mean within a radius twice over, along each axis. That has a deviation of about 0.8 radii.
func (m image) blurred(radius int) image {
	return m.blurredAndTransposed(radius).blurredAndTransposed(radius)
}

func (m image) blurredAndTransposed(radius int) image {
	result, sums, line := newImage(m.height, m.width), make([]float64, m.width+1), make([]float32, m.width)
	shares := make([]float32, m.width)
	for x := range shares {
		shares[x] = 1 / float32(min(m.width, x+radius+1)-max(0, x-radius))
	}
	for y := range m.height {
		copy(line, m.row(y))
		for range 2 {
			sum := 0.0
			for x, value := range line {
				sum += float64(value)
				sums[x+1] = sum
			}
			for x, share := range shares {
				line[x] = share * float32(sums[min(m.width, x+radius+1)]-sums[max(0, x-radius)])
			}
		}
		for x, value := range line {
			result.pixels[x*m.height+y] = value
		}
	}
	return result
}

// softened blurs by a quarter, a half and a quarter along each axis. Its border is 0.
func (m image) softened() image {
	result := newImage(m.width, m.height)
	for y := 1; y < m.height-1; y++ {
		above, here, below := m.row(y-1), m.row(y), m.row(y+1)
		column := func(x int) float32 { return above[x] + 2*here[x] + below[x] }
		for x := 1; x < m.width-1; x++ {
			result.pixels[y*m.width+x] = (column(x-1) + 2*column(x) + column(x+1)) / 16
		}
	}
	return result
}

// at interpolates linearly, from the centre, and repeats the edges.
func (m image) at(x, y float64) float32 {
	x, y = x+float64(m.width-1)/2, y+float64(m.height-1)/2
	left, top := min(max(int(math.Floor(x)), 0), m.width-2), min(max(int(math.Floor(y)), 0), m.height-2)
	across, down := unit(float32(x)-float32(left)), unit(float32(y)-float32(top))
	upper, lower := m.pixels[top*m.width+left:], m.pixels[(top+1)*m.width+left:]
	a, b := upper[0]+across*(upper[1]-upper[0]), lower[0]+across*(lower[1]-lower[0])
	return a + down*(b-a)
}

// unit limits a value to between 0 and 1.
func unit(value float32) float32 {
	switch {
	case value > 1:
		return 1
	case value > 0:
		return value
	}
	return 0
}

// fade rises smoothly from 0 at either end of a span about the centre, to 1 so many pixels inside.
func fade(position, span, reach float64) float32 {
	t := unit(float32((span/2 - math.Abs(position)) / reach))
	return t * t * (3 - 2*t)
}
