package ddw

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/projection"
	"github.com/unwedge/unwedge/recon/internal/wbp"
)

// Part is a half of the data, whose noise is independent of the other's, or all of it.
type Part int

// The parts.
const (
	Even Part = iota
	Odd
	All
)

// maxProjectedVoxels is the largest band of a block's height that training observes whole.
const maxProjectedVoxels = 3 << 19

// suitsPasses tells whether a network can learn to make several passes over a volume. That takes
// blocks that hold all that their data saw: whole bands if there are views, or else the whole volume.
func suitsPasses(whole grid.Box, views bool) bool {
	if views {
		return whole.Size[0]*min(whole.Size[1], blockSide)*whole.Size[2] <= maxProjectedVoxels
	}
	return slices.Max(whole.Size[:]) <= blockSide
}

// Source is the data of one volume, in the network's units: a mean of 0, and a WBP of unit deviation.
type Source struct {
	Box      grid.Box
	Measured wbp.Range
	Scale    float64       // the data's units in one of the network's
	Mask     *mrcio.Volume // if set, training prefers where it isn't 0
	// Sample stands for the whole when corrections are chosen. Training is scored on none of its Unseen lines of y.
	Sample grid.Box
	Unseen []int
	// Single says that both halves are one tomogram, so neither can test the other.
	Single bool

	pool    *parallel.Pool
	observe func(Part, grid.Box) Observation
	// projects says that bands of y are observed by projection, and not through masks.
	projects bool
	parts    [3]projection.Views

	operatorsMutex sync.Mutex
	operators      map[[2]int]operator // of cubes, by part and side
}

// Observe returns what a part of the data says of a box within the volume.
func (s *Source) Observe(part Part, box grid.Box) Observation { return s.observe(part, box) }

// HasViews tells a series from tomograms.
func (s *Source) HasViews() bool { return s.parts[All].Stack != nil }

// Views are all of a series' views.
func (s *Source) Views() projection.Views { return s.parts[All] }

// Plain is the WBP of all of the data in a box.
func (s *Source) Plain(ctx context.Context, box grid.Box) (*mrcio.Volume, error) {
	return s.observe(All, box).plain(ctx)
}

// FromViews returns the source of centred views, indexed by [Part], and divides them by its scale.
// A box that cuts the specimen off can't explain its views, so it is never projected.
func FromViews(ctx context.Context, pool *parallel.Pool, parts [3]projection.Views, measured wbp.Range, published, cutOff bool) (*Source, error) {
	g := parts[All].Geometry
	s := &Source{Box: grid.Box{Size: [3]int{g.NZ, parts[All].Stack.NY, g.NX}}, Measured: measured, pool: pool, parts: parts, operators: map[[2]int]operator{}}
	s.projects = suitsPasses(s.Box, true) && !cutOff
	var operators [3]operator
	for part := 0; part < len(parts) && s.projects; part++ {
		operators[part] = newOperator(pool, parts[part].Geometry, measured)
	}
	s.observe = func(part Part, box grid.Box) Observation {
		if s.projects && box == s.band(box) {
			return projected{operators[part], parts[part].Of(box).Stack}
		}
		through := func(filter wbp.Filter) func(context.Context) (*mrcio.Volume, error) {
			return func(ctx context.Context) (*mrcio.Volume, error) {
				views := parts[part].Of(box)
				return wbp.New(pool, views.Geometry, filter, measured).Reconstruct(ctx, views.Stack, nil)
			}
		}
		return masked{newMasks(pool, newWedge(measured), box), through(wbp.Hamming), through(wbp.IMOD), through(wbp.IMOD)}
	}
	if err := s.measureScale(ctx, published); err != nil {
		return nil, err
	}
	for _, views := range parts {
		grid.Rescale(views.Stack, 1/s.Scale, 0)
	}
	return s, s.chooseSample(ctx)
}

// band is a box's lines of y, across all of x and z.
func (s *Source) band(box grid.Box) grid.Box {
	return grid.Box{Min: [3]int{0, box.Min[1], 0}, Size: [3]int{s.Box.Size[0], box.Size[1], s.Box.Size[2]}}
}

// observeAnew observes a cube as a part of the data observed the source.
func (s *Source) observeAnew(ctx context.Context, part Part, volume *mrcio.Volume) (Observation, error) {
	if !s.projects {
		return newMasks(s.pool, newWedge(s.Measured), grid.BoxOf(volume)).observe(func() *mrcio.Volume { return grid.Copy(volume) }), nil
	}
	operator := s.cubeOperator(part, volume.NX)
	views, err := operator.corrector.Project(ctx, volume)
	return projected{operator, views}, err
}

// cubeOperator returns an operator for one goroutine. They share their tables.
func (s *Source) cubeOperator(part Part, side int) operator {
	s.operatorsMutex.Lock()
	defer s.operatorsMutex.Unlock()
	g, key := s.parts[part].Geometry, [2]int{int(part), side}
	shared, known := s.operators[key]
	if !known {
		shared = newOperator(s.pool, projection.Geometry{NX: side, NZ: side, Width: side, Angles: g.Angles, Rays: g.Rays}, s.Measured)
		s.operators[key] = shared
	}
	shared.corrector = shared.corrector.Clone()
	return shared
}

// FromTomograms returns the source of two half tomograms, and the mean that it takes
// from them. A single tomogram is passed twice. They are left as they are.
func FromTomograms(ctx context.Context, pool *parallel.Pool, halves [2]*mrcio.Volume, measured wbp.Range, published bool) (*Source, float64, error) {
	s := &Source{Box: grid.BoxOf(halves[0]), Measured: measured, Single: halves[0] == halves[1], pool: pool}
	stats := [2]mrcio.Stats{halves[0].Stats(), halves[1].Stats()}
	// A first scale keeps tiny and huge values within the range of float32.
	unit := max(stats[0].Deviation, stats[1].Deviation)
	if unit == 0 {
		unit = 1
	}
	read := func(half Part, box grid.Box) *mrcio.Volume {
		image := grid.Crop(halves[half], box)
		grid.Rescale(image, 1/unit, -stats[half].Mean/unit)
		return image
	}
	s.observe = func(part Part, box grid.Box) Observation {
		return newMasks(pool, newWedge(measured), box).observe(func() *mrcio.Volume {
			if part != All {
				return read(part, box)
			}
			image := box.NewVolume()
			for half, volume := range halves {
				grid.EachLine(box, box, s.Box, func(to, from, length int) {
					for x, value := range volume.Data[from : from+length] {
						image.Data[to+x] += float32((float64(value) - stats[half].Mean) / (2 * unit))
					}
				})
			}
			return image
		})
	}
	err := s.measureScale(ctx, published)
	unit *= s.Scale
	s.Scale = unit
	return s, (stats[0].Mean + stats[1].Mean) / 2, cmp.Or(err, s.chooseSample(ctx))
}
