package imageops

import (
	"context"
	"unsafe"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/machine"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// BandHeight is the number of lines of y in a band.
const BandHeight = simd.RowLanes

// strip is how many x are transposed at a time, so that they stay in the first-level cache.
const strip = 32

// NewBand returns rows of zeros. A spare row lies beyond them, which the second weight of a [simd.Tap] on the last row reads.
func NewBand(rows int) []simd.Row {
	memory := make([]simd.Row, rows+1)
	machine.PreferHugePages(FlatBand(memory))
	return memory[:rows]
}

// NewBandWithSpare returns rows from [NewBand], extended by their spare row.
func NewBandWithSpare(rows []simd.Row) []simd.Row { return rows[:len(rows)+1] }

// UniformBand returns a row with value in every lane.
func UniformBand(value float32) *simd.Row {
	var row simd.Row
	for lane := range row {
		row[lane] = value
	}
	return &row
}

// BandDot returns the inner product in each lane. Short runs are summed in float32, and their sums in float64.
func BandDot(x, y []simd.Row) (sum [BandHeight]float64) {
	const run = 128
	for start := 0; start < len(x); start += run {
		for lane, value := range simd.DotRows(x[start:min(start+run, len(x))], y[start:]) {
			sum[lane] += float64(value)
		}
	}
	return sum
}

// BandCount returns how many bands cover a volume that is ny high.
func BandCount(ny int) int { return (ny + BandHeight - 1) / BandHeight }

// EachBand calls visit with the first y of each band of a volume ny high.
// It reports the share done to progress, and stops when ctx ends.
func EachBand(ctx context.Context, ny int, progress parallel.Progress, visit func(y int)) error {
	for y := 0; y < ny && ctx.Err() == nil; y += BandHeight {
		visit(y)
		progress.Report(min(1, float64(y+BandHeight)/float64(ny)))
	}
	return ctx.Err()
}

// LoadBand fills dst with the band of a volume that starts at y. Lanes past the volume's end are set to 0.
func LoadBand(pool *parallel.Pool, dst []simd.Row, volume *mrcio.Volume, y int) {
	pool.For(volume.NZ, func(_, z int) { LoadBandSection(dst[z*volume.NX:], volume, y, z) })
}

// StoreBand is the reverse of [LoadBand].
func StoreBand(pool *parallel.Pool, volume *mrcio.Volume, y int, src []simd.Row) {
	pool.For(volume.NZ, func(_, z int) { StoreBandSection(volume, y, z, src[z*volume.NX:]) })
}

// LoadBandSection is [LoadBand] for one z.
func LoadBandSection(dst []simd.Row, volume *mrcio.Volume, y, z int) {
	nx := volume.NX
	height := min(BandHeight, volume.NY-y)
	if height < BandHeight {
		clear(dst[:nx])
	}
	for x := 0; x < nx; x += strip {
		simd.TransposeRows(FlatBand(dst[x:]), BandHeight, volume.Section(z)[y*nx+x:], nx, height, min(strip, nx-x))
	}
}

// StoreBandSection is [StoreBand] for one z.
func StoreBandSection(volume *mrcio.Volume, y, z int, src []simd.Row) {
	nx := volume.NX
	height := min(BandHeight, volume.NY-y)
	// Only eight lines are written at a time. If the width is a power of two, more would evict each other from the cache.
	for x := 0; x < nx; x += 2 * strip {
		for lane := 0; lane < height; lane += 8 {
			lines := volume.Section(z)[(y+lane)*nx+x:]
			simd.TransposeRows(lines, nx, FlatBand(src[x:])[lane:], BandHeight, min(2*strip, nx-x), min(8, height-lane))
		}
	}
}

// FlatBand returns the rows' memory as one slice of values.
func FlatBand(rows []simd.Row) []float32 { return unsafe.Slice(&rows[0][0], len(rows)*BandHeight) }
