package conv

import "github.com/unwedge/unwedge/recon/internal/simd"

// axis says which inputs the outputs along one axis read. The outputs come in steps, each with as many phases as the dilation.
// Each phase lists only the taps that meet a real input, so the zeros between dilated inputs cost nothing.
type axis struct {
	phases        [][]tap
	steps, stride int
	low, high     int // the least and the greatest offset
}

// tap is a kernel index and the input that it meets, relative to step*stride.
type tap struct{ index, offset int }

func (s Shape) axis(i int) axis {
	dilation := s.Dilation[i]
	a := axis{phases: make([][]tap, dilation), steps: ceilDiv(s.Out[i], dilation), stride: s.Stride[i]}
	for phase := range dilation {
		for index := range s.Kernel[i] {
			if place := phase*a.stride + index - s.Padding[i]; place%dilation == 0 {
				a.phases[phase] = append(a.phases[phase], tap{index, place / dilation})
				a.low, a.high = min(a.low, place/dilation), max(a.high, place/dilation)
			}
		}
	}
	return a
}

// span returns how many inputs the given number of steps read.
func (a axis) span(steps int) int { return (steps-1)*a.stride + a.high - a.low + 1 }

// window is a zero-padded copy of the input rows under a band of output rows.
// With it no tap needs a test at the edges, and its rows stay in cache.
type window struct {
	Shape
	z, y, x    axis
	band       int // steps of y
	row, plane int // floats
}

// newWindow returns a window that cuts y into at least the given number of bands, if it can.
func newWindow(s Shape, bands int) *window {
	const planeFloats = 8 << 10
	w := &window{Shape: s, z: s.axis(0), y: s.axis(1), x: s.axis(2)}
	w.row = w.x.span(w.x.steps) * s.InChannels
	w.band = ceilDiv(w.y.steps, max(bands, ceilDiv(w.y.steps, max(4, planeFloats/(w.row*w.y.stride)))))
	w.plane = w.y.span(w.band) * w.row
	return w
}

func (w *window) bands() int { return ceilDiv(w.y.steps, w.band) }

// fill copies into plane the rows of input plane z that the band at step firstY reads.
func (w *window) fill(plane, input []float32, batch, z, firstY int) {
	left := -w.x.low * w.InChannels
	for i := range w.y.span(w.band) {
		row := plane[i*w.row:][:w.row]
		y := firstY*w.y.stride + w.y.low + i
		if z < 0 || z >= w.In[0] || y < 0 || y >= w.In[1] {
			clear(row)
			continue
		}
		clear(row[:left])
		copied := copy(row[left:], input[w.inputAt(batch, z, y, 0):][:w.In[2]*w.InChannels])
		clear(row[left+copied:])
	}
}

// expect queues for prefetching the input that fill will read.
func (w *window) expect(ahead *simd.Ahead, input []float32, batch, z, firstY int) {
	y := firstY*w.y.stride + w.y.low
	if end := min(w.In[1], y+w.y.span(w.band)); batch < w.Batch && z >= 0 && z < w.In[0] && max(0, y) < end {
		ahead.Add(input[w.inputAt(batch, z, max(0, y), 0):w.inputAt(batch, z, end, 0)])
	}
}

// rowProduct returns the product that computes the voxels of the given phases in one output row.
func (w *window) rowProduct(phaseZ, phaseY, phaseX int) simd.Product {
	in := w.InChannels
	out := w.OutChannels
	dilation := w.Dilation[2]
	product := simd.Product{
		M: ceilDiv(w.Out[2]-phaseX, dilation), N: out, K: in,
		ARow: w.x.stride * in, AStep: 1, BStep: out, CRow: dilation * out, Segments: []simd.Segment{},
	}
	tapsX := w.x.phases[phaseX]
	if dilation == 1 { // The taps along x then lie next to each other in both factors.
		product.K = in * len(tapsX)
		tapsX = tapsX[:1]
	}
	for _, z := range w.z.phases[phaseZ] {
		for _, y := range w.y.phases[phaseY] {
			for _, x := range tapsX {
				product.Segments = append(product.Segments, simd.Segment{
					A: (z.offset-w.z.low)*w.plane + (y.offset-w.y.low)*w.row + (x.offset-w.x.low)*in,
					B: ((z.index*w.Kernel[1]+y.index)*w.Kernel[2] + x.index) * in * out,
				})
			}
		}
	}
	return product
}
