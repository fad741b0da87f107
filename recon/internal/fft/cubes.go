package fft

import (
	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// CubeLanes is how many complex cubes are transformed at once.
const CubeLanes = simd.RowLanes / 2

// Cubes is the 3D transform of several complex cubes. It serves one call at a time.
type Cubes struct {
	// Rows is [z][y][x]. A row has each cube's real part, and then each one's imaginary part.
	Rows   []simd.Row
	side   int
	passes plan
	lines  []line // for each worker
}

// NewCubes returns cubes of zeros, whose side is from [GoodSize].
func NewCubes(side, workers int) *Cubes {
	return &Cubes{band.New(side * side * side), side, newPlan(side), make([]line, workers)}
}

// Transform is the forward transform, in place and with no factor. Twice over it mirrors the cubes.
func (c *Cubes) Transform(pool *parallel.Pool) {
	n := c.side
	along := func(worker, first, step int) {
		l := &c.lines[worker]
		if l.rows == nil {
			*l = newLine(n)
		}
		for i := range n {
			copy(l.rows[i][:], c.Rows[first+i*step][:])
		}
		l.transform(c.passes)
		for i := range n {
			copy(c.Rows[first+i*step][:], l.rows[i][:])
		}
	}
	pool.For(n, func(worker, z int) {
		for y := range n {
			along(worker, (z*n+y)*n, 1)
		}
		for x := range n {
			along(worker, z*n*n+x, n)
		}
	})
	pool.For(n, func(worker, y int) {
		for x := range n {
			along(worker, y*n+x, n*n)
		}
	})
}
