package prepare

import (
	"math"
	"slices"
	"sync"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// Outliers says which hot and dead pixels to replace.
type Outliers int

// The choices.
const (
	KeepOutliers Outliers = iota
	LoneOutliers          // those that stand out alone, as nothing in a specimen does
	AllOutliers           // also clusters, and those that an alignment has smeared
)

// Loading says what to do to each view at its full size.
type Loading struct {
	Bin         int  // at least 1, and no more than the shorter side
	Unwrap      bool // read signed integers as unsigned
	FillBorders bool // give a border of zeros the mean of the rest
	Outliers    Outliers
}

// Findings is what loading saw in one view, at its full size.
type Findings struct {
	NonFinite, Hot int  // pixels that were replaced
	Bordered       bool // it has, or had, a border of zeros
	HasOutliers    bool // it is bright, and AllOutliers would replace more
	sample
}

// read loads, repairs and bins a stack, holding one full-size view for each worker. A view with
// mostly NaN pixels becomes blank.
func (r Runner) read(reader *mrcio.Reader, loading Loading) (*mrcio.Volume, []Findings, error) {
	header, findings := reader.Header, make([]Findings, reader.Header.NZ)
	stack := &mrcio.Volume{NX: header.NX / loading.Bin, NY: header.NY / loading.Bin, NZ: header.NZ}
	// Only its header vouches for a compressed file's length, so its first views are kept apart.
	var early []imageops.Image
	if header.Compression != "" {
		early = make([]imageops.Image, header.NZ/8)
	}
	fullSize, binners := make([]imageops.Image, r.Pool.Workers()), make([]*binner, r.Pool.Workers())
	var mutex sync.Mutex
	var failure error
	next := 0
	// The file is read in order, so a worker takes whichever view comes next.
	readNext := func(worker int) (view int, full, binned imageops.Image, err error) {
		mutex.Lock()
		defer mutex.Unlock()
		if failure != nil {
			return 0, full, binned, failure
		}
		view, next = next, next+1
		if view == len(early) {
			stack.Data = make([]float32, stack.NX*stack.NY*stack.NZ)
		}
		if view < len(early) {
			early[view] = imageops.NewImage(stack.NX, stack.NY)
			binned = early[view]
		} else {
			binned = imageops.ViewOf(stack, view)
		}
		if loading.Bin == 1 {
			fullSize[worker] = binned
		} else if binners[worker] == nil {
			fullSize[worker] = imageops.NewImage(header.NX, header.NY)
		}
		failure = reader.ReadView(fullSize[worker].Pixels)
		return view, fullSize[worker], binned, failure
	}
	err := r.each(header.NZ, func(worker, _ int) error {
		view, full, binned, err := readNext(worker)
		if err != nil {
			return err
		}
		findings[view] = repairView(full, header, loading)
		if loading.Bin > 1 {
			if binners[worker] == nil {
				binners[worker] = newBinner(header.NX, header.NY, loading.Bin)
			}
			binners[worker].bin(binned, full)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	for view, m := range early {
		copy(stack.Section(view), m.Pixels)
	}
	return stack, findings, nil
}

func repairView(m imageops.Image, header mrcio.Header, loading Loading) (found Findings) {
	if !header.IsInteger() {
		found.NonFinite = RepairNonFinite(m.Volume())
		if 2*found.NonFinite > len(m.Pixels) {
			clear(m.Pixels)
		}
	}
	span := signedSpan(header)
	if loading.Unwrap {
		for i, value := range m.Pixels {
			if value < 0 {
				m.Pixels[i] += span
			}
		}
	}
	found.sample = sampleOf(m, span)
	// Where counts were stored less an offset, their zero is the type's lowest value.
	for _, zero := range []float32{0, -span / 2} {
		if border := findBorder(m, zero); border != nil {
			found.Bordered = true
			if loading.FillBorders {
				border.fill(m)
				found.sample = sampleOf(m, span)
			}
			break
		}
	}
	if loading.Outliers != KeepOutliers {
		found.Hot = removeHotPixels(m, found.whole, loading.Outliers == LoneOutliers)
	}
	if loading.Outliers == AllOutliers {
		return found
	}
	// Only counts are repaired on this evidence, and their hot pixels mustn't hide that they are bright.
	if mean, deviation := clippedMoments(m); math.Abs(mean) > deviation || found.whole {
		for range hotPixels(m, found.whole, false) {
			found.HasOutliers = true
			break
		}
	}
	return found
}

// spanOf is the [signedSpan] of views that can have been signed integers, or else 0.
func spanOf(header mrcio.Header, views []Findings) float64 {
	span := signedSpan(header)
	if slices.ContainsFunc(views, func(view Findings) bool { return !view.whole || view.low < -span/2 || view.high >= span/2 }) {
		return 0
	}
	return float64(span)
}

// signedSpan is how many values a file's signed integers have, or 0 for an unsigned type. Floats may
// have been converted from 16 bits, if all views prove to fit those.
func signedSpan(header mrcio.Header) float32 {
	if header.UnsignedBytes {
		return 0
	}
	return map[int]float32{0: 1 << 8, 1: 1 << 16, 2: 1 << 16}[header.Mode]
}
