// Package band lays 64 slices of a volume side by side. Tomography about the y
// axis treats every y alike, so with y innermost it needs only contiguous loads.
//
// A band of a volume [z][y][x] is [z][x] rows, whose lanes are consecutive y. A
// band of a stack is [view][u] rows.
package band

import (
	"context"
	"unsafe"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/pages"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// Height is how many y a band holds.
const Height = simd.RowLanes

// strip is how many x are turned at a time, to stay in the first-level cache.
const strip = 32

// New returns rows of zeros. A spare row lies beyond them, for the second weight
// of a [simd.Tap] on the last one.
func New(rows int) []simd.Row {
	memory := make([]simd.Row, rows+1)
	pages.PreferHuge(Flat(memory))
	return memory[:rows]
}

// WithSpare extends rows from [New] by their spare.
func WithSpare(rows []simd.Row) []simd.Row { return rows[:len(rows)+1] }

// Uniform returns a row with value in every lane.
func Uniform(value float32) *simd.Row {
	var row simd.Row
	for lane := range row {
		row[lane] = value
	}
	return &row
}

// Dot is the inner product in each lane. Short runs are summed in float32, and those in float64.
func Dot(x, y []simd.Row) (sum [Height]float64) {
	const run = 128
	for start := 0; start < len(x); start += run {
		for lane, value := range simd.DotRows(x[start:min(start+run, len(x))], y[start:]) {
			sum[lane] += float64(value)
		}
	}
	return sum
}

// Count is how many bands make a volume ny high.
func Count(ny int) int { return (ny + Height - 1) / Height }

// Each calls visit with the first y of each band of a volume ny high. It reports
// the share done to progress, which may be nil, and stops when ctx ends.
func Each(ctx context.Context, ny int, progress func(float64), visit func(y int)) error {
	for y := 0; y < ny && ctx.Err() == nil; y += Height {
		visit(y)
		if progress != nil {
			progress(min(1, float64(y+Height)/float64(ny)))
		}
	}
	return ctx.Err()
}

// Load fills dst with the band of volume that starts at y. Lanes past its end get 0.
func Load(pool *parallel.Pool, dst []simd.Row, volume *mrcio.Volume, y int) {
	pool.For(volume.NZ, func(_, z int) { LoadSection(dst[z*volume.NX:], volume, y, z) })
}

// Store is the reverse of [Load].
func Store(pool *parallel.Pool, volume *mrcio.Volume, y int, src []simd.Row) {
	pool.For(volume.NZ, func(_, z int) { StoreSection(volume, y, z, src[z*volume.NX:]) })
}

// LoadSection is [Load] for one z.
func LoadSection(dst []simd.Row, volume *mrcio.Volume, y, z int) {
	nx, height := volume.NX, min(Height, volume.NY-y)
	if height < Height {
		clear(dst[:nx])
	}
	for x := 0; x < nx; x += strip {
		simd.TransposeRows(Flat(dst[x:]), Height, volume.Section(z)[y*nx+x:], nx, height, min(strip, nx-x))
	}
}

// StoreSection is [Store] for one z.
func StoreSection(volume *mrcio.Volume, y, z int, src []simd.Row) {
	nx, height := volume.NX, min(Height, volume.NY-y)
	// Eight lines at a time: with a width of 2^n, more would evict each other.
	for x := 0; x < nx; x += 2 * strip {
		for lane := 0; lane < height; lane += 8 {
			simd.TransposeRows(volume.Section(z)[(y+lane)*nx+x:], nx, Flat(src[x:])[lane:], Height, min(2*strip, nx-x), min(8, height-lane))
		}
	}
}

// Flat gives the rows' memory as one run of values.
func Flat(rows []simd.Row) []float32 { return unsafe.Slice(&rows[0][0], len(rows)*Height) }
