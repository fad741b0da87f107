package fft

import (
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// PlaneLanes is how many complex planes are transformed at once.
const PlaneLanes = simd.RowLanes / 2

// Planes is the 2D transform of several complex planes. It serves one goroutine.
type Planes struct {
	// Rows is [y][x]. A row has each plane's real part, and then each one's imaginary part.
	Rows []simd.Row
	axes // x and y
}

// NewPlanes returns planes of zeros, whose sides are from [GoodSize].
func NewPlanes(nx, ny int) *Planes {
	p := &Planes{imageops.NewBand(nx * ny), newAxes(nx, ny)}
	p.reserve(nil)
	return p
}

// Transform applies the forward transform, in place and with no factor. Applying it twice mirrors the planes.
func (p *Planes) Transform() {
	nx, ny := p.sizes[0], p.sizes[1]
	lineX, lineY := p.lineOf(0, 0), p.lineOf(0, 1)
	for y := range ny {
		copy(lineX.rows, p.Rows[y*nx:])
		lineX.transform(p.passes[0])
		copy(p.Rows[y*nx:], lineX.rows)
	}
	for x := range nx {
		for y := range ny {
			copy(lineY.rows[y][:], p.Rows[y*nx+x][:])
		}
		lineY.transform(p.passes[1])
		for y := range ny {
			copy(p.Rows[y*nx+x][:], lineY.rows[y][:])
		}
	}
}
