package imageops

import (
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// halving weighs the eight fine voxels about a coarse one. It is a Catmull-Rom spline, twice as wide.
var halving = [8]float32{-3. / 256, -9. / 256, 29. / 256, 111. / 256, 111. / 256, 29. / 256, -9. / 256, -3. / 256}

// Halved returns a volume at half of its resolution. An odd side is rounded up.
func Halved(pool *parallel.Pool, volume *mrcio.Volume) *mrcio.Volume {
	for axis, length := range BoxOf(volume).Size {
		volume = resampled(pool, volume, axis, (length+1)/2, func(i, tap int) (int, float32) { return 2*i - 3 + tap, halving[tap] }, len(halving))
	}
	return volume
}

// halvingInPlace is the same spline for a coarse sample that lies on a fine one.
var halvingInPlace = [7]float32{-1. / 32, 0, 9. / 32, 16. / 32, 9. / 32, 0, -1. / 32}

// HalvedViews returns a stack whose views have half of their resolution. Its lines are those of a [Halved] volume,
// and each line keeps its centre, even if its length is odd.
func HalvedViews(pool *parallel.Pool, stack *mrcio.Volume) *mrcio.Volume {
	alongX := halving[:]
	if stack.NX%2 == 1 {
		alongX = halvingInPlace[:]
	}
	stack = resampled(pool, stack, 1, (stack.NY+1)/2, func(i, tap int) (int, float32) { return 2*i - 3 + tap, halving[tap] }, len(halving))
	return resampled(pool, stack, 2, (stack.NX+1)/2, func(i, tap int) (int, float32) { return 2*i - 3 + tap, alongX[tap] }, len(alongX))
}

// Doubled interpolates a volume that [Halved] made, to the size that it had.
func Doubled(pool *parallel.Pool, volume *mrcio.Volume, size [3]int) *mrcio.Volume {
	for axis := 2; axis >= 0; axis-- {
		volume = resampled(pool, volume, axis, size[axis], func(i, tap int) (int, float32) {
			j := (i+3)/2 - tap
			return j, 2 * halving[i+3-2*j]
		}, len(halving)/2)
	}
	return volume
}

// resampled gives an axis a new length. Each new sample sums so many taps of the old, whose ends are mirrors.
func resampled(pool *parallel.Pool, volume *mrcio.Volume, axis, length int, source func(i, tap int) (int, float32), taps int) *mrcio.Volume {
	box, stride := BoxOf(volume), 1
	for _, side := range box.Size[axis+1:] {
		stride *= side
	}
	old, indices, weights := box.Size[axis], make([]int, length*taps), make([]float32, length*taps)
	for k := range indices {
		j, weight := source(k/taps, k%taps)
		indices[k], weights[k] = max(0, min(max(j, -1-j), 2*old-1-j, old-1)), weight
	}
	box.Size[axis] = length
	out := box.NewVolume()
	if stride == 1 {
		pool.For(len(out.Data)/length, func(_, line int) {
			from, to := volume.Data[line*old:][:old], out.Data[line*length:][:length]
			for i := range to {
				for k := i * taps; k < (i+1)*taps; k++ {
					to[i] += weights[k] * from[indices[k]]
				}
			}
		})
		return out
	}
	pool.For(len(out.Data)/stride, func(_, row int) {
		for k := row % length * taps; k < (row%length+1)*taps; k++ {
			AddScaled(out.Data[row*stride:][:stride], weights[k], volume.Data[(row/length*old+indices[k])*stride:][:stride])
		}
	})
	return out
}
