package ddw

import (
	"cmp"
	"context"
	"sync"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Source is the data of one volume in the network's units, in which their WBP has a mean of 0 and a deviation of 1.
type Source struct {
	Box      imageops.Box
	Measured tomo.TiltRange
	Scale    float64       // one of the network's units, in the data's units
	Mask     *mrcio.Volume // If it is set, training prefers the voxels where it isn't 0.
	// Sample is the part that stands for the whole when corrections are chosen. Training never learns from its Unseen lines of y.
	Sample imageops.Box
	Unseen []int
	// Single says that both halves are one tomogram, so neither can test the other.
	Single bool

	pool *parallel.Pool
	// support is the box with the margins that a slab's rays cross too.
	support imageops.Box
	views   tomo.Views       // Their stack is nil if the source is a pair of tomograms.
	frames  [2]*mrcio.Volume // the stacks from even and odd movie frames, or nil
	read    func(Part, imageops.Box) *mrcio.Volume

	operatorsMutex sync.Mutex
	operators      map[operatorKey]operator
}

// operatorKey names a part of the data, and where a box lies in XZ.
type operatorKey struct {
	part Part
	box  imageops.Box
}

// FromViews returns the source of some views with a mean of 0, and of the stacks of even and odd frames if there are any.
// It rescales all the stacks in place. A slab's specimen reaches margin voxels past each face, and its pixels of 0 hold no data.
func FromViews(ctx context.Context, pool *parallel.Pool, views tomo.Views, frames [2]*mrcio.Volume, measured tomo.TiltRange, margin int,
	method Method) (*Source, error) {
	s := &Source{Box: views.Box(), Measured: measured, pool: pool, views: views, frames: frames, operators: map[operatorKey]operator{}}
	s.support = s.Box
	if views.Geometry.Rays == tomo.Slab && method.ModelsViews() {
		s.support.Min[0], s.support.Size[0] = -margin, s.Box.Size[0]+2*margin
		s.support.Min[2], s.support.Size[2] = -sideMargin(s.support.Size[0]), s.Box.Size[2]+2*sideMargin(s.support.Size[0])
	}
	if err := s.measureScale(ctx, method); err != nil {
		return nil, err
	}
	for _, stack := range []*mrcio.Volume{views.Stack, frames[0], frames[1]} {
		if stack != nil {
			imageops.Rescale(stack, 1/s.Scale, 0)
		}
	}
	return s, s.chooseSample(ctx)
}

// FromTomograms returns the source of two half tomograms, and the mean that it subtracts when it reads them.
// A single tomogram is passed twice. The tomograms aren't changed.
func FromTomograms(ctx context.Context, pool *parallel.Pool, halves [2]*mrcio.Volume, measured tomo.TiltRange, method Method) (*Source,
	float64, error) {
	s := &Source{Box: imageops.BoxOf(halves[0]), support: imageops.BoxOf(halves[0]), Measured: measured, Single: halves[0] == halves[1],
		pool: pool}
	stats := [2]mrcio.Stats{halves[0].Stats(), halves[1].Stats()}
	// A first scale keeps tiny and huge values within the range of float32.
	unit := cmp.Or(max(stats[0].Deviation, stats[1].Deviation), 1)
	s.read = func(part Part, box imageops.Box) *mrcio.Volume {
		image := box.NewVolume()
		used := []Part{part}
		if part == All {
			used = []Part{Even, Odd}
		}
		for _, half := range used {
			imageops.EachLine(box, box, s.Box, func(to, from, length int) {
				for x, value := range halves[half].Data[from : from+length] {
					image.Data[to+x] += float32((float64(value) - stats[half].Mean) / (float64(len(used)) * unit))
				}
			})
		}
		return image
	}
	err := s.measureScale(ctx, method)
	unit *= s.Scale
	s.Scale = unit
	return s, (stats[0].Mean + stats[1].Mean) / 2, cmp.Or(err, s.chooseSample(ctx))
}

// HasViews reports whether the source is a tilt series, and not a pair of tomograms.
func (s *Source) HasViews() bool { return s.views.Stack != nil }

// Rays returns the model of a series' rays.
func (s *Source) Rays() tomo.Rays { return s.views.Geometry.Rays }

// sideMargin returns how far past a box's sides an estimate reaches, so that it explains most of the rays that cross the box.
func sideMargin(thickness int) int { return roundUp(thickness/3, 4) }

// around returns the box that must be estimated to explain the rays through another: the same lines of y, all of z, and a margin in x.
func (s *Source) around(box imageops.Box) imageops.Box {
	wide := s.support.Lines(box.Min[1], box.Size[1])
	if !isSmall(s.Box) {
		wide.Min[2], wide.Size[2] = box.Min[2]-sideMargin(s.support.Size[0]), box.Size[2]+2*sideMargin(s.support.Size[0])
	}
	return wide.Within(s.support)
}

// Views returns the views of a box, from one part of the data. The stack may be the source's own. A box narrower than the volume is a slab.
func (s *Source) Views(part Part, box imageops.Box) tomo.Views {
	views := s.views
	if part <= Odd && s.frames[part] != nil {
		views.Stack = s.frames[part]
		part = All
	}
	views = views.Of(box)
	if part != All {
		views = views.Select(part.views(views.Geometry))
	}
	if box.Size[2] < s.Box.Size[2] {
		views.Geometry.Rays = tomo.Slab
	}
	return views
}

// Observe returns the measurement of a box by one part of the data.
func (s *Source) Observe(part Part, box imageops.Box) Measurement {
	if !s.HasViews() {
		return newMasked(s.pool, newWedge(s.Measured), box, func() *mrcio.Volume { return s.read(part, box) })
	}
	views := s.Views(part, box)
	if !isSmall(s.Box) || box != s.around(box) {
		return ObserveViews(s.pool, views, s.Measured)
	}
	return projected{s.sharedOperator(operatorKey{part, box.Lines(0, 0)}, views.Geometry), views.Stack}
}

// observeAnew returns a simulated observation of a cube, at the same angles as one part of the data.
func (s *Source) observeAnew(ctx context.Context, part Part, volume *mrcio.Volume) (Observation, error) {
	if !s.HasViews() {
		return throughMask(s.pool, newWedge(s.Measured), volume), nil
	}
	g := tomo.Geometry{NX: volume.NX, NZ: volume.NZ, Width: max(2, volume.NX), Angles: s.Views(part, s.Box.Lines(0, 1)).Geometry.Angles}
	if s.views.Geometry.Rays == tomo.RotatedBox {
		g.Rays = tomo.RotatedBox
	}
	operator := s.sharedOperator(operatorKey{part, imageops.BoxOf(volume)}, g)
	views, err := operator.projector.Project(ctx, volume)
	return projected{operator, views}, err
}

// sharedOperator returns the operator of a small volume from a cache, since training uses it many times.
func (s *Source) sharedOperator(key operatorKey, g tomo.Geometry) operator {
	s.operatorsMutex.Lock()
	defer s.operatorsMutex.Unlock()
	if _, known := s.operators[key]; !known {
		s.operators[key] = newOperator(s.pool, g, s.Measured)
	}
	return s.operators[key]
}
