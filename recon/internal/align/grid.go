package align

import (
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// grid is a raster in the plane of the slab, onto which the views of one level are stretched.
type grid struct {
	*pyramid
	pyramidLevel
	span          [2]float64 // the width and height that hold data, in the grid's pixels; the rest is padding
	width, height int
	count         int // of views
	resamplers    []tomo.Resampler
}

// newGrid returns a grid for count views, which spans the given width and height in the stack's pixels.
func (p *pyramid) newGrid(at pyramidLevel, span [2]float64, count int) *grid {
	f := &grid{pyramid: p, pyramidLevel: at, count: count, resamplers: make([]tomo.Resampler, p.pool.Workers())}
	f.span = [2]float64{span[0] / f.pixel(), span[1] / f.pixel()}
	f.width, f.height = fft.GoodSize(int(f.span[0])), fft.GoodSize(int(f.span[1]))
	return f
}

func (g *grid) area() int    { return g.width * g.height }
func (g *grid) columns() int { return g.width / 2 }

// pixel returns the size of the grid's pixels, in those of the stack.
func (g *grid) pixel() float64 { return float64(g.binning) }

func (g *grid) newImages() *mrcio.Volume { return mrcio.NewVolume(g.width, g.height, g.count) }
func (g *grid) newSpectra() *fft.Spectra { return fft.NewSpectra(g.pool, g.width, g.height, g.count) }

// window returns a weight that fades to 0 at the edges of the span, for a position along an axis in the grid's pixels.
func (g *grid) window(axis int, position float64) float32 {
	return fade(position, g.span[axis], edgeFade*max(g.span[0], g.span[1]))
}

// stretch resamples the views onto the grid as the model places them, and applies the window.
func (g *grid) stretch(images *mrcio.Volume, model *tiltModel) {
	const nodeStep = 8
	centreX, centreY := float64(g.width-1)/2, float64(g.height-1)/2
	binning := g.pixel()
	window := make([]float32, g.width)
	for x := range window {
		window[x] = g.window(0, float64(x)-centreX)
	}
	g.pool.For(g.count, func(worker, i int) {
		src, dst := g.views[model.views[i].index], imageops.ViewOf(images, i)
		place := model.placement(&model.views[i])
		warp := tomo.NewWarp(g.width, g.height, nodeStep, func(x, y float64) (float64, float64) {
			x, y = place((x-centreX)*binning, (y-centreY)*binning)
			return x/binning + float64(src.Width-1)/2, y/binning + float64(src.Height-1)/2
		})
		g.resamplers[worker].Resample(dst, src, warp)
		for y := range g.height {
			row := dst.Row(y)
			weight := g.window(1, float64(y)-centreY)
			for x, share := range window {
				row[x] *= share * weight
			}
		}
	})
}

// stretches returns each view's tan θ and 1 / cos θ. For a round specimen it returns θ in radians, and 1.
func stretches(model *tiltModel) (tangents, secants []float64) {
	for i := range model.views {
		sin, cos := model.foreshortening(&model.views[i])
		if model.isRound {
			sin = radians(model.angleOf(&model.views[i]))
		}
		tangents = append(tangents, sin/cos)
		secants = append(secants, 1/cos)
	}
	return tangents, secants
}
