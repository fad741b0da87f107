package prepare

import (
	"math"

	"github.com/unwedge/unwedge/mrcio"
)

// image is one view.
type image struct {
	width, height int
	pixels        []float32 // [y][x]
}

func newImage(width, height int) image { return image{width, height, make([]float32, width*height)} }

// viewOf shares the stack's memory.
func viewOf(stack *mrcio.Volume, view int) image {
	return image{stack.NX, stack.NY, stack.Section(view)}
}

func (m image) row(y int) []float32 { return m.pixels[y*m.width : (y+1)*m.width] }

func (m image) stats() mrcio.Stats {
	return (&mrcio.Volume{NX: m.width, NY: m.height, NZ: 1, Data: m.pixels}).Stats()
}

// around appends the finite pixels within a radius of the one at an index.
func (m image) around(values []float32, index, radius int) []float32 {
	x, y := index%m.width, index/m.width
	for row := max(0, y-radius); row <= min(m.height-1, y+radius); row++ {
		for _, value := range m.row(row)[max(0, x-radius):min(m.width, x+radius+1)] {
			if value-value == 0 {
				values = append(values, value)
			}
		}
	}
	return values
}

// shrink averages square blocks, as few as leave no side longer than the limit.
func (m image) shrink(limit int) (small image, factor int) {
	factor = min((max(m.width, m.height)+limit-1)/limit, m.width, m.height)
	return m.binned(factor), factor
}

// binned averages square blocks about the centre.
func (m image) binned(factor int) image {
	small := newImage(m.width/factor, m.height/factor)
	left, top, weight := m.width%factor/2, m.height%factor/2, 1/float32(factor*factor)
	for y := range small.height * factor {
		from, to := m.row(top + y)[left:], small.row(y/factor)
		for x := range to {
			var sum float32
			for _, value := range from[x*factor : (x+1)*factor] {
				sum += value
			}
			to[x] += sum * weight
		}
	}
	return small
}

// at interpolates by cubic convolution, repeating the edges.
func (m image) at(x, y float64) float32 {
	left, top := math.Floor(x), math.Floor(y)
	wx, wy := cubicWeights(float32(x-left)), cubicWeights(float32(y-top))
	x0, y0 := int(left)-1, int(top)-1
	var sum float32
	if x0 >= 0 && y0 >= 0 && x0+4 <= m.width && y0+4 <= m.height {
		for j, weight := range &wy {
			p := (*[4]float32)(m.pixels[(y0+j)*m.width+x0:])
			sum += weight * (wx[0]*p[0] + wx[1]*p[1] + wx[2]*p[2] + wx[3]*p[3])
		}
		return sum
	}
	for j := range 4 {
		row := m.row(min(max(y0+j, 0), m.height-1))
		for i := range 4 {
			sum += wy[j] * wx[i] * row[min(max(x0+i, 0), m.width-1)]
		}
	}
	return sum
}

// cubicWeights are Catmull and Rom's, for the samples at -1, 0, 1 and 2.
func cubicWeights(t float32) [4]float32 {
	s := 1 - t
	return [4]float32{-0.5 * t * s * s, 1 + t*t*(1.5*t-2.5), 1 + s*s*(1.5*s-2.5), -0.5 * s * t * t}
}

// mirrored maps place i of a padded circular line to a sample of the n that it
// starts with. The padding mirrors both ends, so no edge rings.
func mirrored(i, n, size int) int {
	switch {
	case i < n:
		return i
	case i-n < size-i:
		return max(0, 2*n-1-i)
	}
	return min(n-1, size-1-i)
}
