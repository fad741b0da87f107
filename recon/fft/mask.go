package fft

import (
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// Mask filters the XZ planes of volumes of one width and thickness, and any height.
// It keeps its scratch memory, so it serves one call at a time.
type Mask struct {
	nx, nz       int
	sizeX, sizeZ int
	gains        [][]simd.Tap // for each kx
	spectrum     []simd.Row   // [z][kx]
	axes                      // x and z
}

// NewMask returns the filter with the given gain, which must be the same at (kz, kx) and (-kz, -kx).
// Frequencies are in cycles a voxel.
// Planes are padded with zeros to at least padding times their size; 1.5 keeps most streaks from wrapping round.
func NewMask(nx, nz int, padding float64, gain func(kz, kx float64) float64) *Mask {
	m := &Mask{nx: nx, nz: nz, sizeX: GoodSize(max(nx, int(padding*float64(nx)))), sizeZ: GoodSize(max(nz, int(padding*float64(nz))))}
	m.axes = newAxes(m.sizeX, m.sizeZ)
	m.spectrum = imageops.NewBand(nz * m.sizeX)
	for kx := range m.sizeX {
		m.gains = append(m.gains, gainTaps(m.sizeZ, func(kz int) float64 {
			// At the Nyquist frequency, which is its own opposite, the two gains can differ.
			here := gain(Frequency(kz, m.sizeZ), Frequency(kx, m.sizeX))
			opposite := gain(Frequency((m.sizeZ-kz)%m.sizeZ, m.sizeZ), Frequency((m.sizeX-kx)%m.sizeX, m.sizeX))
			return (here + opposite) / float64(2*m.sizeX)
		}))
	}
	return m
}

// Apply sets dst to the filtered src. They have one shape, and may be the same.
func (m *Mask) Apply(pool *parallel.Pool, dst, src *mrcio.Volume) {
	if src.NX != m.nx || src.NZ != m.nz || dst.NX != m.nx || dst.NZ != m.nz || dst.NY != src.NY {
		panic("fft: the volume doesn't have the mask's shape")
	}
	for y := 0; y < src.NY; y += imageops.BandHeight {
		m.filterBand(pool, func(z int, rows []simd.Row) { imageops.LoadBandSection(rows, src, y, z) },
			func(z int, rows []simd.Row) { imageops.StoreBandSection(dst, y, z, rows) })
	}
}

// ApplyToViews is [Mask.Apply] for the XY planes of stacks. The mask's nz must be the views' height.
func (m *Mask) ApplyToViews(pool *parallel.Pool, dst, src *mrcio.Volume) {
	if src.NX != m.nx || src.NY != m.nz || dst.NX != m.nx || dst.NY != m.nz || dst.NZ != src.NZ {
		panic("fft: the views don't have the mask's shape")
	}
	area := m.nx * m.nz
	for first := 0; first < src.NZ; first += imageops.BandHeight {
		count := min(imageops.BandHeight, src.NZ-first)
		m.filterBand(pool, func(y int, rows []simd.Row) {
			clear(rows[:m.nx])
			simd.TransposeRows(imageops.FlatBand(rows), imageops.BandHeight, src.Data[first*area+y*m.nx:], area, count, m.nx)
		}, func(y int, rows []simd.Row) {
			simd.TransposeRows(dst.Data[first*area+y*m.nx:], area, imageops.FlatBand(rows), imageops.BandHeight, m.nx, count)
		})
	}
}

// filterBand filters one plane in each lane. Load reads a line of the planes, and store writes one.
func (m *Mask) filterBand(pool *parallel.Pool, load, store func(z int, rows []simd.Row)) {
	m.reserve(pool)
	pool.For(m.nz, func(worker, z int) {
		line := m.lineOf(worker, 0)
		load(z, line.rows)
		clear(line.rows[m.nx:])
		line.transform(m.passes[0])
		copy(m.spectrum[z*m.sizeX:], line.rows)
	})
	pool.Ranges(m.sizeX, 4, func(worker, start, end int) {
		for kx := start; kx < end; kx++ {
			m.filterColumn(m.lineOf(worker, 1), kx)
		}
	})
	pool.For(m.nz, func(worker, z int) {
		line := m.lineOf(worker, 0)
		spectrum := m.spectrum[z*m.sizeX:]
		for kx := range line.rows {
			copy(line.rows[kx][:], spectrum[(m.sizeX-kx)%m.sizeX][:])
		}
		line.transform(m.passes[0])
		store(z, line.rows)
	})
}

func (m *Mask) filterColumn(line *line, kx int) {
	for z := range m.nz {
		copy(line.rows[z][:], m.spectrum[z*m.sizeX+kx][:])
	}
	clear(line.rows[m.nz:])
	line.filter(m.passes[1], m.gains[kx])
	for z := range m.nz {
		copy(m.spectrum[z*m.sizeX+kx][:], line.rows[z][:])
	}
}

// ShareScratch makes the mask use the scratch memory of another of the same size. The two must not run at the same time.
func (m *Mask) ShareScratch(other *Mask) { m.spectrum = other.spectrum }
