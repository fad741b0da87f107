package tomo

import (
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

const widestCoarse = 512 // pixels

// coarseGeometry returns g with larger voxels, so that an XZ plane has at most about the given number. It picks
// the factor by which they grow so that the box's faces stay in place, in z as well as in x.
func coarseGeometry(g Geometry, voxels int) (coarse Geometry, factor float64) {
	least := max(math.Sqrt(float64(g.NX*g.NZ)/float64(voxels)), float64(g.Width)/widestCoarse)
	if least <= 1 {
		return g, 1
	}
	widest := max(2, int(float64(g.NX)/least))
	misfit := math.Inf(1)
	for nx := widest; nx >= max(2, widest*4/5); nx-- {
		size := float64(g.NX) / float64(nx)
		if off := math.Abs(math.Remainder(float64(g.NZ)/size, 1)); off < misfit-1e-6 {
			factor, misfit = size, off
		}
	}
	factor = max(factor, 1)
	shrink := func(size int) int { return int(float64(size)/factor + 1e-6) }
	g.NX, g.Width, g.NZ = shrink(g.NX), max(2, shrink(g.Width)), max(1, int(math.Round(float64(g.NZ)/factor)))
	g.ShiftX, g.ShiftZ = g.ShiftX/factor, g.ShiftZ/factor
	return g, factor
}

// coarseViews bins each view by a factor, about its centre. It keeps at most one band of lines, from all over
// the height, and removes their mean, which it returns too.
func coarseViews(pool *parallel.Pool, views *mrcio.Volume, width int, factor float64) (*mrcio.Volume, float64) {
	const runs = 4 // of neighbouring lines, in case the specimen covers only part of the field
	lines := min(int(math.Round(factor)), views.NY)
	available := views.NY / lines
	coarse := mrcio.NewVolume(width, min(available, imageops.BandHeight), views.NZ)
	means := make([]float64, len(coarse.Data))
	pool.For(coarse.NZ*coarse.NY, func(_, line int) {
		y := line % coarse.NY
		y += (available - coarse.NY) * (2*(y*runs/coarse.NY) + 1) / (2 * runs)
		for i := range lines {
			addBins(means[line*width:][:width], views.Section(line / coarse.NY)[(y*lines+i)*views.NX:][:views.NX], factor)
		}
	})
	level := 0.0
	for i := range means {
		means[i] /= factor * float64(lines)
		level += means[i] / float64(len(means))
	}
	for i, mean := range means {
		coarse.Data[i] = float32(mean - level)
	}
	return coarse, level
}

// addBins adds to each bin the pixels that it covers. The pixels at a bin's ends count in part.
func addBins(bins []float64, pixels []float32, factor float64) {
	for i := range bins {
		from := float64(len(pixels))/2 + (float64(i)-float64(len(bins))/2)*factor
		to := from + factor
		for u := max(0, int(from)); u < len(pixels) && float64(u) < to; u++ {
			bins[i] += float64(pixels[u]) * (min(to, float64(u+1)) - max(from, float64(u)))
		}
	}
}
