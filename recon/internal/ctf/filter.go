package ctf

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Gain is a filter, as a function of χ and of the squared frequency in cycles a pixel.
type Gain func(phase, squared float64) float64

// Series is the contrast transfer of aligned views.
type Series struct {
	Optics Optics
	Views  []View
	Pixel  float64
}

// Filter applies a gain to each view in place, in strips that follow its slope.
func (s Series) Filter(ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume, gain Gain) error {
	filters := make([]*stripFilter, pool.Workers())
	pool.For(stack.NZ, func(worker, view int) {
		if ctx.Err() != nil {
			return
		}
		if filters[worker] == nil {
			filters[worker] = newStripFilter(s, stack, gain)
		}
		filters[worker].apply(stack.Section(view), s.Views[view])
	})
	return ctx.Err()
}

// margin is how many pixels away a point still shows: its finest fringes, and the halo of its coarsest.
// Small views hold little but their own mirror image that far away.
func (s Series) margin(side int) int {
	const halo, least, most = 200, 16, 96
	deepest := 0.0
	for _, view := range s.Views {
		deepest = max(deepest, view.Mean)
	}
	return int(min(max((s.Optics.Wavelength()*deepest/s.Pixel+halo)/s.Pixel, least), most, float64(max(least, side/3))))
}

// stripFilter filters square tiles, and keeps the middle of each. It serves one goroutine.
type stripFilter struct {
	Series
	gain          Gain
	width, height int
	margin, side  int
	planes        *fft.Planes
	original      []float32
	gains         []float32 // of one strip
}

func newStripFilter(s Series, like *mrcio.Volume, gain Gain) *stripFilter {
	margin := s.margin(max(like.NX, like.NY))
	side := fft.GoodSize(4 * margin)
	return &stripFilter{s, gain, like.NX, like.NY, margin, side, fft.NewPlanes(side, side), make([]float32, like.NX*like.NY), make([]float32, side*side)}
}

// piece is the middle of two tiles, one above the other. A real, even filter keeps them apart as one plane's two parts.
type piece struct{ x, y, width int }

func (f *stripFilter) apply(pixels []float32, view View) {
	const radiansAcross, leastWidth = 0.2, 16 // of a strip, at the Nyquist frequency
	copy(f.original, pixels)
	core := f.side - 2*f.margin
	radiansPerPixel := f.Optics.phases().perDefocus * math.Abs(view.Slope) / (4 * f.Pixel)
	width := int(min(max(radiansAcross/radiansPerPixel, leastWidth), float64(core)))
	var pieces []piece
	for x := 0; x < f.width; x += width {
		for y := 0; y < f.height; y += 2 * core {
			pieces = append(pieces, piece{x, y, min(width, f.width-x)})
		}
	}
	for start := 0; start < len(pieces); start += fft.PlaneLanes {
		batch := pieces[start:min(start+fft.PlaneLanes, len(pieces))]
		f.load(batch)
		f.planes.Transform()
		for lane, p := range batch {
			if p.y == 0 {
				f.setGains(view, float64(2*p.x+p.width-f.width)/2)
			}
			for i, gain := range f.gains {
				f.planes.Rows[i][lane] *= gain
				f.planes.Rows[i][lane+fft.PlaneLanes] *= gain
			}
		}
		f.planes.Transform()
		f.store(pixels, batch)
	}
}

// setGains is for a strip at u pixels from the view's centre.
func (f *stripFilter) setGains(view View, u float64) {
	view.Mean += view.Slope * u * f.Pixel
	n, phase := f.side, f.Optics.Phase(view.Defocus)
	for y := range n/2 + 1 {
		for x := range n {
			kx, ky := fft.Frequency(x, n), fft.Frequency(y, n)
			gain := float32(f.gain(phase(kx/f.Pixel, ky/f.Pixel), kx*kx+ky*ky) / float64(n*n))
			f.gains[y*n+x], f.gains[(n-y)%n*n+(n-x)%n] = gain, gain
		}
	}
}

func (f *stripFilter) load(batch []piece) {
	core, columns := f.side-2*f.margin, make([]int, len(batch)*f.side)
	for i := range columns {
		p := batch[i/f.side]
		columns[i] = mirror(p.x-(f.side-p.width)/2+i%f.side, f.width)
	}
	for y := range f.side {
		rows := f.planes.Rows[y*f.side:][:f.side]
		clear(rows)
		for lane, p := range batch {
			lower, upper := f.original[mirror(p.y-f.margin+y, f.height)*f.width:], f.original[mirror(p.y+core-f.margin+y, f.height)*f.width:]
			for x, column := range columns[lane*f.side:][:f.side] {
				rows[x][lane], rows[x][lane+fft.PlaneLanes] = lower[column], upper[column]
			}
		}
	}
}

// store reads the planes backwards, since two forward transforms have mirrored them.
func (f *stripFilter) store(pixels []float32, batch []piece) {
	core := f.side - 2*f.margin
	for y := range 2 * core {
		rows := f.planes.Rows[(f.side-f.margin-y%core)*f.side:][:f.side]
		for lane, p := range batch {
			if p.y+y >= f.height {
				continue
			}
			line, last, part := pixels[(p.y+y)*f.width+p.x:][:p.width], f.side-(f.side-p.width)/2, lane+y/core*fft.PlaneLanes
			for x := range line {
				line[x] = rows[last-x][part]
			}
		}
	}
}

// mirror reflects an index at both ends of a line of n.
func mirror(i, n int) int {
	i = (i%(2*n) + 2*n) % (2 * n)
	return min(i, 2*n-1-i)
}
