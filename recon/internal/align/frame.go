package align

import (
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// frame is a grid on the slab, onto which all views are stretched.
type frame struct {
	*Views
	level
	span          [2]float64 // what is covered, in the grid's pixels
	width, height int
	count         int // of views
	resamplers    []tomo.Resampler
}

// newFrame covers so many of the stack's pixels.
func (v *Views) newFrame(at level, span [2]float64, views int) *frame {
	f := &frame{Views: v, level: at, count: views, resamplers: make([]tomo.Resampler, v.pool.Workers())}
	f.span = [2]float64{span[0] / float64(f.binning), span[1] / float64(f.binning)}
	f.width, f.height = fft.GoodSize(int(f.span[0])), fft.GoodSize(int(f.span[1]))
	return f
}

func (f *frame) area() int    { return f.width * f.height }
func (f *frame) columns() int { return f.width / 2 }

func (f *frame) newImages() *mrcio.Volume { return mrcio.NewVolume(f.width, f.height, f.count) }
func (f *frame) newSpectra() *fft.Spectra { return fft.NewSpectra(f.pool, f.width, f.height, f.count) }

// window is the weight of a place along an axis, from the grid's centre.
func (f *frame) window(axis int, position float64) float32 {
	return fade(position, f.span[axis], edgeFade*max(f.span[0], f.span[1]))
}

// stretch resamples the views onto the grid.
func (f *frame) stretch(images *mrcio.Volume, model *Model) {
	const nodeStep = 8
	centreX, centreY, binning := float64(f.width-1)/2, float64(f.height-1)/2, float64(f.binning)
	window := make([]float32, f.width)
	for x := range window {
		window[x] = f.window(0, float64(x)-centreX)
	}
	f.pool.For(f.count, func(worker, i int) {
		src, dst, place := f.views[model.Views[i].Index], imageops.ViewOf(images, i), model.placement(&model.Views[i])
		warp := tomo.NewWarp(f.width, f.height, nodeStep, func(x, y float64) (float64, float64) {
			x, y = place((x-centreX)*binning, (y-centreY)*binning)
			return x/binning + float64(src.Width-1)/2, y/binning + float64(src.Height-1)/2
		})
		f.resamplers[worker].Resample(dst, src, warp)
		for y := range f.height {
			row, weight := dst.Row(y), f.window(1, float64(y)-centreY)
			for x, share := range window {
				row[x] *= share * weight
			}
		}
	})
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
