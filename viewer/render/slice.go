package render

import (
	"math"
	"runtime"
	"slices"
	"sync"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// Slice is a plane in the world: a point of it, and two perpendicular unit vectors that span it.
type Slice struct {
	Origin, Across, Up r3.Vec
	Thickness          float64 // the depth that is averaged around the plane; at least one voxel is used
}

// Through returns the slice of an orthogonal plane that holds a position.
func (p Plane) Through(position r3.Vec) Slice {
	across, up, _ := p.Axes()
	return Slice{Origin: position, Across: Axis(across), Up: Axis(up)}
}

// Axis returns the unit vector along x, y or z, for 0, 1 or 2.
func Axis(axis int) r3.Vec { return [...]r3.Vec{{X: 1}, {Y: 1}, {Z: 1}}[axis] }

// Normal returns the unit vector that points from the slice towards the viewer.
func (s Slice) Normal() r3.Vec { return r3.Cross(s.Across, s.Up) }

// At returns the position that lies so far across and up from the origin.
func (s Slice) At(across, up float64) r3.Vec {
	return r3.Add(s.Origin, r3.Add(r3.Scale(across, s.Across), r3.Scale(up, s.Up)))
}

// Project returns how far a position lies across, up and in front of the origin.
func (s Slice) Project(position r3.Vec) (across, up, depth float64) {
	offset := r3.Sub(position, s.Origin)
	return r3.Dot(offset, s.Across), r3.Dot(offset, s.Up), r3.Dot(offset, s.Normal())
}

// Plane returns the slice's orthogonal plane, and reports whether it has one.
func (s Slice) Plane() (plane Plane, orthogonal bool) {
	for _, plane := range []Plane{XY, XZ, YZ} {
		if square := plane.Through(s.Origin); square.Across == s.Across && square.Up == s.Up {
			return plane, true
		}
	}
	return 0, false
}

// Source is a volume that is placed in the world.
type Source struct {
	Volume *mrcio.Volume
	Blocks *Blocks // optional, as in a [Section]
	Grid   Grid
}

// SourceOf returns a volume where its header puts it.
func SourceOf(volume *mrcio.Volume) Source { return Source{Volume: volume, Grid: GridOf(volume)} }

// Section returns the layer of voxels nearest an orthogonal slice.
func (s Source) Section(slice Slice) Section {
	plane, _ := slice.Plane()
	_, _, through := plane.Axes()
	return Section{Volume: s.Volume, Blocks: s.Blocks, Plane: plane, Index: s.Grid.Voxel(slice.Origin)[through], Slab: s.slab(slice)}
}

func (s Source) slab(slice Slice) int {
	return max(1, int(math.Round(slice.Thickness/s.Grid.VoxelSize)))
}

// Value returns the voxel at a position, or NaN where there is none.
func (s Source) Value(position r3.Vec) float32 {
	switch voxel := s.Grid.Voxel(position); {
	case s.Volume == nil || !s.Grid.Holds(voxel):
		return missing
	case s.Blocks != nil:
		return s.Blocks.At(voxel)
	default:
		return s.Volume.At(voxel[0], voxel[1], voxel[2])
	}
}

var missing = float32(math.NaN())

// Sample interpolates a slice at width x height points, spacing apart and centred on its origin. Points
// outside the volume are NaN. It reuses memory if that is large enough.
func (s Source) Sample(slice Slice, width, height int, spacing float64, memory []float32) *mrcio.Volume {
	samples := &mrcio.Volume{NX: width, NY: height, NZ: 1, Data: slices.Grow(memory[:0], width*height)[:width*height]}
	slab := s.slab(slice)
	normal := slice.Normal()
	step := r3.Scale(spacing/s.Grid.VoxelSize, slice.Across)
	inRows(height, func(first, end int) {
		counts := make([]float32, width)
		for row := first; row < end; row++ {
			sums := samples.Data[row*width:][:width]
			clear(sums)
			clear(counts)
			start := s.Grid.Index(slice.At(-spacing*float64(width-1)/2, spacing*(float64(row)-float64(height-1)/2)))
			for layer := range slab {
				s.addLine(sums, counts, r3.Add(start, r3.Scale(float64(layer)-float64(slab-1)/2, normal)), step)
			}
			for i, count := range counts {
				sums[i] /= count // 0/0 is NaN.
			}
		}
	})
	return samples
}

// addLine adds the values at start + i step, in voxels, to sums[i], and counts those inside.
func (s Source) addLine(sums, counts []float32, start, step r3.Vec) {
	first, end := clipLine(s.Grid.Shape, start, step, len(sums))
	if s.Blocks != nil {
		for i := first; i < end; i++ {
			if value := s.Value(s.Grid.Position(r3.Add(start, r3.Scale(float64(i), step)))); value == value {
				sums[i] += value
				counts[i]++
			}
		}
		return
	}
	// In a large volume nearly every voxel misses the cache. In a loop that only loads, those misses overlap.
	var cells [64]cell
	var values [len(cells)]corners
	for ; first < end; first += len(cells) {
		count := min(len(cells), end-first)
		for i := range count {
			index := r3.Add(start, r3.Scale(float64(first+i), step))
			cells[i].locate(s.Volume, float32(index.X), float32(index.Y), float32(index.Z))
		}
		for i := range count {
			cells[i].load(&values[i], s.Volume.Data)
		}
		for i := range count {
			sums[first+i] += cells[i].mix(&values[i])
			counts[first+i]++
		}
	}
}

// clipLine returns the range of i, within count, for which start + i step lies in a volume of a shape.
func clipLine(shape [3]int, start, step r3.Vec, count int) (first, end int) {
	low, high := 0.0, float64(count-1)
	for axis, size := range shape {
		from := Array(start)[axis] + 0.5
		by := Array(step)[axis]
		if by == 0 && (from < 0 || from >= float64(size)) {
			return 0, 0
		} else if by != 0 {
			enters, leaves := -from/by, (float64(size)-from)/by
			low, high = max(low, min(enters, leaves)), min(high, max(enters, leaves))
		}
	}
	if low > high {
		return 0, 0
	}
	return int(math.Ceil(low)), int(high) + 1
}

// inRows shares some rows among the cores, in runs that are short enough to even out their costs.
func inRows(rows int, work func(first, end int)) {
	const run = 16
	var group sync.WaitGroup
	workers := min(runtime.GOMAXPROCS(0), (rows+run-1)/run)
	for worker := range workers {
		group.Go(func() {
			for first := worker * run; first < rows; first += workers * run {
				work(first, min(first+run, rows))
			}
		})
	}
	group.Wait()
}
