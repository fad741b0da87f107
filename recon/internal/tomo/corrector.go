package tomo

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// This file makes volumes agree with their views by damped least squares, and
// settles by cross-validation what that needs: the ray model, blur and damping.
//
// The correction to a volume is G d, where G is a Gaussian blur and d minimises
// |P(volume + G d) - views|² + damping |d|². A cosine transform along y betas G
// into a gain for each frequency and commutes with P. So each frequency is a 2D
// problem of its own, and a volume of any height is fitted a band at a time with
// no overlap and no seam. Results don't depend on the number of threads.

// SolverSteps is enough conjugate-gradient steps for a final fit.
const SolverSteps = 25

// Prior says what corrections are likely.
type Prior struct {
	Blur    float64 // the Gaussian's σ, in voxels
	Damping float64 // the noise's variance over that of d; above 0
	// Withheld is the share of the correction that is not made.
	Withheld float64
}

// Corrector corrects volumes of one geometry. It keeps one band of a volume as scratch
// memory, and serves one call at a time.
type Corrector struct {
	pool      *parallel.Pool
	geometry  Geometry
	projector *Projector
	volume    []simd.Row
	views     []simd.Row
}

// NewCorrector returns a corrector for the geometry.
func NewCorrector(pool *parallel.Pool, g Geometry) *Corrector {
	f := &Corrector{pool: pool, geometry: g, projector: NewProjector(pool, g)}
	f.volume, f.views = f.projector.NewBands()
	return f
}

// Clone returns the same corrector for another goroutine.
func (c *Corrector) Clone() *Corrector {
	clone := &Corrector{pool: c.pool, geometry: c.geometry, projector: c.projector}
	clone.volume, clone.views = c.projector.NewBands()
	return clone
}

// Project returns the views of a volume.
func (c *Corrector) Project(ctx context.Context, volume *mrcio.Volume) (*mrcio.Volume, error) {
	return c.projector.ProjectThrough(ctx, volume, c.volume, c.views)
}

// Residual returns the views minus the volume's projection; a nil volume is zeros.
// For a slab it is 0 on rays that leave through the sides, and each view's offset is removed.
func (c *Corrector) Residual(ctx context.Context, volume, views *mrcio.Volume) (residual *mrcio.Volume, err error) {
	g := c.geometry
	if views.NX != g.Width || views.NZ != len(g.Angles) || volume != nil && (volume.NX != g.NX || volume.NY != views.NY || volume.NZ != g.NZ) {
		panic("leastsquares: the data don't have the geometry's shape")
	}
	if volume == nil {
		residual = mrcio.NewVolume(views.NX, views.NY, views.NZ)
	} else {
		residual, err = c.Project(ctx, volume)
		if err != nil {
			return nil, err
		}
	}
	c.pool.For(views.NZ, func(_, view int) {
		section := residual.Section(view)
		for i, value := range views.Section(view) {
			section[i] = value - section[i]
		}
		if g.Rays == Slab {
			start, end := g.Used(view)
			centreColumns(section, g.Width, start, end)
		}
	})
	return residual, nil
}

// centreColumns removes the mean of an image's columns from start to before end, and clears the rest.
func centreColumns(image []float32, width, start, end int) {
	sum := 0.0
	for line := 0; line < len(image); line += width {
		for _, value := range image[line+start : line+end] {
			sum += float64(value)
		}
	}
	mean := sum / float64(max(1, len(image)/width*(end-start)))
	for line := 0; line < len(image); line += width {
		clear(image[line : line+start])
		clear(image[line+end : line+width])
		for i := line + start; i < line+end; i++ {
			image[i] = float32(float64(image[i]) - mean)
		}
	}
}

// Correct changes the volume in place. It reports the share done to progress.
func (c *Corrector) Correct(ctx context.Context, volume, views *mrcio.Volume, prior Prior, steps int, progress parallel.Progress) error {
	// The same stack holds the residual, its spectrum, and what is back-projected.
	stack, err := c.Residual(ctx, volume, views)
	if err != nil {
		return err
	}
	if err := fft.CosineAlongY(ctx, c.pool, stack, false); err != nil {
		return err
	}
	blur := newBlur(c.pool, c.geometry, prior.Blur)
	s := newSolver(c, blur, 1)
	err = sideBySide(ctx, c.pool, imageops.BandCount(stack.NY), progress, func(slot int) problemSolver {
		own := s
		if slot > 0 {
			own = newSolver(c.Clone(), newBlur(c.pool, c.geometry, prior.Blur), 1)
		}
		return func(index int) error {
			first := index * imageops.BandHeight
			imageops.LoadBand(c.pool, own.residual, stack, first)
			own.solve(ctx, []lanes{blur.dampings(prior.Damping, first, stack.NY)}, steps)
			imageops.StoreBand(c.pool, stack, first, own.solutions[0])
			return nil
		}
	})
	if err != nil {
		return err
	}
	if err := fft.CosineAlongY(ctx, c.pool, stack, true); err != nil {
		return err
	}
	one, share := imageops.UniformBand(1), imageops.UniformBand(float32(1-prior.Withheld))
	return imageops.EachBand(ctx, stack.NY, nil, func(y int) {
		imageops.LoadBand(c.pool, c.views, stack, y)
		s.correction(c.views)
		c.pool.For(volume.NZ, func(_, z int) {
			line := blur.scratch[z*volume.NX:][:volume.NX]
			imageops.LoadBandSection(line, volume, y, z)
			simd.CombineRows(line, one, line, share, c.volume[z*volume.NX:])
			imageops.StoreBandSection(volume, y, z, line)
		})
	})
}
