package ddw

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/fft"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/leastsquares"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/projection"
	"github.com/unwedge/unwedge/recon/internal/wbp"
)

// Observation is what some of the data say of a volume.
type Observation interface {
	// residual returns, in a new volume, the Hamming-filtered WBP of what an
	// estimate leaves of the data. A nil estimate is zeros.
	residual(ctx context.Context, estimate *mrcio.Volume) (*mrcio.Volume, error)
	// filled returns the data where they were measured, and the estimate elsewhere.
	filled(ctx context.Context, estimate *mrcio.Volume) (*mrcio.Volume, error)
	// plain returns the data as they are. Cutting their wedge a second time would cost coarse detail.
	plain(ctx context.Context) (*mrcio.Volume, error)
}

// operator projects and back-projects volumes of one geometry.
type operator struct {
	corrector     *leastsquares.Corrector
	smooth, sharp *wbp.Plan
}

func newOperator(pool *parallel.Pool, g projection.Geometry, measured wbp.Range) operator {
	// Unlike a fit, a network does better with the rays through a slab's sides than without.
	if g.Rays == projection.Slab {
		g.Rays = projection.Box
	}
	return operator{leastsquares.New(pool, g), wbp.New(pool, g, wbp.Hamming, measured), wbp.New(pool, g, wbp.IMOD, measured)}
}

// projected is an observation by views, of a volume that spans their field.
type projected struct {
	operator
	views *mrcio.Volume
}

func (p projected) backProject(ctx context.Context, plan *wbp.Plan, estimate *mrcio.Volume) (*mrcio.Volume, error) {
	if estimate == nil {
		return plan.Reconstruct(ctx, p.views, nil)
	}
	residual, err := p.corrector.Residual(ctx, estimate, p.views)
	if err != nil {
		return nil, err
	}
	return plan.Reconstruct(ctx, residual, nil)
}

func (p projected) residual(ctx context.Context, estimate *mrcio.Volume) (*mrcio.Volume, error) {
	return p.backProject(ctx, p.smooth, estimate)
}

func (p projected) filled(ctx context.Context, estimate *mrcio.Volume) (*mrcio.Volume, error) {
	filled, err := p.backProject(ctx, p.sharp, estimate)
	if err == nil && estimate != nil {
		grid.AddScaled(filled.Data, 1, estimate.Data)
	}
	return filled, err
}

func (p projected) plain(ctx context.Context) (*mrcio.Volume, error) { return p.filled(ctx, nil) }

// masks stand in for an operator where rays run on outside the volume, or there are no views.
type masks struct {
	pool            *parallel.Pool
	measured, shown *fft.Mask
}

func newMasks(pool *parallel.Pool, w wedge, box grid.Box) masks {
	nz, nx := box.Size[0], box.Size[2]
	return masks{pool, fft.NewMask(nx, nz, maskPadding, w.measured), fft.NewMask(nx, nz, maskPadding, w.shown)}
}

// masked is an observation of a volume's spectrum outside the wedge. Each of its
// functions returns a new volume, so that a large one is held only while it is used.
type masked struct {
	masks
	smooth, sharp, uncut func(context.Context) (*mrcio.Volume, error)
}

// observe returns the observation whose sharp image read makes.
func (m masks) observe(read func() *mrcio.Volume) masked {
	through := func(mask *fft.Mask) func(context.Context) (*mrcio.Volume, error) {
		return func(ctx context.Context) (*mrcio.Volume, error) {
			image := read()
			mask.Apply(m.pool, image, image)
			return image, ctx.Err()
		}
	}
	return masked{m, through(m.shown), through(m.measured), func(context.Context) (*mrcio.Volume, error) { return read(), nil }}
}

func (m masked) residual(ctx context.Context, estimate *mrcio.Volume) (*mrcio.Volume, error) {
	image, err := m.smooth(ctx)
	if err == nil && estimate != nil {
		err = m.subtract(ctx, image, m.shown, estimate)
	}
	return image, err
}

func (m masked) filled(ctx context.Context, estimate *mrcio.Volume) (*mrcio.Volume, error) {
	image, err := m.sharp(ctx)
	if err == nil && estimate != nil {
		grid.AddScaled(image.Data, 1, estimate.Data)
		err = m.subtract(ctx, image, m.measured, estimate)
	}
	return image, err
}

func (m masked) plain(ctx context.Context) (*mrcio.Volume, error) { return m.uncut(ctx) }

// subtract takes the masked estimate from the image, a band at a time.
func (m masks) subtract(ctx context.Context, image *mrcio.Volume, mask *fft.Mask, estimate *mrcio.Volume) error {
	whole := grid.BoxOf(image)
	for y := 0; y < image.NY && ctx.Err() == nil; y += band.Height {
		box := grid.Box{Min: [3]int{0, y, 0}, Size: [3]int{image.NZ, band.Height, image.NX}}.Within(whole)
		part := grid.Crop(estimate, box)
		mask.Apply(m.pool, part, part)
		grid.EachLine(box, whole, box, func(to, from, length int) { grid.AddScaled(image.Data[to:to+length], -1, part.Data[from:from+length]) })
	}
	return ctx.Err()
}
