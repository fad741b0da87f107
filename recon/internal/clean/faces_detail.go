package clean

import (
	"context"
	"math"
	"math/cmplx"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// These limit the views on which a box is tested. They give the test about the same cost and sensitivity at any size.
const (
	testedSide      = 72 // bins along the side of a square view
	widestTested    = 96 // bins
	narrowestTested = 24 // bins
	fewestTested    = 8  // views
	mostTested      = 64 // views
	steepestTested  = 72 // degrees
)

// These bound the frequencies along x that are tested.
const (
	lowestCycles     = 3    // across the field; below that lies shading
	highestFrequency = 0.42 // cycles a bin
)

// slabDetail is the binned detail of the views on which a box is tested.
type slabDetail struct {
	pool      *parallel.Pool
	factor    float64
	stack     *mrcio.Volume
	angles    []float64 // radians
	xAxisTilt float64   // radians
}

// newSlabDetail returns nil for views that are too few or too small.
func newSlabDetail(pool *parallel.Pool, views LevelledViews) *slabDetail {
	const shadingSigma = 2 // bins
	stack := views.Stack
	tested := views.tested()
	if len(tested) < fewestTested || stack.NX < narrowestTested {
		return nil
	}
	factor := int(math.Round(math.Sqrt(float64(stack.NX*stack.NY)) / testedSide))
	factor = min(max(factor, binCount(stack.NX, widestTested)), stack.NX/narrowestTested)
	weights := newBins(pool, stack, factor).recorded()
	FindOcclusions(pool, stack, views.Angles).mask(weights, factor)
	d := &slabDetail{
		pool: pool, factor: float64(factor), stack: mrcio.NewVolume(weights.NX, weights.NY, len(tested)),
		angles: make([]float64, len(tested)), xAxisTilt: views.XAxisTilt * math.Pi / 180,
	}
	pool.For(len(tested), func(_, i int) {
		d.angles[i] = views.Angles[tested[i]] * math.Pi / 180
		levels := tentBinned(imageops.ViewOf(stack, tested[i]), factor)
		visible := eroded(imageops.ViewOf(weights, tested[i])) // The bins at a border's edge are partly filled.
		for bin, shade := range smoothed(levels, visible, shadingSigma).Pixels {
			d.stack.Section(i)[bin] = visible.Pixels[bin] * (levels.Pixels[bin] - shade)
		}
	})
	normalise(d.stack)
	return d
}

// normalise scales a volume to a deviation of 1, unless it is blank.
func normalise(volume *mrcio.Volume) {
	imageops.Rescale(volume, 1/max(volume.Stats().Deviation, 1/math.MaxFloat32), 0)
}

// tested lists the views to test a box on, in order of angle.
func (v LevelledViews) tested() (tested []int) {
	usable := slices.DeleteFunc(tomo.ByAngle(v.Angles), func(view int) bool {
		return slices.Contains(v.Excluded, view) || math.Abs(v.Angles[view]) > steepestTested
	})
	for i := 0; i < len(usable); i += binCount(len(usable), mostTested) {
		tested = append(tested, usable[i])
	}
	return tested
}

// tentBinned bins a view as [newBins] does, but weighs the pixels along x by a tent that is two bins wide.
// Plain bins let fine detail alias, and that seems to move with tilt as if it lay at another depth.
func tentBinned(view imageops.Image, factor int) imageops.Image {
	nx, ny := binCount(view.Width, factor), binCount(view.Height, factor)
	left, top := overhang(view.Width, factor), overhang(view.Height, factor)
	binned := imageops.NewImage(nx, ny)
	line := make([]float32, view.Width)
	for y := range ny {
		first, last := max(0, y*factor-top), min(view.Height, (y+1)*factor-top)
		clear(line)
		for row := first; row < last; row++ {
			imageops.AddScaled(line, 1/float32(last-first), view.Row(row))
		}
		for x := range nx {
			centre := float64(x*factor-left) + float64(factor-1)/2
			var sum, total float64
			for at := max(0, int(centre)-factor+1); at <= min(view.Width-1, int(centre)+factor); at++ {
				weight := max(0, float64(factor)-math.Abs(float64(at)-centre))
				sum += weight * float64(line[at])
				total += weight
			}
			binned.Pixels[y*nx+x] = float32(sum / total)
		}
	}
	return binned
}

// fieldWindow returns a weight that fades the field towards its sides. The place is measured from the centre, as a share of the width.
func fieldWindow(place float64) float64 {
	const fade = 0.2
	t := min(max((0.5-math.Abs(place))/fade, 0), 1)
	return t * t * (3 - 2*t)
}

// frequency returns the frequency of a column of the spectra, in cycles a bin along the specimen's x.
func (d *slabDetail) frequency(column int) float64 {
	return float64(lowestCycles+column) / float64(d.stack.NX)
}

// spectra transforms each view as it lies on a plane of the box, at a height in bins above the tilt axis.
// Detail in that plane is then the same in all views, and detail z above it has its phase turned by 2π kx z tan θ.
// The result is [view][ky][kx], with the real and the imaginary part side by side, and has a deviation of 1.
func (d *slabDetail) spectra(ctx context.Context, height float64) (*mrcio.Volume, error) {
	width, lines := d.stack.NX, d.stack.NY
	columns := int(highestFrequency*float64(width)) - lowestCycles
	spectra := mrcio.NewVolume(2*columns, lines, d.stack.NZ)
	d.pool.For(d.stack.NZ, func(_, view int) {
		sin, cos := math.Sincos(d.angles[view])
		wave := func(column int, u float64) complex64 {
			return complex64(cmplx.Rect(1, -2*math.Pi*d.frequency(column)*u/cos))
		}
		waves := make([]float32, 0, 2*columns*width)
		sums := make([]float32, 2*columns)
		for x := range width {
			for column := range columns {
				value := wave(column, float64(x)-float64(width-1)/2)
				waves = append(waves, real(value), imag(value))
			}
		}
		for y := range lines {
			centre := (height + (float64(y)-float64(lines-1)/2)*math.Tan(d.xAxisTilt)) * sin
			clear(sums)
			for x, value := range d.stack.Section(view)[y*width:][:width] {
				if weight := fieldWindow((float64(x) - float64(width-1)/2 - centre) / cos / float64(width)); weight > 0 {
					imageops.AddScaled(sums, value*float32(weight/math.Sqrt(cos)), waves[2*columns*x:][:2*columns])
				}
			}
			line := spectra.Section(view)[2*columns*y:]
			for column := range columns {
				value := complex(sums[2*column], sums[2*column+1]) * wave(column, -centre)
				line[2*column], line[2*column+1] = real(value), imag(value)
			}
		}
	})
	normalise(spectra)
	return spectra, fft.CosineAlongY(ctx, d.pool, spectra, false)
}
