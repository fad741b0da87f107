package ddw

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Observation is some data that were measured from a volume: views, or a tomogram with a missing wedge.
type Observation interface {
	// Residual returns, in a new volume, the smoothed WBP of the data less an estimate's projection.
	// A nil estimate stands for zeros.
	Residual(ctx context.Context, estimate *mrcio.Volume) (*mrcio.Volume, error)
	// Size returns the size of the volume.
	Size() [3]int
	// Halved returns the observation of the volume at half of its resolution.
	Halved() Binned
}

// Binned is an observation that holds its own copy of the data.
type Binned interface {
	Observation
	// Rescale multiplies the data by a factor.
	Rescale(factor float64)
}

// Measurement is an observation that can also give the data as they are.
type Measurement interface {
	Observation
	// Missed is like Residual, but with a plain Hamming window. It serves to judge an estimate, and not as the network's input.
	Missed(ctx context.Context, estimate *mrcio.Volume) (*mrcio.Volume, error)
	// Filled returns a volume with the data at the measured frequencies, and the estimate in the missing wedge.
	Filled(ctx context.Context, estimate *mrcio.Volume) (*mrcio.Volume, error)
	// Plain returns the WBP of the views, or the tomogram as it is. Masking its wedge again would cost coarse detail.
	Plain(ctx context.Context) (*mrcio.Volume, error)
}

// Prediction returns the WBP that an observation would give if an estimate were the truth.
// The volume shown is the observation's own WBP, which is the residual of a nil estimate.
func Prediction(ctx context.Context, observation Observation, shown, estimate *mrcio.Volume) (*mrcio.Volume, error) {
	prediction, err := observation.Residual(ctx, estimate)
	if err == nil {
		imageops.Rescale(prediction, -1, 0)
		imageops.AddScaled(prediction.Data, 1, shown.Data)
	}
	return prediction, err
}

// Held is a measurement that holds one volume or stack.
type Held struct {
	Measurement
	data *mrcio.Volume
}

// Rescale multiplies that volume or stack by a factor.
func (h Held) Rescale(factor float64) { imageops.Rescale(h.data, factor, 0) }

// operator projects and back-projects volumes of one geometry, for any number of goroutines.
type operator struct {
	pool                   *parallel.Pool
	geometry               tomo.Geometry
	measured               tomo.TiltRange
	projector              *tomo.Projector
	smooth, hamming, sharp *tomo.WBP
}

func newOperator(pool *parallel.Pool, g tomo.Geometry, measured tomo.TiltRange) operator {
	step := (measured.High - measured.Low) * math.Pi / 180 / float64(len(g.Angles))
	smooth := tomo.NewWBP(pool, g, ShownWindow(g.NZ, step), measured)
	// Unlike a fit, a network does better with the rays through a slab's sides than without.
	return operator{
		pool: pool, geometry: g, measured: measured, projector: tomo.NewProjector(pool, g.WithAllRays()),
		smooth: smooth.Restrained(measured), hamming: smooth.WithFilter(tomo.HammingFilter), sharp: smooth.WithFilter(tomo.IMODFilter),
	}
}

// ShownWindow returns the window of the WBP that the network sees. It is Hamming's, but lower where passes would overshoot.
// They would where views no longer overlap in Fourier space, since projection and WBP then have a gain of
// frequency x thickness x step. The step between tilts is in radians.
func ShownWindow(thickness int, step float64) tomo.Filter {
	const mostGain = 1.5
	return func(frequency float64) float64 {
		return min(tomo.HammingFilter(frequency), mostGain/(frequency*float64(thickness)*step))
	}
}

// projected is an observation by views.
type projected struct {
	operator
	views *mrcio.Volume
}

// ObserveViews returns the observation of some views' volume.
func ObserveViews(pool *parallel.Pool, views tomo.Views, measured tomo.TiltRange) Held {
	return Held{projected{newOperator(pool, views.Geometry, measured), views.Stack}, views.Stack}
}

func (p projected) backProject(ctx context.Context, plan *tomo.WBP, estimate *mrcio.Volume) (*mrcio.Volume, error) {
	if estimate == nil {
		return plan.Reconstruct(ctx, p.views, nil)
	}
	residual, err := p.projector.Project(ctx, estimate)
	if err != nil {
		return nil, err
	}
	tomo.Views{Geometry: p.geometry, Stack: p.views}.SubtractInto(p.pool, residual)
	imageops.ReleaseLarge(estimate)
	return plan.Reconstruct(ctx, residual, nil)
}

func (p projected) Residual(ctx context.Context, estimate *mrcio.Volume) (*mrcio.Volume, error) {
	return p.backProject(ctx, p.smooth, estimate)
}

func (p projected) Missed(ctx context.Context, estimate *mrcio.Volume) (*mrcio.Volume, error) {
	return p.backProject(ctx, p.hamming, estimate)
}

func (p projected) Size() [3]int { return [3]int{p.geometry.NZ, p.views.NY, p.geometry.NX} }

func (p projected) Halved() Binned {
	return ObserveViews(p.pool, tomo.Views{Geometry: p.geometry, Stack: p.views}.Halved(p.pool), p.measured)
}

func (p projected) Filled(ctx context.Context, estimate *mrcio.Volume) (*mrcio.Volume, error) {
	filled, err := p.backProject(ctx, p.sharp, estimate)
	if err == nil && estimate != nil {
		imageops.AddScaled(filled.Data, 1, estimate.Data)
	}
	return filled, err
}

func (p projected) Plain(ctx context.Context) (*mrcio.Volume, error) { return p.Filled(ctx, nil) }

// masked is an observation of a volume's spectrum outside the wedge. It stands in for the projector where there are no views.
type masked struct {
	pool            *parallel.Pool
	wedge           wedge
	size            [3]int
	measured, shown *fft.Mask
	// read returns the data in a new volume, so that a large one is held only while it is used.
	read func() *mrcio.Volume
}

func newMasked(pool *parallel.Pool, w wedge, box imageops.Box, read func() *mrcio.Volume) masked {
	nz, nx := box.Size[0], box.Size[2]
	m := masked{pool, w, box.Size, fft.NewMask(nx, nz, maskPadding, w.measured), fft.NewMask(nx, nz, maskPadding, w.shown), read}
	m.shown.ShareScratch(m.measured)
	return m
}

// throughMask returns the observation of a volume through a wedge mask. The volume isn't changed.
func throughMask(pool *parallel.Pool, w wedge, volume *mrcio.Volume) Held {
	return Held{newMasked(pool, w, imageops.BoxOf(volume), func() *mrcio.Volume { return imageops.Copy(volume) }), volume}
}

// ObserveTomogram returns the observation of a tomogram.
func ObserveTomogram(pool *parallel.Pool, volume *mrcio.Volume, measured tomo.TiltRange) Held {
	return throughMask(pool, newWedge(measured), volume)
}

// maskedResidual returns the data less an estimate, through one of the masks. The estimate may be nil.
func (m masked) maskedResidual(mask *fft.Mask, estimate *mrcio.Volume) *mrcio.Volume {
	image := m.read()
	if estimate != nil {
		imageops.AddScaled(image.Data, -1, estimate.Data)
	}
	mask.Apply(m.pool, image, image)
	return image
}

func (m masked) Residual(ctx context.Context, estimate *mrcio.Volume) (*mrcio.Volume, error) {
	return m.maskedResidual(m.shown, estimate), ctx.Err()
}

func (m masked) Missed(ctx context.Context, estimate *mrcio.Volume) (*mrcio.Volume, error) {
	return m.Residual(ctx, estimate)
}

func (m masked) Size() [3]int { return m.size }

func (m masked) Halved() Binned {
	return throughMask(m.pool, m.wedge, imageops.Halved(m.pool, m.read()))
}

func (m masked) Filled(ctx context.Context, estimate *mrcio.Volume) (*mrcio.Volume, error) {
	image := m.maskedResidual(m.measured, estimate)
	if estimate != nil {
		imageops.AddScaled(image.Data, 1, estimate.Data)
	}
	return image, ctx.Err()
}

func (m masked) Plain(ctx context.Context) (*mrcio.Volume, error) { return m.read(), ctx.Err() }
