package ddw

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// rotation is an orthogonal matrix R. The rotated volume's value at p is the original's value at R p,
// with both counted from the centre. The same holds for their spectra.
type rotation [3][3]float64

// permutations lists the orders of the axes, the identity first. With the flips they make the cube's 48 symmetries.
var permutations = [6][3]int{{0, 1, 2}, {2, 1, 0}, {1, 0, 2}, {2, 0, 1}, {1, 2, 0}, {0, 2, 1}}

// permuting returns the rotation whose axis i is the original's axis order[i].
func permuting(order [3]int) (t rotation) {
	for axis, original := range order {
		t[original][axis] = 1
	}
	return t
}

// randomRotation returns a rotation drawn uniformly from all rotations.
func randomRotation(random *rand.Rand) (t rotation) {
	q := quat.Number{Real: random.NormFloat64(), Imag: random.NormFloat64(), Jmag: random.NormFloat64(), Kmag: random.NormFloat64()}
	matrix := r3.Rotation(quat.Scale(1/quat.Abs(q), q)).Mat()
	for i := range 9 {
		t[i/3][i%3] = matrix.At(i/3, i%3)
	}
	return t
}

func (t *rotation) times(p [3]float64) (q [3]float64) {
	for axis, row := range t {
		q[axis] = row[0]*p[0] + row[1]*p[1] + row[2]*p[2]
	}
	return q
}

// permute returns the volume rotated by permuting(order).
func permute(v *mrcio.Volume, order [3]int) *mrcio.Volume {
	size := imageops.BoxOf(v).Size
	steps := [3]int{v.NY * v.NX, v.NX, 1}
	rotated := mrcio.NewVolume(size[order[2]], size[order[1]], size[order[0]])
	for line := range rotated.NZ * rotated.NY {
		from := line/rotated.NY*steps[order[0]] + line%rotated.NY*steps[order[1]]
		for x := range rotated.NX {
			rotated.Data[line*rotated.NX+x] = v.Data[from+x*steps[order[2]]]
		}
	}
	return rotated
}

// flip has a bit for each axis that is mirrored: 4 for z, 2 for y and 1 for x.
type flip int

// flips lists all eight flips. The first two, and the first four, mirror each axis equally often.
var flips = [8]flip{0, 7, 3, 4, 1, 6, 2, 5}

func (f flip) has(axis int) bool { return f>>(2-axis)&1 == 1 }

// index returns where position i of n lies after the flip.
func (f flip) index(axis, i, n int) int {
	if f.has(axis) {
		return n - 1 - i
	}
	return i
}

// gather fills dst, [z][y][x][channel], with the flipped box of the channels. A nil channel is all 0.
// Where the box reaches past the channels they are mirrored. The networks have never seen a blank rim, and would pile noise beside one.
func (f flip) gather(pool *parallel.Pool, dst []float32, channels []*mrcio.Volume, box imageops.Box) {
	pool.For(box.Size[0], func(_, z int) { f.gatherSection(dst, channels, box, z) })
}

// gatherSection is gather for one z of the box.
func (f flip) gatherSection(dst []float32, channels []*mrcio.Volume, box imageops.Box, z int) {
	for y := range box.Size[1] {
		start, step := f.line((z*box.Size[1]+y)*box.Size[2], box)
		for c, channel := range channels {
			at, stride := start*len(channels)+c, step*len(channels)
			if channel == nil {
				for x := range box.Size[2] {
					dst[at+x*stride] = 0
				}
				continue
			}
			section := channel.Section(imageops.Mirrored(box.Min[0]+z, channel.NZ))
			line := section[imageops.Mirrored(box.Min[1]+y, channel.NY)*channel.NX:][:channel.NX]
			inside := line[box.Min[2]:min(len(line), box.Min[2]+box.Size[2])]
			for x, value := range inside {
				dst[at+x*stride] = value
			}
			for x := len(inside); x < box.Size[2]; x++ {
				dst[at+x*stride] = line[imageops.Mirrored(box.Min[2]+x, channel.NX)]
			}
		}
	}
}

// line takes the index at which a line of the box starts. It returns the line's start and direction after the flip.
func (f flip) line(index int, box imageops.Box) (start, step int) {
	nz, ny, nx := box.Size[0], box.Size[1], box.Size[2]
	start = (f.index(0, index/nx/ny, nz)*ny+f.index(1, index/nx%ny, ny))*nx + f.index(2, index%nx, nx)
	if f.has(2) {
		return start, -1
	}
	return start, 1
}

// spline is a volume as the coefficients of a cubic B-spline, mirrored at its edges.
type spline struct{ *mrcio.Volume }

// newSpline returns the spline through a volume, which it overwrites.
func newSpline(v *mrcio.Volume) spline {
	for range 3 {
		for line := 0; line < len(v.Data); line += v.NX {
			prefilter(v.Data[line : line+v.NX])
		}
		v = permute(v, [3]int{2, 0, 1})
	}
	return spline{v}
}

// prefilter undoes the blur of a cubic B-spline along a line.
func prefilter(line []float32) {
	const pole, reach = -0.2679491924311227, 12
	sum := float32(0)
	power := float32(1)
	for i := range reach {
		sum += power * line[imageops.Mirrored(-i, len(line))]
		power *= pole
	}
	line[0] = 6 * sum
	for i := 1; i < len(line); i++ {
		line[i] = 6*line[i] + pole*line[i-1]
	}
	line[len(line)-1] *= pole / (pole - 1)
	for i := len(line) - 2; i >= 0; i-- {
		line[i] = pole * (line[i+1] - line[i])
	}
}

// rotated samples a cube about a centre, given in the spline's voxels.
func (s spline) rotated(pool *parallel.Pool, t rotation, centre [3]float64, side int) *mrcio.Volume {
	out := imageops.Cube(side).NewVolume()
	size := imageops.BoxOf(s.Volume).Size
	middle := float64(side-1) / 2
	pool.For(side, func(_, z int) {
		for i := range out.Section(z) {
			var indices [3][4]int
			var weights [3][4]float32
			for axis, offset := range t.times([3]float64{float64(z) - middle, float64(i/side) - middle, float64(i%side) - middle}) {
				first := math.Floor(centre[axis] + offset)
				u := float32(centre[axis] + offset - first)
				v := 1 - u
				weights[axis] = [4]float32{v * v * v / 6, 2./3 - u*u*(1-u/2), 2./3 - v*v*(1-v/2), u * u * u / 6}
				for tap := range 4 {
					indices[axis][tap] = imageops.Mirrored(int(first)-1+tap, size[axis])
				}
			}
			sum := float32(0)
			xs := &indices[2]
			wx := &weights[2]
			for tap := range 16 {
				line := s.Data[(indices[0][tap/4]*s.NY+indices[1][tap%4])*s.NX:]
				sum += weights[0][tap/4] * weights[1][tap%4] * (wx[0]*line[xs[0]] + wx[1]*line[xs[1]] + wx[2]*line[xs[2]] +
					wx[3]*line[xs[3]])
			}
			out.Data[z*side*side+i] = sum
		}
	})
	return out
}
