package ctf

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// gainFunc returns a filter's gain from χ and the squared frequency, which is in cycles a pixel.
type gainFunc func(phase, squared float64) float64

// filter applies a gain to each view in place, in strips that follow the slope of its defocus.
func (c *Correction) filter(ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume, views []int, gain gainFunc) error {
	if c == nil {
		return nil
	}
	held := *c
	if views != nil {
		held.Views = make([]View, len(views))
		for i, view := range views {
			held.Views[i] = c.Views[view]
		}
	}
	filters := make([]*stripFilter, pool.Workers())
	pool.For(stack.NZ, func(worker, view int) {
		if ctx.Err() != nil {
			return
		}
		if filters[worker] == nil {
			filters[worker] = newStripFilter(&held, stack, gain)
		}
		filters[worker].apply(stack.Section(view), held.Views[view])
	})
	return ctx.Err()
}

// margin returns how many pixels the CTF spreads a point: its finest fringes, and the halo of its coarsest frequencies. It
// is limited for views with a short side, which hold little but their own mirror image so far away.
func (c *Correction) margin(side int) int {
	const halo, least, most = 200, 16, 96
	deepest := 0.0
	for _, view := range c.Views {
		deepest = max(deepest, view.Mean)
	}
	return int(min(max((c.Optics.Wavelength()*deepest/c.Pixel+halo)/c.Pixel, least), most, float64(max(least, side/3))))
}

// stripFilter filters square tiles, and keeps the middle of each. It serves one goroutine.
type stripFilter struct {
	*Correction
	gain          gainFunc
	width, height int
	margin, side  int
	planes        *fft.Planes
	original      []float32
	gains         []float32 // of one strip
}

func newStripFilter(c *Correction, like *mrcio.Volume, gain gainFunc) *stripFilter {
	margin := c.margin(max(like.NX, like.NY))
	side := fft.GoodSize(4 * margin)
	return &stripFilter{
		Correction: c, gain: gain, width: like.NX, height: like.NY, margin: margin, side: side,
		planes: fft.NewPlanes(side, side), original: make([]float32, like.NX*like.NY), gains: make([]float32, side*side),
	}
}

// piece is the middle of two tiles, one above the other. They are transformed together as the real and the
// imaginary part of one plane, which a real, even filter doesn't mix.
type piece struct{ x, y, width int }

func (f *stripFilter) apply(pixels []float32, view View) {
	const radiansAcross = 0.2 // by which χ may change across a strip, at the Nyquist frequency
	const leastWidth = 16     // pixels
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

// setGains computes the gains for a strip that lies u pixels from the view's centre.
func (f *stripFilter) setGains(view View, u float64) {
	view.Mean += view.Slope * u * f.Pixel
	n := f.side
	phase := f.Optics.Phase(view.Defocus)
	for y := range n/2 + 1 {
		for x := range n {
			kx, ky := fft.Frequency(x, n), fft.Frequency(y, n)
			gain := float32(f.gain(phase(kx/f.Pixel, ky/f.Pixel), kx*kx+ky*ky) / float64(n*n))
			f.gains[y*n+x], f.gains[(n-y)%n*n+(n-x)%n] = gain, gain
		}
	}
}

func (f *stripFilter) load(batch []piece) {
	core := f.side - 2*f.margin
	columns := make([]int, len(batch)*f.side)
	for i := range columns {
		p := batch[i/f.side]
		columns[i] = mirror(p.x-(f.side-p.width)/2+i%f.side, f.width)
	}
	for y := range f.side {
		rows := f.planes.Rows[y*f.side:][:f.side]
		clear(rows)
		for lane, p := range batch {
			lower := f.original[mirror(p.y-f.margin+y, f.height)*f.width:]
			upper := f.original[mirror(p.y+core-f.margin+y, f.height)*f.width:]
			for x, column := range columns[lane*f.side:][:f.side] {
				rows[x][lane], rows[x][lane+fft.PlaneLanes] = lower[column], upper[column]
			}
		}
	}
}

// store writes the filtered pieces to the view. It reads the planes backwards, since two forward transforms have mirrored them.
func (f *stripFilter) store(pixels []float32, batch []piece) {
	core := f.side - 2*f.margin
	for y := range 2 * core {
		rows := f.planes.Rows[(f.side-f.margin-y%core)*f.side:][:f.side]
		for lane, p := range batch {
			if p.y+y >= f.height {
				continue
			}
			line := pixels[(p.y+y)*f.width+p.x:][:p.width]
			last := f.side - (f.side-p.width)/2
			part := lane + y/core*fft.PlaneLanes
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
