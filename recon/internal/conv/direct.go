package conv

import "github.com/unwedge/unwedge/recon/internal/simd"

func directForward(s Shape, workers int) Plan {
	// A kernel that is larger than the output is shared out by its columns first, so that no worker must fetch all of it.
	planes := s.Batch * s.axis(0).steps
	columns := s.OutChannels
	if s.kernelSize() > s.positions()*s.OutChannels {
		columns = s.cutColumns(planes, workers)
	}
	w := newWindow(s, 1)
	strips := s.OutChannels / columns
	for cuts := 2; w.band > 1 && !keepsBusy(strips*planes*w.bands(), workers); cuts++ {
		w = newWindow(s, cuts)
	}
	phasesZ, phasesY, phasesX := s.Dilation[0], s.Dilation[1], min(s.Dilation[2], s.Out[2])
	products := make([]simd.Product, phasesZ*phasesY*phasesX)
	for i := range products {
		products[i] = w.rowProduct(i/phasesX/phasesY, i/phasesX%phasesY, i%phasesX)
		products[i].N = columns
	}
	bands := w.bands()
	pieces := planes * bands
	run := func(call *Call, worker, task int) {
		var ahead simd.Ahead
		column, piece := task/pieces*columns, task%pieces
		batch, stepZ, firstY := piece/w.z.steps/bands, piece%w.z.steps, piece/w.z.steps%bands*w.band
		copied := call.Scratch[worker]
		for i := range w.z.span(1) {
			w.fill(copied[i*w.plane:], call.Input, batch, stepZ*w.z.stride+w.z.low+i, firstY)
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
				rows := copied[(y/phasesY-firstY)*w.y.stride*w.row:]
				for x, product := range products[(z%phasesZ*phasesY+y%phasesY)*phasesX:][:phasesX] {
					product.Ahead = &ahead
					product.Run(call.Dst[s.outputAt(batch, z, y, x)+column:], rows, call.Operand[column:])
				}
			}
		}
		for z := startZ; z < endZ; z++ {
			call.finishColumns(worker, s.outputAt(batch, z, startY, 0)+column, s.outputAt(batch, z, endY, 0), columns, s.OutChannels)
		}
	}
	return Plan{{Reads: ReadsBoth, PerWorker: w.z.span(1) * w.plane, Work: s.products() / len(products), Tasks: strips * pieces, Run: run}}
}

// finishColumns calls Finish on the given number of columns of each voxel between two offsets.
func (c *Call) finishColumns(worker, start, end, columns, channels int) {
	if columns == channels {
		c.Finish(worker, start, end)
		return
	}
	for ; start < end; start += channels {
		c.Finish(worker, start, start+columns)
	}
}

func directGradient(s Shape, workers int) Plan {
	w := newWindow(s, 1)
	planes := s.Batch * s.Out[0]
	out := s.OutChannels
	partials := min(maxPartials, planes, ceilDiv(s.positions(), 256))
	tapRow := s.Kernel[2] * s.InChannels * out // floats of the kernel at one z and y
	// Workers that would have no task share the taps along y, and then those along x.
	sharesY, sharesX := 1, 1
	if partials*s.Kernel[0] < workers {
		sharesY = s.Kernel[1]
	}
	if partials*s.Kernel[0]*s.Kernel[1] < workers {
		sharesX = s.Kernel[2]
	}
	tapRows := s.Kernel[2] * s.InChannels / sharesX
	rows := make([]simd.Segment, w.band)
	for y := range rows {
		rows[y] = simd.Segment{A: y * w.y.stride * w.row, B: y * s.Out[2] * out}
	}
	run := func(call *Call, worker, task int) {
		firstTap, endTap := share(s.Kernel[1], sharesY, task/sharesX%sharesY)
		firstRow := task % sharesX * tapRows
		task /= sharesX * sharesY
		sums := call.Dst[task*s.Kernel[1]*tapRow+firstRow*out:]
		plane := call.Scratch[worker]
		product := simd.Product{
			M: tapRows, N: out, K: s.Out[2],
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
					product.Run(sums[tapY*tapRow:], plane[tapY*w.row+firstRow:], call.Operand[s.outputAt(batch, z, y, 0):])
				}
				product.Accumulate = true
			}
		}
	}
	tasks := partials * s.Kernel[0] * sharesY * sharesX
	sums := Stage{Reads: ReadsBoth, Size: partials * s.kernelSize(), PerWorker: w.plane, Work: s.products(), Tasks: tasks, Run: run}
	return Plan{sums, s.sumPartials(partials)}
}
