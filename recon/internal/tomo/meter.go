package tomo

import (
	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// Meter measures views by the energy of the volume that they stand for. A plain
// sum of squares favours low frequencies, which every view repeats; the ramp undoes that.
type Meter struct {
	pool    *parallel.Pool
	width   int
	padding []simd.Tap
	filters []*fft.Filter // for each worker
}

// NewMeter returns a meter for views of the given width. It serves one call at a time.
func NewMeter(pool *parallel.Pool, width int) *Meter {
	size := fft.GoodSize(width + width/2)
	m := &Meter{pool: pool, width: width, padding: make([]simd.Tap, size)}
	for u := range width {
		m.padding[u] = simd.Tap{Index: int32(u), First: 1}
	}
	shared := fft.NewFilter(Filter(RampFilter).gains(size))
	for range pool.Workers() {
		m.filters = append(m.filters, shared.Clone())
	}
	return m
}

// Energy is the ramp-weighted sum of squares of a band of views from [band.New].
func (m *Meter) Energy(views []simd.Row) float64 {
	energies := make([]float64, len(views)/m.width)
	m.pool.For(len(energies), func(worker, view int) {
		line := views[view*m.width:][:m.width]
		sums := imageops.BandDot(line, m.filters[worker].Apply(imageops.NewBandWithSpare(line), m.padding))
		energies[view] = floats.Sum(sums[:])
	})
	return floats.Sum(energies)
}
