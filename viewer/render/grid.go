package render

import (
	"math"
	"strconv"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// Grid says where a volume's voxels lie in the world.
type Grid struct {
	Origin     r3.Vec  // the centre of the first voxel
	VoxelSize  float64 // in the world's unit
	Shape      [3]int  // along x, y and z
	Calibrated bool    // that unit is Å, and not a voxel of unknown size
}

// Shape returns a volume's size along x, y and z.
func Shape(volume *mrcio.Volume) [3]int { return [3]int{volume.NX, volume.NY, volume.NZ} }

// GridOf returns a volume's grid as its header gives it.
func GridOf(volume *mrcio.Volume) Grid {
	grid := Grid{Origin: Vec(volume.Origin), VoxelSize: volume.VoxelSize, Shape: Shape(volume), Calibrated: true}
	if !(grid.VoxelSize > 0) {
		grid.VoxelSize, grid.Calibrated = 1, false
	}
	if distance := r3.Norm(grid.Origin); math.IsNaN(distance) || math.IsInf(distance, 0) {
		grid.Origin = r3.Vec{}
	}
	return grid
}

// Beside places a grid in the world of another. It stays where its header puts it, except that:
//   - a voxel size that either lacks is taken to be the other's;
//   - tomograms that both start at z = 0 share their middle in z, since a thickness grows to both sides;
//   - origins that can't be of one convention give way to the centres.
func (g Grid) Beside(anchor Grid) Grid {
	if !g.Calibrated || !anchor.Calibrated {
		g.VoxelSize, g.Calibrated = anchor.VoxelSize, anchor.Calibrated
	}
	own, other := g.Bounds(), anchor.Bounds()
	apart := r3.Sub(other.Center(), own.Center())
	near := max(g.VoxelSize, anchor.VoxelSize)
	shared := func(axis int) float64 { // returns the share of the smaller volume that overlaps, along an axis
		overlap := min(Array(own.Max)[axis], Array(other.Max)[axis]) - max(Array(own.Min)[axis], Array(other.Min)[axis])
		return overlap / min(Array(own.Size())[axis], Array(other.Size())[axis])
	}
	sameField := math.Abs(own.Size().X-other.Size().X) <= near && math.Abs(own.Size().Y-other.Size().Y) <= near
	switch {
	case min(shared(0), shared(1), shared(2)) <= 0, sameField && shared(2) < 0.75: // IMOD counts z from the middle.
		g.Origin = r3.Add(g.Origin, apart)
	case math.Abs(g.Origin.Z) < near && math.Abs(anchor.Origin.Z) < near:
		g.Origin.Z += apart.Z
	}
	return g
}

// Vec returns x, y and z as a vector.
func Vec(xyz [3]float64) r3.Vec { return r3.Vec{X: xyz[0], Y: xyz[1], Z: xyz[2]} }

// Array undoes [Vec].
func Array(v r3.Vec) [3]float64 { return [3]float64{v.X, v.Y, v.Z} }

// Index returns a position in voxels, counted from the centre of the first.
func (g Grid) Index(position r3.Vec) r3.Vec {
	return r3.Scale(1/g.VoxelSize, r3.Sub(position, g.Origin))
}

// Position undoes [Grid.Index].
func (g Grid) Position(index r3.Vec) r3.Vec { return r3.Add(g.Origin, r3.Scale(g.VoxelSize, index)) }

// rounding is added to an index before it is rounded down. Its excess keeps errors of arithmetic from deciding between two voxels.
const rounding = 0.5 + 1e-6

// Voxel returns the voxel nearest to a position. It may lie outside the volume.
func (g Grid) Voxel(position r3.Vec) (voxel [3]int) {
	for axis, index := range Array(g.Index(position)) {
		voxel[axis] = int(math.Floor(index + rounding))
	}
	return voxel
}

// Centre returns the position of a voxel.
func (g Grid) Centre(voxel [3]int) r3.Vec {
	return g.Position(r3.Vec{X: float64(voxel[0]), Y: float64(voxel[1]), Z: float64(voxel[2])})
}

// Holds reports whether a voxel lies inside.
func (g Grid) Holds(voxel [3]int) bool {
	return min(voxel[0], voxel[1], voxel[2]) >= 0 && voxel[0] < g.Shape[0] && voxel[1] < g.Shape[1] && voxel[2] < g.Shape[2]
}

// Bounds returns the box that reaches to the outer faces of the outermost voxels.
func (g Grid) Bounds() r3.Box {
	half := r3.Scale(g.VoxelSize/2, r3.Vec{X: 1, Y: 1, Z: 1})
	return r3.Box{Min: r3.Sub(g.Origin, half), Max: r3.Sub(g.Centre(g.Shape), half)}
}

// ScaleBar returns the longest round length within a limit, and its label.
func (g Grid) ScaleBar(limit float64) (length float64, label string) {
	decade := math.Pow(10, math.Floor(math.Log10(limit)))
	for _, digit := range []float64{1, 2, 5} {
		if digit == 1 || digit*decade <= limit {
			length = digit * decade
		}
	}
	return length, g.Length(length)
}

// Length formats a distance in nm, or in pixels if the voxel size is unknown.
func (g Grid) Length(length float64) string {
	unit := " px"
	if g.Calibrated {
		length /= 10
		unit = " nm"
	}
	if length >= 100 {
		return strconv.FormatFloat(length, 'f', 0, 64) + unit
	}
	return strconv.FormatFloat(length, 'g', 3, 64) + unit
}
