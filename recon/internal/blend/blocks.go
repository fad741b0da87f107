package blend

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/fft"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

const (
	// mostSide is that of a block: about as far as a cell's membranes stay flat. Blocks overlap by half.
	mostSide = 32
	lanes    = fft.CubeLanes
)

// corner is where a block starts. It may lie outside the volume, which counts as 0 there.
type corner struct{ z, y, x int }

// blocks moves windowed blocks of two volumes into Fourier space, and one volume's back.
type blocks struct {
	pool                 *parallel.Pool
	cubes                *fft.Cubes
	side, stride, points int
	window               []float32 // its squares add up to 1 over the overlap
}

// newBlocks returns smaller blocks for a volume that couldn't hold a full one.
func newBlocks(pool *parallel.Pool, like *mrcio.Volume) *blocks {
	side := mostSide
	if min(like.NX, like.NY, like.NZ) < mostSide {
		side /= 2
	}
	b := &blocks{pool, fft.NewCubes(side, pool.Workers()), side, side / 2, side * side * side, make([]float32, side)}
	for i := range b.window {
		b.window[i] = float32(math.Sin(math.Pi * (float64(i) + 0.5) / float64(side)))
	}
	return b
}

// cornersAt lists the blocks that start at one y.
func (b *blocks) cornersAt(v *mrcio.Volume, y int) (corners []corner) {
	stride := b.stride
	for z := -stride; z < v.NZ; z += stride {
		for x := -stride; x < v.NX; x += stride {
			corners = append(corners, corner{z, y, x})
		}
	}
	return corners
}

// span gives the part of a block's line that lies in a volume, and where that starts in the line.
func (b *blocks) span(v *mrcio.Volume, c corner, z, y int) (values []float32, first int) {
	if z, y := c.z+z, c.y+y; z >= 0 && z < v.NZ && y >= 0 && y < v.NY {
		return v.Section(z)[y*v.NX+max(0, c.x) : y*v.NX+min(v.NX, c.x+b.side)], max(0, -c.x)
	}
	return nil, 0
}

// load transforms up to 32 blocks, with data as the real part and estimate, which may be nil, as the imaginary.
func (b *blocks) load(corners []corner, data, estimate *mrcio.Volume) {
	side := b.side
	b.pool.For(side, func(_, z int) {
		var lines [simd.RowLanes * mostSide]float32
		for y := range side {
			clear(lines[:])
			for part, v := range []*mrcio.Volume{data, estimate} {
				for lane := 0; v != nil && lane < len(corners); lane++ {
					values, first := b.span(v, corners[lane], z, y)
					copy(lines[(part*lanes+lane)*side+first:], values)
				}
			}
			rows := b.cubes.Rows[(z*side+y)*side:][:side]
			simd.TransposeRows(band.Flat(rows), simd.RowLanes, lines[:], side, simd.RowLanes, side)
			for x := range rows {
				scale(&rows[x], b.window[z]*b.window[y]*b.window[x])
			}
		}
	})
	b.cubes.Transform(b.pool)
}

func scale(row *simd.Row, factor float32) {
	for lane := range row {
		row[lane] *= factor
	}
}

// addTo transforms mirrored spectra back, and adds their real parts to a volume. The corners share one y.
func (b *blocks) addTo(sums *mrcio.Volume, corners []corner) {
	side := b.side
	b.cubes.Transform(b.pool)
	b.pool.For(side, func(_, y int) {
		var lines [lanes * mostSide]float32
		for z := range side {
			simd.TransposeRows(lines[:], side, band.Flat(b.cubes.Rows[(z*side+y)*side:]), simd.RowLanes, side, lanes)
			weight := b.window[z] * b.window[y] / float32(b.points)
			for lane, c := range corners {
				values, first := b.span(sums, corner{c.z, 0, c.x}, z, y)
				line, window := lines[lane*side+first:][:len(values)], b.window[first:][:len(values)]
				for x := range values {
					values[x] += weight * window[x] * line[x]
				}
			}
		}
	})
}

// rewrite replaces the estimate by the sum of its blocks, once change has rewritten their spectra as mirrored ones.
// It holds only one layer of blocks besides, since lines are final once no later block reads them.
func (b *blocks) rewrite(ctx context.Context, estimate, data *mrcio.Volume, change func(), progress func(float64)) error {
	side, stride := b.side, b.stride
	sums, half := mrcio.NewVolume(estimate.NX, side, estimate.NZ), stride*estimate.NX
	for y := -stride; y < estimate.NY && ctx.Err() == nil; y += stride {
		for corners := b.cornersAt(estimate, y); len(corners) > 0 && ctx.Err() == nil; corners = corners[min(lanes, len(corners)):] {
			b.load(corners[:min(lanes, len(corners))], data, estimate)
			change()
			b.addTo(sums, corners[:min(lanes, len(corners))])
		}
		for z := range sums.NZ {
			layer := sums.Section(z)
			if y >= 0 {
				copy(estimate.Section(z)[y*estimate.NX:], layer[:half])
			}
			copy(layer, layer[half:])
			clear(layer[half:])
		}
		progress(min(1, float64(y+side)/float64(estimate.NY+stride)))
	}
	return ctx.Err()
}

// opposites gives the index of each frequency's opposite.
func (b *blocks) opposites() []int32 {
	n, opposites := b.side, make([]int32, b.points)
	for k := range opposites {
		opposites[k] = int32(((n-k/n/n)%n*n+(n-k/n%n)%n)*n + (n-k%n)%n)
	}
	return opposites
}

// frequencies gives a coefficient's kz, ky and kx, in cycles a voxel.
func (b *blocks) frequencies(k int) (kz, ky, kx float64) {
	n := b.side
	return fft.Frequency(k/n/n, n), fft.Frequency(k/n%n, n), fft.Frequency(k%n, n)
}
