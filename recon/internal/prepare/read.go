package prepare

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// reading says what is done to each view as it is read.
type reading struct {
	repairs  repairs
	factor   int  // of the binning
	averages bool // bin by averaging blocks, which is faster than Fourier cropping but aliases
}

// readStacks reads some of a series' stacks, and returns the findings for all their views. It refuses a stack that is mostly NaN.
func (r Runner) readStacks(raw *discover.Series, paths []string, how reading, report *discover.Report) (
	stacks []*mrcio.Volume, all []findings, err error) {
	for i, path := range paths {
		reader, err := raw.OpenStack(path)
		if err != nil {
			return nil, nil, err
		}
		stack, found, err := r.step(i, len(paths)).read(reader, how)
		if err := cmp.Or(err, reader.Close()); err != nil {
			return nil, nil, err
		}
		replacedPixels, lostViews := 0, 0
		for _, view := range found {
			if 2*view.nonFinite > raw.Header.NX*raw.Header.NY {
				lostViews++
			} else {
				replacedPixels += view.nonFinite
			}
		}
		if 2*lostViews > len(found) {
			return nil, nil, fmt.Errorf("%s: %d of its %d views are NaN or infinite in most pixels; make the stack again",
				path, lostViews, len(found))
		}
		if replacedPixels > 0 {
			report.Warn(path, "%d NaN or infinite pixels were replaced by their neighbours' median", replacedPixels)
		}
		stack.VoxelSize = raw.PixelSize * float64(how.factor)
		stacks = append(stacks, stack)
		all = append(all, found...)
	}
	return stacks, all, nil
}

// read repairs and bins a stack's views. It holds one full-size view for each worker.
func (r Runner) read(reader *mrcio.Reader, how reading) (*mrcio.Volume, []findings, error) {
	header := reader.Header
	found := make([]findings, header.NZ)
	stack := &mrcio.Volume{NX: header.NX / how.factor, NY: header.NY / how.factor, NZ: header.NZ}
	// A compressed file may be far shorter than its header says, so the stack is allocated only after its first views have arrived.
	var early []imageops.Image
	if header.Compression != "" {
		early = make([]imageops.Image, header.NZ/8)
	}
	fullSize := make([]imageops.Image, r.Pool.Workers())
	binners := make([]*binner, r.Pool.Workers())
	var mutex sync.Mutex
	var failure error
	viewsRead := 0
	// The file is read in order, so a worker takes whichever view comes next, into its own full-size image.
	readNext := func(worker int) (view int, binned imageops.Image, ok bool) {
		mutex.Lock()
		defer mutex.Unlock()
		if failure != nil {
			return 0, binned, false
		}
		view = viewsRead
		viewsRead++
		if view == len(early) {
			stack.Data = make([]float32, stack.NX*stack.NY*stack.NZ)
		}
		if view < len(early) {
			early[view] = imageops.NewImage(stack.NX, stack.NY)
			binned = early[view]
		} else {
			binned = imageops.ViewOf(stack, view)
		}
		if how.factor == 1 {
			fullSize[worker] = binned
		} else if fullSize[worker].Pixels == nil {
			fullSize[worker] = imageops.NewImage(header.NX, header.NY)
		}
		failure = reader.ReadView(fullSize[worker].Pixels)
		return view, binned, failure == nil
	}
	err := r.each(header.NZ, func(worker, _ int) {
		view, binned, ok := readNext(worker)
		if !ok {
			return
		}
		found[view] = how.repairs.apply(fullSize[worker], header)
		switch {
		case how.factor == 1:
		case how.averages:
			copy(binned.Pixels, fullSize[worker].Binned(how.factor).Pixels)
		default:
			if binners[worker] == nil {
				binners[worker] = newBinner(header.NX, header.NY, how.factor)
			}
			binners[worker].bin(binned, fullSize[worker])
		}
	})
	if err := cmp.Or(err, failure); err != nil {
		return nil, nil, err
	}
	for view, m := range early {
		copy(stack.Section(view), m.Pixels)
	}
	return stack, found, nil
}
