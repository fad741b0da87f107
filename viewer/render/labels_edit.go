package render

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
)

// Brush paints a cylinder, whose axis is normal to a slice. Its sizes are in the world's units.
type Brush struct {
	Normal        r3.Vec
	Radius, Depth float64
	Label         uint8 // 0 erases
}

// Painted returns the labels, which lie on a grid, after a brush has moved from one position to another.
func (l *Labels) Painted(grid Grid, brush Brush, from, to r3.Vec) *Labels {
	painted := &Labels{Shape: l.Shape, sections: slices.Clone(l.sections)}
	copied := make([]bool, l.Shape[2])
	brush.Radius /= grid.VoxelSize
	brush.Depth /= grid.VoxelSize
	// The brush's middle is a voxel's, so that a depth of some slices paints just so many.
	start := grid.Index(from)
	start = r3.Add(start, r3.Scale(r3.Dot(r3.Sub(grid.Index(grid.Centre(grid.Voxel(from))), start), brush.Normal), brush.Normal))
	move := r3.Scale(1/grid.VoxelSize, r3.Sub(to, from))
	dabs := math.Ceil(r3.Norm(move) / max(brush.Radius/3, 0.5))
	for dab := range int(dabs) + 1 {
		centre := r3.Add(start, r3.Scale(float64(dab)/max(dabs, 1), move))
		firstY, endY := brush.reach(centre.Y, brush.Normal.Y, l.Shape[1])
		firstZ, endZ := brush.reach(centre.Z, brush.Normal.Z, l.Shape[2])
		for z := firstZ; z < endZ; z++ {
			if !copied[z] {
				painted.sections[z] = slices.Clone(l.sections[z])
				copied[z] = true
			}
			for y := firstY; y < endY; y++ {
				low, high := brush.chord(r3.Sub(r3.Vec{Y: float64(y), Z: float64(z)}, centre))
				low, high = max(math.Ceil(low), 0), min(math.Floor(high)+1, float64(l.Shape[0]))
				if low < high {
					painted.sections[z][y] = overwritten(painted.sections[z][y], Run{int32(low), int32(high), brush.Label})
				}
			}
		}
	}
	return painted
}

// reach returns the range of voxels that a brush covers along an axis, given that axis' part of its centre and of its normal.
func (b Brush) reach(centre, normal float64, size int) (first, end int) {
	half := b.Depth/2*math.Abs(normal) + b.Radius*math.Sqrt(max(1-normal*normal, 0))
	return int(max(centre-half, 0)), int(min(centre+half+1, float64(size)))
}

// chord returns the range of x for which offset + (x, 0, 0) lies inside a brush at the origin. It is empty if low exceeds high.
func (b Brush) chord(offset r3.Vec) (low, high float64) {
	const tiny = 1e-9
	low, high = math.Inf(-1), math.Inf(1)
	depth := r3.Dot(offset, b.Normal)
	if slope := b.Normal.X; math.Abs(slope) > tiny {
		low, high = -depth/slope-b.Depth/2/math.Abs(slope), -depth/slope+b.Depth/2/math.Abs(slope)
	} else if math.Abs(depth) > b.Depth/2 {
		return 1, 0
	}
	// The squared distance from the axis, less the squared radius, is a quadratic in x.
	quadratic := 1 - b.Normal.X*b.Normal.X
	linear := offset.X - depth*b.Normal.X
	constant := r3.Norm2(offset) - depth*depth - b.Radius*b.Radius
	switch discriminant := linear*linear - quadratic*constant; {
	case quadratic < tiny && constant <= 0:
		return low, high
	case quadratic < tiny || discriminant < 0:
		return 1, 0
	default:
		return max(low, (-linear-math.Sqrt(discriminant))/quadratic), min(high, (-linear+math.Sqrt(discriminant))/quadratic)
	}
}

// overwritten returns a new row in which a run replaces what lay under it.
func overwritten(row []Run, over Run) []Run {
	result := make([]Run, 0, len(row)+2)
	add := func(run Run) {
		switch last := len(result) - 1; {
		case run.Start >= run.End || run.Label == 0:
		case last >= 0 && result[last].End == run.Start && result[last].Label == run.Label:
			result[last].End = run.End
		default:
			result = append(result, run)
		}
	}
	for _, run := range row {
		add(Run{run.Start, min(run.End, over.Start), run.Label})
	}
	add(over)
	for _, run := range row {
		add(Run{max(run.Start, over.End), run.End, run.Label})
	}
	return result
}

// Mirrored returns the labels in reverse order along y, along z, or along both.
func (l *Labels) Mirrored(inY, inZ bool) *Labels {
	mirrored := &Labels{Shape: l.Shape, sections: slices.Clone(l.sections)}
	if inZ {
		slices.Reverse(mirrored.sections)
	}
	for z := 0; inY && z < l.Shape[2]; z++ {
		mirrored.sections[z] = slices.Clone(mirrored.sections[z])
		slices.Reverse(mirrored.sections[z])
	}
	return mirrored
}

// Resampled returns the labels, which lie on one grid, on another. Each voxel takes the nearest label. The outermost labels reach a voxel
// further, since binning drops any remainder at the far faces.
func (l *Labels) Resampled(from, to Grid) *Labels {
	var sources [3][]int // each voxel's index in the old grid, or -1
	for axis := range sources {
		for index := range to.Shape[axis] {
			source := from.Voxel(to.Centre([3]int{index, index, index}))[axis]
			if source == from.Shape[axis] && from.VoxelSize > to.VoxelSize {
				source--
			}
			if source >= from.Shape[axis] {
				source = -1
			}
			sources[axis] = append(sources[axis], source)
		}
	}
	return NewLabels(to.Shape, func(row []uint8, y, z int) {
		if y, z = sources[1][y], sources[2][z]; min(y, z) < 0 || len(l.Row(y, z)) == 0 {
			return
		}
		old := make([]uint8, l.Shape[0])
		l.Fill(old, y, z)
		for x, source := range sources[0] {
			if source >= 0 {
				row[x] = old[source]
			}
		}
	})
}

// Grown returns a mask of all voxels within some voxels of a label.
func (l *Labels) Grown(radius int) *Labels {
	return NewLabels(l.Shape, func(row []uint8, y, z int) {
		for nearZ := max(z-radius, 0); nearZ <= min(z+radius, l.Shape[2]-1); nearZ++ {
			for nearY := max(y-radius, 0); nearY <= min(y+radius, l.Shape[1]-1); nearY++ {
				left := radius*radius - (nearY-y)*(nearY-y) - (nearZ-z)*(nearZ-z)
				if left < 0 {
					continue
				}
				reach := int(math.Sqrt(float64(left)))
				for _, run := range l.Row(nearY, nearZ) {
					fillLabel(row[max(int(run.Start)-reach, 0):min(int(run.End)+reach, len(row))], 1)
				}
			}
		}
	})
}
