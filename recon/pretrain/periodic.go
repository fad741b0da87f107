package pretrain

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// periodicSlab is a series of a slab that repeats along x. One period then has the streaks of a slab of any
// width, at a small part of the cost.
// Its views are stretched by 1 / cos θ, which makes each a sum of layers that are moved by z tan θ.
// The slab is at most one band high, and its width comes from [fft.GoodSize].
type periodicSlab struct {
	pool    *parallel.Pool
	size    [3]int
	angles  []float64 // radians, rising
	views   *mrcio.Volume
	forward []simd.Tap // [view][x][z]
	back    []simd.Tap // [z][x][view]
}

// newPeriodicSlab returns a slab with no views yet.
func newPeriodicSlab(pool *parallel.Pool, size [3]int, angles []float64) *periodicSlab {
	nz := size[0]
	nx := size[2]
	count := len(angles)
	s := &periodicSlab{pool: pool, size: size, angles: angles, forward: make([]simd.Tap, count*nx*nz), back: make([]simd.Tap, nz*nx*count)}
	// A line in a band has its first row again at its end.
	tap := func(line, x int, shift float64) simd.Tap {
		whole := math.Floor(shift)
		share := float32(shift - whole)
		return simd.Tap{Index: int32(line*(nx+1) + ((x+int(whole))%nx+nx)%nx), First: 1 - share, Second: share}
	}
	pool.For(count, func(_, view int) {
		slope := math.Tan(angles[view])
		for z := range nz {
			shift := (float64(z) - float64(nz-1)/2) * slope
			for x := range nx {
				s.forward[(view*nx+x)*nz+z] = tap(z, x, -shift)
				s.back[(z*nx+x)*count+view] = tap(view, x, shift)
			}
		}
	})
	return s
}

// gather sums the sections of a volume or a stack into the given number of new sections.
func (s *periodicSlab) gather(src *mrcio.Volume, taps []simd.Tap, sections int) *mrcio.Volume {
	nx := src.NX
	lines := imageops.NewBand(src.NZ * (nx + 1))
	dst := mrcio.NewVolume(nx, src.NY, sections)
	for z := range src.NZ {
		imageops.LoadBandSection(lines[z*(nx+1):], src, 0, z)
		lines[z*(nx+1)+nx] = lines[z*(nx+1)]
	}
	rows := imageops.NewBand(s.pool.Workers() * nx)
	s.pool.For(sections, func(worker, section int) {
		simd.GatherRows(rows[worker*nx:], 1, lines, taps[section*nx*src.NZ:][:nx*src.NZ], src.NZ)
		imageops.StoreBandSection(dst, 0, section, rows[worker*nx:])
	})
	return dst
}

// filter multiplies each view's spectrum along x by a gain, in place. Frequencies past those of the view's own pixels are cut.
func (s *periodicSlab) filter(views *mrcio.Volume, gain func(view int, kx, ku float64) float64) {
	s.pool.For(views.NZ, func(_, view int) {
		gains := make([]float64, views.NX)
		taps := make([]simd.Tap, views.NX)
		line := imageops.NewBand(views.NX)
		for k := range gains {
			taps[k] = simd.Tap{Index: int32(k), First: 1}
			kx := math.Abs(fft.Frequency(k, views.NX))
			if ku := kx / math.Cos(s.angles[view]); ku <= 0.5 {
				gains[k] = gain(view, kx, ku)
			}
		}
		imageops.LoadBandSection(line, views, 0, view)
		imageops.StoreBandSection(views, 0, view, fft.NewFilter(gains).Apply(imageops.NewBandWithSpare(line), taps))
	})
}

// interpolation returns the gain of linear interpolation.
func interpolation(frequency float64) float64 {
	if frequency == 0 {
		return 1
	}
	return math.Pow(math.Sin(math.Pi*frequency)/(math.Pi*frequency), 2)
}

// record sets the views to the exact sums of a volume, without the blur of the projector.
func (s *periodicSlab) record(volume *mrcio.Volume) {
	s.views = s.gather(volume, s.forward, len(s.angles))
	s.filter(s.views, func(_ int, kx, _ float64) float64 { return 1 / interpolation(kx) })
}

// backProject returns the WBP of some views, which it overwrites.
func (s *periodicSlab) backProject(views *mrcio.Volume, window tomo.Filter) *mrcio.Volume {
	last := len(s.angles) - 1
	s.filter(views, func(view int, kx, ku float64) float64 {
		before, after := max(view-1, 0), min(view+1, last)
		share := (s.angles[after] - s.angles[before]) / float64(after-before) / math.Pow(math.Cos(s.angles[view]), 2)
		// At the lowest frequencies all views measure the same sum.
		ramp := max(kx*share, 1/float64(s.size[0]*len(s.angles)))
		return ramp * window(ku) * interpolation(ku) / interpolation(kx)
	})
	return s.gather(views, s.back, s.size[0])
}

func (s *periodicSlab) Residual(ctx context.Context, estimate *mrcio.Volume) (*mrcio.Volume, error) {
	residual := imageops.Copy(s.views)
	if estimate != nil {
		imageops.AddScaled(residual.Data, -1, s.gather(estimate, s.forward, len(s.angles)).Data)
	}
	return s.backProject(residual, s.window()), ctx.Err()
}

func (s *periodicSlab) Size() [3]int { return s.size }

func (s *periodicSlab) Rescale(factor float64) { imageops.Rescale(s.views, factor, 0) }

// Halved returns the slab at half of its resolution. The thickness must be even.
func (s *periodicSlab) Halved() ddw.Binned {
	const overlap = 4 // pixels, so that the filter wraps round
	wide := mrcio.NewVolume(s.views.NX+2*overlap, s.views.NY, s.views.NZ)
	for i := range wide.Data {
		wide.Data[i] = s.views.Data[i/wide.NX*s.views.NX+(i%wide.NX-overlap+s.views.NX)%s.views.NX] / 2
	}
	halved := newPeriodicSlab(s.pool, imageops.Box{Size: s.size}.Halved().Size, s.angles)
	inner := imageops.Box{Min: [3]int{0, 0, overlap / 2}, Size: [3]int{wide.NZ, halved.size[1], halved.size[2]}}
	halved.views = imageops.Crop(imageops.HalvedViews(s.pool, wide), inner)
	return halved
}

func (s *periodicSlab) window() tomo.Filter {
	return ddw.ShownWindow(s.size[0], (s.angles[len(s.angles)-1]-s.angles[0])/float64(len(s.angles)-1))
}
