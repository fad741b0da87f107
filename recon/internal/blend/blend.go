// Package blend mixes the network's estimate with two filters of the WBP, scale by scale, as far as each
// helps to predict data that the network didn't learn from. One filter is linear, so the mix is never worse than
// that. The other adapts to each block's spectrum, and keeps fine detail that is coherent over a long way.
package blend

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/scales"
	"github.com/unwedge/unwedge/recon/internal/wbp"
)

// Weights say how much of each part the mix takes.
type Weights struct {
	Network scales.Curve // of the estimate, where it was measured
	Wedge   scales.Curve // of the estimate, in the wedge
	Local   scales.Curve // of the WBP through the adaptive filter
	Linear  scales.Curve // of the WBP through a Hamming window
}

// Unchanged takes the network's estimate as it is.
func Unchanged() Weights { return Weights{Network: scales.Uniform(1), Wedge: scales.Uniform(1)} }

// WithLinear takes only a share of the linear filter, where the other parts can stand without it.
func (w Weights) WithLinear(share float64) Weights {
	for shell := range w.Linear {
		if w.Network[shell] > 0 {
			w.Linear[shell] *= share
		}
	}
	return w
}

// Apply replaces the estimate by the mix. The data are the WBP of the same box, of which sample is a part.
func (w Weights) Apply(ctx context.Context, pool *parallel.Pool, estimate, data, sample *mrcio.Volume, measured wbp.Range, progress func(float64)) error {
	filter, err := newLocalFilter(ctx, pool, sample)
	if err != nil {
		return err
	}
	g := make([]gain, filter.points)
	for k := range g {
		kz, ky, kx := filter.frequencies(k)
		across, radius := math.Hypot(kz, kx), math.Sqrt(kz*kz+ky*ky+kx*kx)
		g[k].estimate = float32(w.Wedge.At(radius))
		if inRange(measured, kz, kx) {
			g[k].estimate = float32(w.Network.At(radius))
		}
		g[k].local, g[k].data = float32(w.Local.At(radius)), float32(w.Linear.At(radius)*wbp.Hamming(min(across, 0.5)))
	}
	return filter.apply(ctx, estimate, data, g, progress)
}

func inRange(measured wbp.Range, kz, kx float64) bool {
	sin, cos := math.Sincos((measured.High + measured.Low) * math.Pi / 360)
	return math.Abs(kx*cos+kz*sin)+1e-9 >= math.Cos(min(measured.High-measured.Low, 180)*math.Pi/360)*math.Hypot(kz, kx)
}
