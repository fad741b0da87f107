package conv

import "github.com/unwedge/unwedge/recon/internal/simd"

// axis says which inputs the outputs along one axis read. Outputs come in steps of
// as many phases as the dilation, and each phase meets the input at taps of its own,
// so the zeros between dilated inputs cost nothing.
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

// span is how many inputs so many steps read.
func (a axis) span(steps int) int { return (steps-1)*a.stride + a.high - a.low + 1 }

// window is a zero-padded copy of the input rows under a band of output rows.
// With it no tap needs a test at the edges, and its rows stay in cache.
type window struct {
	Shape
	z, y, x    axis
	band       int // steps of y
	row, plane int // floats
}

// newWindow cuts y into at least so many bands, if it can.
func newWindow(s Shape, bands int) *window {
	const planeFloats = 8 << 10
	w := &window{Shape: s, z: s.axis(0), y: s.axis(1), x: s.axis(2)}
	w.row = w.x.span(w.x.steps) * s.InChannels
	w.band = ceilDiv(w.y.steps, max(bands, ceilDiv(w.y.steps, max(4, planeFloats/(w.row*w.y.stride)))))
	w.plane = w.y.span(w.band) * w.row
	return w
}

// fill copies into plane what the band from step firstY on reads of input plane z.
func (w *window) fill(plane, input []float32, batch, z, firstY int) {
	left := -w.x.low * w.InChannels
	for i := range w.y.span(w.band) {
		row, y := plane[i*w.row:][:w.row], firstY*w.y.stride+w.y.low+i
		if z < 0 || z >= w.In[0] || y < 0 || y >= w.In[1] {
			clear(row)
			continue
		}
		clear(row[:left])
		copied := copy(row[left:], input[w.inputAt(batch, z, y, 0):][:w.In[2]*w.InChannels])
		clear(row[left+copied:])
	}
}

// expect queues what fill will read.
func (w *window) expect(ahead *simd.Ahead, input []float32, batch, z, firstY int) {
	y := firstY*w.y.stride + w.y.low
	if end := min(w.In[1], y+w.y.span(w.band)); batch < w.Batch && z >= 0 && z < w.In[0] && max(0, y) < end {
		ahead.Add(input[w.inputAt(batch, z, max(0, y), 0):w.inputAt(batch, z, end, 0)])
	}
}

// rowProduct computes, in one output row, the voxels of the given phases.
func (w *window) rowProduct(phaseZ, phaseY, phaseX int) simd.Product {
	in, out, dilation := w.InChannels, w.OutChannels, w.Dilation[2]
	product := simd.Product{
		M: ceilDiv(w.Out[2]-phaseX, dilation), N: out, K: in,
		ARow: w.x.stride * in, AStep: 1, BStep: out, CRow: dilation * out, Segments: []simd.Segment{},
	}
	tapsX := w.x.phases[phaseX]
	if dilation == 1 { // the taps along x lie next to each other in both factors
		product.K, tapsX = in*len(tapsX), tapsX[:1]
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

func directForward(s Shape, workers int) Plan {
	w := newWindow(s, ceilDiv(workers, s.Batch*s.axis(0).steps))
	phasesZ, phasesY, phasesX := s.Dilation[0], s.Dilation[1], min(s.Dilation[2], s.Out[2])
	products := make([]simd.Product, phasesZ*phasesY*phasesX)
	for i := range products {
		products[i] = w.rowProduct(i/phasesX/phasesY, i/phasesX%phasesY, i%phasesX)
	}
	bands := ceilDiv(w.y.steps, w.band)
	place := func(task int) (batch, stepZ, firstY int) {
		return task / w.z.steps / bands, task % w.z.steps, task / w.z.steps % bands * w.band
	}
	return Plan{PerWorker: w.z.span(1) * w.plane, Run: func(call *Call) {
		call.Pool.For(s.Batch*w.z.steps*bands, func(worker, task int) {
			var ahead simd.Ahead
			batch, stepZ, firstY := place(task)
			planes := call.Scratch[worker]
			for i := range w.z.span(1) {
				w.fill(planes[i*w.plane:], call.Input, batch, stepZ*w.z.stride+w.z.low+i, firstY)
			}
			startY, endY := firstY*phasesY, min(s.Out[1], (firstY+w.band)*phasesY)
			startZ, endZ := stepZ*phasesZ, min(s.Out[0], (stepZ+1)*phasesZ)
			for z := startZ; z < endZ; z++ {
				call.expectOutput(&ahead, s.outputAt(batch, z, startY, 0), s.outputAt(batch, z, endY, 0))
			}
			for i := range w.z.stride { // the next step's new planes
				w.expect(&ahead, call.Input, batch, stepZ*w.z.stride+w.z.high+1+i, firstY)
			}
			for z := startZ; z < endZ; z++ {
				for y := startY; y < endY; y++ {
					rows := planes[(y/phasesY-firstY)*w.y.stride*w.row:]
					for x, product := range products[(z%phasesZ*phasesY+y%phasesY)*phasesX:][:phasesX] {
						product.Ahead = &ahead
						product.Run(call.Dst[s.outputAt(batch, z, y, x):], rows, call.Operand)
					}
				}
			}
			for z := startZ; z < endZ; z++ {
				call.Finish(worker, s.outputAt(batch, z, startY, 0), s.outputAt(batch, z, endY, 0))
			}
		})
	}}
}

func directGradient(s Shape, workers int) Plan {
	w := newWindow(s, 1)
	planes, out := s.Batch*s.Out[0], s.OutChannels
	partials := min(maxPartials, planes, ceilDiv(s.positions(), 256))
	tapRow := s.Kernel[2] * s.InChannels * out // floats of the kernel at one z and y
	// Workers that would have no task share the taps along y.
	shares := 1
	if partials*s.Kernel[0] < workers {
		shares = s.Kernel[1]
	}
	rows := make([]simd.Segment, w.band)
	for y := range rows {
		rows[y] = simd.Segment{A: y * w.y.stride * w.row, B: y * s.Out[2] * out}
	}
	return Plan{Shared: partials * s.kernelSize(), PerWorker: w.plane, Run: func(call *Call) {
		call.Pool.For(partials*s.Kernel[0]*shares, func(worker, task int) {
			firstTap, endTap := share(s.Kernel[1], shares, task%shares)
			task /= shares
			sums, plane := call.Shared[task*s.Kernel[1]*tapRow:], call.Scratch[worker]
			product := simd.Product{
				M: s.Kernel[2] * s.InChannels, N: out, K: s.Out[2],
				ARow: 1, AStep: w.x.stride * s.InChannels, BStep: out, CRow: out, Ahead: new(simd.Ahead),
			}
			first, end := share(planes, partials, task/s.Kernel[0])
			for index := first; index < end; index++ {
				batch, z := index/s.Out[0], index%s.Out[0]
				for y := 0; y < s.Out[1]; y += w.band {
					inputZ := z*w.z.stride + w.z.low + task%s.Kernel[0]
					w.fill(plane, call.Input, batch, inputZ, y)
					product.Ahead.Reset()
					if y+w.band < s.Out[1] {
						w.expect(product.Ahead, call.Input, batch, inputZ, y+w.band)
					} else {
						w.expect(product.Ahead, call.Input, batch, inputZ+w.z.stride, 0)
					}
					following := call.Operand[s.outputAt(batch, z, min(s.Out[1], y+w.band), 0):]
					product.Ahead.Add(following[:min(len(following), w.band*s.Out[2]*out)])
					product.Segments = rows[:min(w.band, s.Out[1]-y)]
					for tapY := firstTap; tapY < endTap; tapY++ {
						product.Run(sums[tapY*tapRow:], plane[tapY*w.row:], call.Operand[s.outputAt(batch, z, y, 0):])
					}
					product.Accumulate = true
				}
			}
		})
		sumPartials(call, partials)
	}}
}
