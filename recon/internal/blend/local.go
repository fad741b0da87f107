package blend

import (
	"context"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// localFilter passes what stands out in each block's own spectrum. A membrane or a filament puts all of its
// signal on a line or a plane there, which lifts even its finest detail above the noise.
type localFilter struct {
	*blocks
	opposite       []int32
	inverseUsual   []float32  // 1 over the blocks' mean power at each frequency
	power, scratch []simd.Row // in the first half of the lanes
	smoothing      [3][]simd.Tap
}

// newLocalFilter learns the usual spectrum from a sample of a WBP.
func newLocalFilter(ctx context.Context, pool *parallel.Pool, sample *mrcio.Volume) (*localFilter, error) {
	const mostBlocks = 16 * lanes
	b := newBlocks(pool, sample)
	side, stride, points := b.side, b.stride, b.points
	f := &localFilter{blocks: b, opposite: b.opposites(), inverseUsual: slices.Repeat([]float32{1}, points), power: band.New(points), scratch: band.New(points)}
	for axis, step := range []int{1, side, side * side} {
		for k := range points {
			at := k / step % side
			for _, to := range []int{at + side - 1, at, at + 1} {
				f.smoothing[axis] = append(f.smoothing[axis], simd.Tap{Index: int32(k + (to%side-at)*step), First: 1. / 3})
			}
		}
	}
	var all, corners []corner
	for y := 0; y < max(1, sample.NY-stride); y += stride {
		all = append(all, f.cornersAt(sample, y)...)
	}
	for i := range min(mostBlocks, len(all)) {
		corners = append(corners, all[i*len(all)/min(mostBlocks, len(all))])
	}
	usual := band.New(points)
	for batch := range slices.Chunk(corners, lanes) {
		f.load(batch, sample, nil)
		f.measurePower()
		simd.CombineRows(usual, band.Uniform(1), usual, band.Uniform(1), f.power)
	}
	for k := range points {
		usual[k][0] = sum(usual[k][:lanes]) / float32(len(corners))
	}
	// Beside the wedge's edge the power falls steeply. A floor keeps what leaks there from standing out.
	copy(f.power, usual)
	f.smoothPower()
	for k := range points {
		f.inverseUsual[k] = 1 / (usual[k][0] + 0.1*f.power[k][0] + 1e-20)
	}
	return f, ctx.Err()
}

func sum(values []float32) (total float32) {
	for _, value := range values {
		total += value
	}
	return total
}

// measurePower sets the power of the blocks' real parts, over the usual one.
func (f *localFilter) measurePower() {
	f.eachPair(func(k, opposite int, here, there *simd.Row) {
		power, factor := &f.power[k], f.inverseUsual[k]/4
		for lane := range lanes {
			re, im := here[lane]+there[lane], here[lanes+lane]-there[lanes+lane]
			power[lane] = factor * (re*re + im*im)
		}
		copy(f.power[opposite][:lanes], power[:lanes])
	})
}

// eachPair visits each frequency together with its opposite, once.
func (f *localFilter) eachPair(visit func(k, opposite int, here, there *simd.Row)) {
	f.pool.Ranges((f.side/2+1)*f.side*f.side, f.side*f.side/2, func(_, start, end int) {
		for k := start; k < end; k++ {
			if opposite := int(f.opposite[k]); opposite >= k {
				visit(k, opposite, &f.cubes.Rows[k], &f.cubes.Rows[opposite])
			}
		}
	})
}

// smoothPower averages over 3 x 3 x 3 frequencies.
func (f *localFilter) smoothPower() {
	for _, taps := range f.smoothing {
		f.pool.Ranges(f.points, f.side*f.side, func(_, start, end int) {
			simd.GatherRows(f.scratch[start:], 1, band.WithSpare(f.power), taps[3*start:3*end], 3)
		})
		f.power, f.scratch = f.scratch, f.power
	}
}

// gain says, for a frequency of a block, how much to take of the estimate, the filtered data and the data.
type gain struct{ estimate, local, data float32 }

// apply rewrites the estimate.
func (f *localFilter) apply(ctx context.Context, estimate, data *mrcio.Volume, gains []gain, progress func(float64)) error {
	return f.rewrite(ctx, estimate, data, func() {
		f.measurePower()
		f.smoothPower()
		// Each block has a noise level of its own: the mean of its ratios, most of which hold only noise.
		var levels [lanes]float32
		for k := 0; k < f.points; k += 7 {
			for lane := range levels {
				levels[lane] += f.power[k][lane]
			}
		}
		for lane, level := range levels {
			levels[lane] = float32(f.points/7) / (level + 1e-20)
		}
		f.eachPair(func(k, _ int, here, there *simd.Row) {
			gain, power := gains[k], &f.power[k]
			for lane := range lanes {
				excess := power[lane]*levels[lane] - 1
				excess *= (excess + math.Float32frombits(math.Float32bits(excess)&^(1<<31))) / 2 // its square, or 0 if it is negative
				ofData, ofEstimate := (gain.data+gain.local*excess/(excess+2))/2, gain.estimate/2
				a, b, c, d := here[lane], here[lanes+lane], there[lane], there[lanes+lane]
				re, im := ofData*(a+c)+ofEstimate*(b+d), ofData*(b-d)+ofEstimate*(c-a)
				here[lane], here[lanes+lane], there[lane], there[lanes+lane] = re, -im, re, im
			}
		})
	}, progress)
}
