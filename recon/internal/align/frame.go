package align

import (
	"math"

	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/simd"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// frame is a grid on the slab, onto which all views are stretched.
//
// Its images are [view][y][x]. Its spectra are [kx][ky][part][lane], for kx from 0 to below Nyquist:
// each coefficient has the views' real parts, and then their imaginary parts.
type frame struct {
	*Views
	level
	span          [2]float64 // what is covered, in the grid's pixels
	width, height int
	count, lanes  int // views, and those rounded up for the vector kernels
	workers       []frameWorker
}

type frameWorker struct {
	alongX, alongY *fft.Lines
	resampler      tomo.Resampler
}

// newFrame covers so many of the stack's pixels.
func (v *Views) newFrame(at level, span [2]float64, views int) *frame {
	f := &frame{Views: v, level: at, count: views, lanes: (views + 3) &^ 3, workers: make([]frameWorker, v.pool.Workers())}
	f.span = [2]float64{span[0] / float64(f.binning), span[1] / float64(f.binning)}
	f.width, f.height = fft.GoodSize(int(f.span[0])), fft.GoodSize(int(f.span[1]))
	return f
}

func (f *frame) area() int    { return f.width * f.height }
func (f *frame) columns() int { return f.width / 2 }

func (f *frame) newImages() []float32  { return make([]float32, f.count*f.area()) }
func (f *frame) newSpectra() []float32 { return make([]float32, f.columns()*f.height*2*f.lanes) }

func (f *frame) imageOf(images []float32, view int) image {
	return image{f.width, f.height, images[view*f.area():][:f.area()]}
}

// coefficient gives the views' real and imaginary parts.
func (f *frame) coefficient(spectra []float32, kx, ky int) (re, im []float32) {
	both := spectra[(kx*f.height+ky)*2*f.lanes:]
	return both[:f.count], both[f.lanes:][:f.count]
}

// window is the weight of a place along an axis, from the grid's centre.
func (f *frame) window(axis int, position float64) float32 {
	return fade(position, f.span[axis], edgeFade*max(f.span[0], f.span[1]))
}

// stretch resamples the views onto the grid.
func (f *frame) stretch(images []float32, model *Model) {
	const nodeStep = 8
	centreX, centreY, binning := float64(f.width-1)/2, float64(f.height-1)/2, float64(f.binning)
	window := make([]float32, f.width)
	for x := range window {
		window[x] = f.window(0, float64(x)-centreX)
	}
	f.pool.For(f.count, func(worker, i int) {
		src, dst, place := f.views[model.Views[i].Index], f.imageOf(images, i), model.placement(&model.Views[i])
		warp := tomo.NewWarp(f.width, f.height, nodeStep, func(x, y float64) (float64, float64) {
			x, y = place((x-centreX)*binning, (y-centreY)*binning)
			return x/binning + float64(src.width-1)/2, y/binning + float64(src.height-1)/2
		})
		f.workers[worker].resampler.Resample(tomo.Image{Pixels: dst.pixels, Width: f.width}, tomo.Image{Pixels: src.pixels, Width: src.width}, warp)
		for y := range f.height {
			row, weight := dst.row(y), f.window(1, float64(y)-centreY)
			for x, share := range window {
				row[x] *= share * weight
			}
		}
	})
}

// eachGroup visits lines of the grid with as many views at a time as a transform takes.
func (f *frame) eachGroup(lines int, visit func(w *frameWorker, line, first, count int)) {
	f.pool.For(lines, func(worker, line int) {
		w := &f.workers[worker]
		if w.alongX == nil {
			w.alongX, w.alongY = fft.NewLines(f.width), fft.NewLines(f.height)
		}
		for first := 0; first < f.count; first += fft.LineLanes {
			visit(w, line, first, min(fft.LineLanes, f.count-first))
		}
	})
}

// forward transforms images, with no factor.
func (f *frame) forward(spectra, images []float32) {
	f.eachGroup(f.height, func(w *frameWorker, y, first, count int) {
		clear(w.alongX.Rows())
		simd.TransposeRows(imageops.FlatBand(w.alongX.Rows()), simd.RowLanes, images[first*f.area()+y*f.width:], f.area(), count, f.width)
		rows := w.alongX.Transform()
		for kx := range f.columns() {
			re, im := f.coefficient(spectra, kx, y)
			copy(re[first:], rows[kx][:count])
			copy(im[first:], rows[kx][fft.LineLanes:][:count])
		}
	})
	f.transformColumns(spectra, func(ky int) int { return ky })
}

// transformColumns transforms along y, and stores in each place the coefficient that is picked for it.
func (f *frame) transformColumns(spectra []float32, pick func(place int) int) {
	f.eachGroup(f.columns(), func(w *frameWorker, kx, first, count int) {
		rows := w.alongY.Rows()
		clear(rows)
		for y := range rows {
			re, im := f.coefficient(spectra, kx, y)
			copy(rows[y][:count], re[first:])
			copy(rows[y][fft.LineLanes:][:count], im[first:])
		}
		rows = w.alongY.Transform()
		for y := range rows {
			re, im := f.coefficient(spectra, kx, y)
			row := &rows[pick(y)]
			copy(re[first:], row[:count])
			copy(im[first:], row[fft.LineLanes:][:count])
		}
	})
}

// inverse is the inverse transform, times half of the area. It spoils the spectra.
func (f *frame) inverse(images, spectra []float32) {
	f.transformColumns(spectra, func(y int) int { return (f.height - y) % f.height })
	f.eachGroup(f.height, func(w *frameWorker, y, first, count int) {
		rows := w.alongX.Rows()
		clear(rows)
		for kx := range f.columns() {
			re, im := f.coefficient(spectra, kx, y)
			row := &rows[(f.width-kx)%f.width]
			copy(row[:count], re[first:])
			copy(row[fft.LineLanes:][:count], im[first:])
		}
		for lane := range count { // Every other column stands for its opposite too.
			rows[0][lane] /= 2
		}
		simd.TransposeRows(images[first*f.area()+y*f.width:], f.area(), imageops.FlatBand(w.alongX.Transform()), simd.RowLanes, f.width, count)
	})
}

// frequencies are those of a coefficient, in cycles a pixel of the grid.
func (f *frame) frequencies(kx, ky int) (float64, float64) {
	return float64(kx) / float64(f.width), fft.Frequency(ky, f.height)
}

// stretches gives each view's tan θ and 1 / cos θ. For a round specimen those are θ itself and 1.
func stretches(model *Model) (tangents, secants []float64) {
	for i := range model.Views {
		sin, cos := model.Foreshortening(&model.Views[i])
		if model.IsRound {
			sin = radians(model.AngleOf(&model.Views[i]))
		}
		tangents, secants = append(tangents, sin/cos), append(secants, 1/cos)
	}
	return tangents, secants
}

func sqrt32(value float32) float32 { return float32(math.Sqrt(float64(value))) }
