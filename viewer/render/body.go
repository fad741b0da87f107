package render

import (
	"image/color"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// A brick is a cube of voxels that rays can skip together.
const brickSide, maxClearance = 4, 12

// body is a surface and its inside, where a finite field is positive.
type body struct {
	Source
	labels  []uint8      // each voxel's label; nil if all are 0
	colours LabelColours // by label

	bricks [3]int // the number of bricks along x, y and z
	// cells has a bit for each voxel of a brick, which is set if that voxel or one of the seven after it is positive. Only there can the
	// interpolated field be positive.
	cells     []uint64
	clearance []uint8 // each brick's distance from the nearest that has such a bit, in bricks along the furthest axis
}

func newBody(field Source) body {
	b := body{Source: field}
	for axis, size := range field.Grid.Shape {
		b.bricks[axis] = (size-1)/brickSide + 1
	}
	b.cells = make([]uint64, b.bricks[0]*b.bricks[1]*b.bricks[2])
	inRows(b.bricks[1]*b.bricks[2], b.markCells)
	b.clearance = make([]uint8, len(b.cells))
	for i, cells := range b.cells {
		if cells == 0 {
			b.clearance[i] = maxClearance
		}
	}
	stride := 1
	for _, size := range b.bricks {
		b.clearance = spreadClearance(b.clearance, size, stride)
		stride *= size
	}
	return b
}

// locate returns a voxel's brick, and its bit there.
func (b *body) locate(x, y, z uint) (brick uint, bit uint64) {
	brick = (z/brickSide*uint(b.bricks[1])+y/brickSide)*uint(b.bricks[0]) + x/brickSide
	return brick, 1 << ((z%brickSide*brickSide+y%brickSide)*brickSide + x%brickSide)
}

// markCells sets the bits of some lines of bricks along x.
func (b *body) markCells(first, end int) {
	field := b.Volume
	row := func(y, z int) []float32 {
		return field.Section(min(z, field.NZ-1))[min(y, field.NY-1)*field.NX:][:field.NX]
	}
	for line := first * brickSide * brickSide; line < end*brickSide*brickSide; line++ {
		bricks := line / (brickSide * brickSide)
		y, z := bricks%b.bricks[1]*brickSide+line%brickSide, bricks/b.bricks[1]*brickSide+line/brickSide%brickSide
		near, above, over, far := row(y, z), row(y+1, z), row(y, z+1), row(y+1, z+1)
		for x, value := range near {
			if value > 0 || above[x] > 0 || over[x] > 0 || far[x] > 0 {
				for _, touching := range [2]int{max(x-1, 0), x} {
					brick, bit := b.locate(uint(touching), uint(y), uint(z))
					b.cells[brick] |= bit
				}
			}
		}
	}
}

// spreadClearance returns clearances that also allow for the neighbours along an axis, which has a size and a stride.
func spreadClearance(before []uint8, size, stride int) []uint8 {
	after := make([]uint8, len(before))
	for i, least := range before {
		position := i / stride % size
		for apart := 1; apart < int(least); apart++ {
			if position >= apart {
				least = min(least, max(before[i-apart*stride], uint8(apart)))
			}
			if position+apart < size {
				least = min(least, max(before[i+apart*stride], uint8(apart)))
			}
		}
		after[i] = least
	}
	return after
}

func valueAt(volume *mrcio.Volume, index r3.Vec) float32 {
	return interpolate(volume, float32(index.X), float32(index.Y), float32(index.Z))
}

func along(start, direction r3.Vec, distance float64) r3.Vec {
	return r3.Add(start, r3.Scale(distance, direction))
}

// enter returns the first distance before far at which a ray is inside, or far if it never is. All lengths are in voxels,
// and the ray must stay within the volume's bounds.
func (b *body) enter(start, direction r3.Vec, far, step float64) float64 {
	outside := 0.0
	for distance := 0.0; outside < far; {
		at := along(start, direction, distance)
		brick, bit := b.locate(uint(int(at.X)), uint(int(at.Y)), uint(int(at.Z)))
		if clearance := b.clearance[brick]; clearance > 0 {
			distance += float64(clearance-1) * brickSide
		} else if b.cells[brick]&bit != 0 && valueAt(b.Volume, at) > 0 {
			return b.refine(start, direction, outside, distance)
		}
		outside = distance
		if distance += step; distance > far {
			distance = far
		}
	}
	return far
}

// refine returns where a ray meets the surface, between a distance outside and one inside.
func (b *body) refine(start, direction r3.Vec, outside, inside float64) float64 {
	if outside == inside {
		return inside
	}
	value := func(distance float64) float64 { return float64(valueAt(b.Volume, along(start, direction, distance))) }
	low, high := min(value(outside), 0), value(inside)
	middle := (outside + inside) / 2
	if between := value(middle); between > 0 {
		inside, high = middle, between
	} else {
		outside, low = middle, between
	}
	return outside + (inside-outside)*low/(low-high)
}

// normal returns the outward unit vector at a position in voxels. It varies smoothly, since its differences span more than a voxel.
func (b *body) normal(index r3.Vec) r3.Vec {
	const half = 0.8
	var slope [3]float64
	for axis := range slope {
		slope[axis] = float64(valueAt(b.Volume, along(index, Axis(axis), -half)) - valueAt(b.Volume, along(index, Axis(axis), half)))
	}
	if slope == [3]float64{} {
		return Axis(2)
	}
	return r3.Unit(Vec(slope))
}

// colour returns the colour at a position in voxels: that of the label with the most weight around it.
func (b *body) colour(index r3.Vec) color.NRGBA {
	if b.labels == nil {
		return b.colours[0]
	}
	var c cell
	c.locate(b.Volume, float32(index.X), float32(index.Y), float32(index.Z))
	var labels [8]uint8
	for i := range labels {
		labels[i] = b.labels[c.first+i&1*c.right+i>>1&1*c.above+i>>2*c.over]
	}
	var best uint8
	most := float32(-1)
	for _, label := range labels {
		if label == 0 || label == best {
			continue
		}
		var shares corners
		for i, other := range labels {
			if other == label {
				shares[i] = 1
			}
		}
		if weight := c.mix(&shares); weight > most {
			best, most = label, weight
		}
	}
	return b.colours[best]
}
