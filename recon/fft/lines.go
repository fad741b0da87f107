package fft

import "github.com/unwedge/unwedge/recon/internal/simd"

// LineLanes is how many complex lines are transformed at once.
const LineLanes = simd.RowLanes / 2

// Lines is the transform of [LineLanes] complex lines at once. It serves one goroutine.
type Lines struct {
	passes plan
	line   line
}

// NewLines returns lines whose length is from [GoodSize].
func NewLines(size int) *Lines { return &Lines{newPlan(size), newLine(size)} }

// Rows holds each line's real part, and then each one's imaginary part. It lasts until the next transform.
func (l *Lines) Rows() []simd.Row { return l.line.rows }

// Transform is the forward transform, with no factor. It returns the new rows.
func (l *Lines) Transform() []simd.Row {
	l.line.transform(l.passes)
	return l.line.rows
}
