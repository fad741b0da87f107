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
	Rows           []simd.Row
	nx, ny         int
	alongX, alongY plan
	lineX, lineY   line
}

// NewPlanes returns planes of zeros, whose sides are from [GoodSize].
func NewPlanes(nx, ny int) *Planes {
	return &Planes{imageops.NewBand(nx * ny), nx, ny, newPlan(nx), newPlan(ny), newLine(nx), newLine(ny)}
}

// Transform is the forward transform, in place and with no factor. Twice over it mirrors the planes.
func (p *Planes) Transform() {
	for y := range p.ny {
		copy(p.lineX.rows, p.Rows[y*p.nx:])
		p.lineX.transform(p.alongX)
		copy(p.Rows[y*p.nx:], p.lineX.rows)
	}
	for x := range p.nx {
		for y := range p.ny {
			copy(p.lineY.rows[y][:], p.Rows[y*p.nx+x][:])
		}
		p.lineY.transform(p.alongY)
		for y := range p.ny {
			copy(p.Rows[y*p.nx+x][:], p.lineY.rows[y][:])
		}
	}
}
