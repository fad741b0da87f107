package clean

import (
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// binCount returns how many bins cover n samples. The bins have the samples' centre, so the outer two may overhang.
func binCount(n, factor int) int { return (n + factor - 1) / factor }

// overhang returns how many samples the first bin lacks.
func overhang(n, factor int) int { return (binCount(n, factor)*factor - n) / 2 }

// bins is a stack that is binned in square blocks of pixels.
type bins struct {
	factor int
	mean   *mrcio.Volume
	// roughness is the mean squared step between neighbouring pixels, which is mostly noise.
	roughness *mrcio.Volume
}

func newBins(pool *parallel.Pool, stack *mrcio.Volume, factor int) bins {
	nx, ny := binCount(stack.NX, factor), binCount(stack.NY, factor)
	b := bins{factor, mrcio.NewVolume(nx, ny, stack.NZ), mrcio.NewVolume(nx, ny, stack.NZ)}
	left, top := overhang(stack.NX, factor), overhang(stack.NY, factor)
	pool.For(stack.NZ*ny, func(_, line int) {
		first, last := max(0, line%ny*factor-top), min(stack.NY, (line%ny+1)*factor-top)
		image := stack.Section(line / ny)
		for x := range nx {
			start, end := max(0, x*factor-left), min(stack.NX, (x+1)*factor-left)
			var sum, squares float32
			for y := first; y < last; y++ {
				previous := image[y*stack.NX+max(0, start-1)]
				for _, value := range image[y*stack.NX+start : y*stack.NX+end] {
					sum += value
					squares += (value - previous) * (value - previous)
					previous = value
				}
			}
			count := float32((last - first) * (end - start))
			b.mean.Data[line*nx+x], b.roughness.Data[line*nx+x] = sum/count, squares/count
		}
	})
	return b
}

// recorded returns a weight for each bin: 0 if an alignment filled it with a constant, and otherwise 1.
func (b bins) recorded() *mrcio.Volume {
	const leastRoughness = 0.02 // of the view's median
	weights := mrcio.NewVolume(b.mean.NX, b.mean.NY, b.mean.NZ)
	for view := range weights.NZ {
		roughness := b.roughness.Section(view)
		least := leastRoughness * quantile(roughness, 0.5)
		for i, value := range roughness {
			if value >= least {
				weights.Section(view)[i] = 1
			}
		}
	}
	return weights
}

// binnedGeometry returns g in bins, as a slab.
func binnedGeometry(g tomo.Geometry, factor int) tomo.Geometry {
	g.NX, g.NZ, g.Width = binCount(g.NX, factor), binCount(g.NZ, factor), binCount(g.Width, factor)
	g.ShiftX /= float64(factor)
	g.ShiftZ /= float64(factor)
	g.Rays = tomo.Slab
	return g
}

// cubicTap interpolates one sample from four bins, with Catmull-Rom weights.
type cubicTap struct {
	bins    [4]int
	weights [4]float32
}

// cubicTaps returns the taps for count samples from first on, out of n samples that have the same centre as the bins.
func cubicTaps(first, count, n, bins, factor int) []cubicTap {
	taps := make([]cubicTap, count)
	for i := range taps {
		at := (float64(first+i)-float64(n-1)/2)/float64(factor) + float64(bins-1)/2
		taps[i].weights = imageops.CubicWeights(float32(at - math.Floor(at)))
		for j := range 4 {
			taps[i].bins[j] = min(max(int(math.Floor(at))-1+j, 0), bins-1)
		}
	}
	return taps
}

// blend interpolates dst between runs of src that have its length.
func (t cubicTap) blend(dst, src []float32) {
	n := len(dst)
	a, b, c, d := src[t.bins[0]*n:][:n], src[t.bins[1]*n:][:n], src[t.bins[2]*n:][:n], src[t.bins[3]*n:][:n]
	for i := range dst {
		dst[i] = t.weights[0]*a[i] + t.weights[1]*b[i] + t.weights[2]*c[i] + t.weights[3]*d[i]
	}
}

// addEnlarged adds a binned image of the given width, times a gain, to one of full size.
func addEnlarged(dst []float32, gain float32, src []float32, width int, alongY, alongX []cubicTap) {
	line := make([]float32, width)
	for y, down := range alongY {
		down.blend(line, src)
		row := dst[y*len(alongX):][:len(alongX)]
		for x := range row {
			t := &alongX[x]
			row[x] += gain * (t.weights[0]*line[t.bins[0]] + t.weights[1]*line[t.bins[1]] +
				t.weights[2]*line[t.bins[2]] + t.weights[3]*line[t.bins[3]])
		}
	}
}

// addEnlargedView is addEnlarged for one view of a binned stack, and an image of the full stack's size.
func addEnlargedView(dst []float32, gain float32, binned *mrcio.Volume, view int, full *mrcio.Volume, factor int) {
	addEnlarged(dst, gain, binned.Section(view), binned.NX,
		cubicTaps(0, full.NY, full.NY, binned.NY, factor), cubicTaps(0, full.NX, full.NX, binned.NX, factor))
}
