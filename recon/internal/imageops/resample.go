package imageops

import (
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// halving holds the weights of the eight fine voxels about a coarse one. It is a Catmull-Rom spline, stretched to twice its width.
var halving = [8]float32{-3. / 256, -9. / 256, 29. / 256, 111. / 256, 111. / 256, 29. / 256, -9. / 256, -3. / 256}

// Halved returns a volume at half of its resolution. An odd side is rounded up.
func Halved(pool *parallel.Pool, volume *mrcio.Volume) *mrcio.Volume {
	for axis := range 3 {
		volume = halvedAlong(pool, volume, axis, halving[:])
	}
	return volume
}

// halvedAlong halves one axis. The weights of sample i start at the old sample 2i - 3.
func halvedAlong(pool *parallel.Pool, volume *mrcio.Volume, axis int, weights []float32) *mrcio.Volume {
	source := func(i, tap int) (int, float32) { return 2*i - 3 + tap, weights[tap] }
	return resampled(pool, volume, axis, (BoxOf(volume).Size[axis]+1)/2, source, len(weights))
}

// halvingOnSample holds the same spline's weights for a coarse sample that coincides with a fine one.
var halvingOnSample = [7]float32{-1. / 32, 0, 9. / 32, 16. / 32, 9. / 32, 0, -1. / 32}

// HalvedViews returns a stack whose views have half of their resolution. Along y it samples as [Halved] does.
// Along x each line keeps its centre, even if its length is odd.
func HalvedViews(pool *parallel.Pool, stack *mrcio.Volume) *mrcio.Volume {
	alongX := halving[:]
	if stack.NX%2 == 1 {
		alongX = halvingOnSample[:]
	}
	return halvedAlong(pool, halvedAlong(pool, stack, 1, halving[:]), 2, alongX)
}

// Doubled interpolates a result of [Halved] back to its original size.
func Doubled(pool *parallel.Pool, volume *mrcio.Volume, size [3]int) *mrcio.Volume {
	for axis := 2; axis >= 0; axis-- {
		volume = resampled(pool, volume, axis, size[axis], func(i, tap int) (int, float32) {
			j := (i+3)/2 - tap
			return j, 2 * halving[i+3-2*j]
		}, len(halving)/2)
	}
	return volume
}

// tapSource returns the index and the weight of one of the old samples that make up new sample i.
type tapSource func(i, tap int) (index int, weight float32)

// resampled returns a volume with one axis resampled to a new length.
// Each new sample is a weighted sum of taps old ones, which are mirrored at the ends.
func resampled(pool *parallel.Pool, volume *mrcio.Volume, axis, length int, source tapSource, taps int) *mrcio.Volume {
	box := BoxOf(volume)
	stride := 1
	for _, side := range box.Size[axis+1:] {
		stride *= side
	}
	old := box.Size[axis]
	indices := make([]int, length*taps)
	weights := make([]float32, length*taps)
	for k := range indices {
		j, weight := source(k/taps, k%taps)
		indices[k] = max(0, min(max(j, -1-j), 2*old-1-j, old-1))
		weights[k] = weight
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
