package render

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// Line is a stretch of a slice, from its origin along Across.
type Line struct {
	Slice
	Length  float64
	LowPass float64 // as in a [Scene]
}

// LineBetween returns the line between two positions, after projecting them onto the slice.
func (s Slice) LineBetween(from, to r3.Vec) Line {
	flat := func(position r3.Vec) r3.Vec {
		across, up, _ := s.Project(position)
		return s.At(across, up)
	}
	along := r3.Sub(flat(to), flat(from))
	if r3.Norm(along) < 1e-9 {
		return Line{}
	}
	across := r3.Unit(along)
	turned := Slice{Origin: flat(from), Across: across, Up: r3.Cross(s.Normal(), across), Thickness: s.Thickness}
	return Line{Slice: turned, Length: r3.Norm(along)}
}

// Profile returns the values along a line, about a voxel apart and with one at either end. Values outside the volume are NaN.
func (s Source) Profile(line Line) []float32 {
	const most = 4096
	count := min(int(math.Ceil(line.Length/s.Grid.VoxelSize-1e-6))+1, most)
	spacing := line.Length / float64(max(count-1, 1))
	kernel := lowPassKernel(line.LowPass / max(spacing, s.Grid.VoxelSize/2))
	line.Origin = line.At(line.Length/2, 0)
	strip := s.Sample(line.Slice, count+len(kernel)-1, len(kernel), spacing, nil)
	values := make([]float32, count)
	for i := range values {
		var sum, weights float32
		for row, up := range kernel {
			for column, across := range kernel {
				if value := strip.At(i+column, row, 0); value == value {
					sum, weights = sum+up*across*value, weights+up*across
				}
			}
		}
		values[i] = sum / weights
	}
	return values
}
