package pretrain

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// dice draws the conditions of a series.
type dice struct{ *rand.Rand }

func (d dice) chance(share float64) bool         { return d.Float64() < share }
func (d dice) between(low, high float64) float64 { return low + (high-low)*d.Float64() }
func (d dice) oneOf(values ...int) int           { return values[d.IntN(len(values))] }
func (d dice) logBetween(low, high float64) float64 {
	return low * math.Pow(high/low, d.Float64())
}

// angles returns rising tilt angles, in degrees. Some series lack a few views, as they do when training holds views out.
func (d dice) angles() (angles []float64) {
	low := -60.0
	high := 60.0
	step := []float64{1.5, 2, 2, 2, 3, 3, 3, 3, 3, 3, 4, 5}[d.IntN(12)]
	if d.chance(0.6) {
		low, high = -d.between(34, 70), d.between(34, 70)
	}
	if d.chance(0.18) && step <= 3 {
		step *= 2
	}
	missing := max(0, d.between(-0.5, 0.2))
	for angle := low; angle < high+step/2 && angle < 72; angle += step {
		if !d.chance(missing) || len(angles) < 2 {
			angles = append(angles, angle)
		}
	}
	return angles
}

func radians(degrees []float64) (angles []float64) {
	for _, angle := range degrees {
		angles = append(angles, angle*math.Pi/180)
	}
	return angles
}

// simulator makes specimens and their noisy series.
type simulator struct {
	dice
	pool *parallel.Pool
	// fillings are slow to make, so each serves several slabs.
	fillings []*mrcio.Volume
}

// simulate draws a series for the network of small volumes, or else for the pair that refines larger ones.
func (s *simulator) simulate(ctx context.Context, small bool) (ddw.Known, error) {
	switch kind := s.Float64(); {
	case small && kind < 0.8 || kind < 0.04:
		return s.box(ctx)
	case small || kind < 0.14:
		return s.narrowSlab(ctx, !small && s.chance(0.6))
	case kind < 0.62:
		size := [3]int{16 * int(s.logBetween(5, 26)), 64, s.oneOf(96, 96, 128, 128, 192)}
		if size[0] > 256 {
			size[2] = min(size[2], 128)
		}
		return s.wideSlab(ctx, size, s.logBetween(0.75, 1.5), ddw.Level{Passes: 1, Packed: true})
	}
	// These slabs stand for the coarse levels, which have too few lines of y in the other slabs to teach much.
	size := [3]int{8 * int(s.logBetween(3.5, 22)), s.oneOf(32, 48), s.oneOf(64, 96)}
	scale := s.between(0.4, 0.65)
	if size[0] < 80 && s.chance(0.6) {
		scale /= 2
	}
	return s.wideSlab(ctx, size, scale, ddw.Level{Passes: s.oneOf(3, 3, 4)})
}

// box simulates a small specimen with nothing outside it. It has few lines of y, since more specimens teach more than higher ones.
func (s *simulator) box(ctx context.Context) (known ddw.Known, err error) {
	side := s.oneOf(48, 64, 64, 64)
	g := tomo.Geometry{NX: side, NZ: side, Width: side, Angles: s.angles()}
	known.Truth, err = phantom.Varied(ctx, side, 32, side, s.Rand)
	if err != nil {
		return known, err
	}
	m := s.idealImaging()
	level := s.logBetween(0.25, 3.5)
	if s.chance(0.3) {
		level = s.logBetween(0.01, 0.25)
	}
	if err := m.filter(ctx, s.pool, known.Truth); err != nil {
		return known, err
	}
	var stack *mrcio.Volume
	if s.chance(0.25) {
		g.Rays = tomo.RotatedBox
		stack, err = tomo.NewProjector(s.pool, g).Project(ctx, known.Truth)
	} else {
		stack, err = phantom.RaySums(ctx, known.Truth, g.Angles, 0, side)
	}
	if err != nil {
		return known, err
	}
	known.Levels = []ddw.Level{{Passes: 2 + s.IntN(4), Flips: 1}}
	return s.observed(ctx, known, m, tomo.Views{Geometry: g, Stack: stack}, level)
}

// narrowSlab simulates a slab whose sides, which fewer views reach, are in the volume. It uses the real projector.
func (s *simulator) narrowSlab(ctx context.Context, packed bool) (known ddw.Known, err error) {
	scale := s.logBetween(0.4, 1.3)
	g := tomo.Geometry{NZ: s.oneOf(32, 48, 64, 96), Width: s.oneOf(64, 96), Angles: s.angles(), Rays: tomo.Slab}
	g.NX = g.Width + g.NZ/2
	m := s.slabImaging(scale)
	known.Truth, err = s.slab(ctx, [3]int{g.NZ, 48, g.NX}, scale, m)
	if err != nil {
		return known, err
	}
	wide := phantom.Widened(known.Truth, max(g.NX, phantom.SlabWidth(g.Width, g.NZ, g.Angles)))
	stack, err := phantom.RaySums(ctx, wide, g.Angles, (wide.NX-g.Width)/2, g.Width)
	if err != nil {
		return known, err
	}
	known.Levels = []ddw.Level{{Passes: 3, Flips: 1}}
	if packed {
		known.Levels = []ddw.Level{{Passes: 1, Flips: 1, Packed: true}, {Passes: 4, Flips: 1}}
	}
	return s.observed(ctx, known, m, tomo.Views{Geometry: g, Stack: stack}, scale*s.logBetween(0.4, 5))
}

// observed adds noise to some views. The network then sees them, or else their WBP through a mask, as it sees a half tomogram.
func (s *simulator) observed(ctx context.Context, known ddw.Known, m imaging, views tomo.Views, level float64) (ddw.Known, error) {
	empty, err := s.addNoise(ctx, s.pool, m, views.Stack, radians(views.Geometry.Angles), false, level)
	if err != nil {
		return known, err
	}
	if empty {
		clear(known.Truth.Data)
	}
	measured := tomo.MeasuredRange(views.Geometry.Angles)
	known.Observation = ddw.ObserveViews(s.pool, views, measured)
	if s.chance(0.1) {
		tomogram, err := tomo.NewWBP(s.pool, views.Geometry, tomo.IMODFilter, measured).Reconstruct(ctx, views.Stack, nil)
		if err != nil {
			return known, err
		}
		known.Observation = ddw.ObserveTomogram(s.pool, tomogram, measured)
	}
	return known, nil
}

// wideSlab simulates the middle of a slab of any width, which is refined from coarse to fine up to a last level.
func (s *simulator) wideSlab(ctx context.Context, size [3]int, scale float64, last ddw.Level) (known ddw.Known, err error) {
	m := s.slabImaging(scale)
	degrees := s.angles()
	known.Truth, err = s.slab(ctx, size, scale, m)
	if err != nil {
		return known, err
	}
	series := newPeriodicSlab(s.pool, size, radians(degrees))
	series.record(known.Truth)
	level := s.logBetween(0.5, 5)
	if s.chance(0.1) {
		level = s.logBetween(0.05, 0.5)
	}
	empty, err := s.addNoise(ctx, s.pool, m, series.views, series.angles, true, min(scale, 1)*level)
	if empty {
		clear(known.Truth.Data)
	}
	known.Observation = series
	if s.chance(0.08) {
		known.Observation = ddw.ObserveTomogram(s.pool, series.backProject(series.views, tomo.IMODFilter), tomo.MeasuredRange(degrees))
	}
	last.Flips = 1
	known.Levels = []ddw.Level{last}
	for thickness := size[0]; thickness >= 48 && thickness%2 == 0 && len(known.Levels) < 4; thickness /= 2 {
		known.Levels = append(known.Levels, ddw.Level{Passes: s.oneOf(1, 2, 3, 3, 3), Flips: 1})
	}
	if coarsest := len(known.Levels) - 1; coarsest > 0 {
		known.Levels[coarsest].Passes = 4
	}
	return known, err
}

// slab returns a specimen as the network should reconstruct it.
func (s *simulator) slab(ctx context.Context, size [3]int, scale float64, m imaging) (*mrcio.Volume, error) {
	const fillingsAtHand = 24
	if len(s.fillings) < 2 || s.chance(0.3) {
		filling, err := phantom.Filling(ctx, 96, 64, 96, s.Rand)
		if err != nil {
			return nil, err
		}
		s.fillings = append(s.fillings[max(0, len(s.fillings)+1-fillingsAtHand):], filling)
	}
	filling := s.fillings[s.IntN(len(s.fillings))]
	if scale < 0.7 && s.chance(0.7) {
		filling = imageops.Halved(s.pool, filling)
	}
	volume := phantom.Thick(filling, size[2], size[1], size[0], scale, s.Rand)
	return volume, m.filter(ctx, s.pool, volume)
}
