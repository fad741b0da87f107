package phantom

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// voxelSize, in Å, is the scale at which the objects have their sizes in a cell.
const voxelSize = 25

const microtubuleRadius = 5.5

// Cell returns a crowded piece of cytoplasm with mean 0 and deviation 1, in which
// dense is bright. A larger volume holds more objects, not larger ones.
func Cell(ctx context.Context, nx, ny, nz int, seed uint64) (*mrcio.Volume, error) {
	s := &scene{Volume: mrcio.NewVolume(nx, ny, nz), taken: make([]bool, nx*ny*nz), random: rand.New(rand.NewPCG(seed, 0))}
	s.VoxelSize = voxelSize
	// A viewer opens on the three middle planes, so a vesicle and a microtubule lie in them.
	size := r3.Vec{X: float64(nx), Y: float64(ny), Z: float64(nz)}
	radius := min(13, 0.21*min(size.X, size.Y))
	s.vesicle(r3.Add(r3.Scale(0.5, size), r3.Scale(radius, r3.Vec{X: -0.45, Y: 0.4, Z: 0.1})), radius)
	s.filament(r3.Add(r3.Scale(0.5, size), r3.Vec{X: radius + 3, Y: -radius / 2}), r3.Vec{X: 0.35, Y: 1}, microtubuleRadius,
		s.microtubuleRing)

	cubes := float64(len(s.Data)) / (64 * 64 * 64)
	for _, kind := range []struct { // the largest first, while there is room
		perCube float64
		place   func() bool
	}{
		{0.4, func() bool { return s.filament(s.point(), s.direction(), microtubuleRadius, s.microtubuleRing) }},
		{2, func() bool { return s.vesicle(s.point(), s.between(10, 16)) }},
		{5, func() bool { return s.vesicle(s.point(), s.between(5, 8)) }},
		{10, func() bool { return s.filament(s.point(), s.direction(), 1.8, s.actinSubunit) }},
		{90, func() bool { return s.particle(4.2, s.ribosome) }},
		{60, func() bool { return s.particle(3.3, s.barrel) }},
		{330, func() bool { return s.particle(2.1, s.globule) }},
	} {
		const triesEach = 30
		wanted := int(math.Ceil(kind.perCube * cubes))
		for tries := triesEach * wanted; tries > 0 && wanted > 0; tries-- {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if kind.place() {
				wanted--
			}
		}
	}
	if stats := s.Stats(); stats.Deviation > 0 {
		for i, value := range s.Data {
			s.Data[i] = float32((float64(value) - stats.Mean) / stats.Deviation)
		}
	}
	return s.Volume, nil
}

// vesicle draws a slightly flattened membrane, studded with proteins, around some cargo.
func (s *scene) vesicle(centre r3.Vec, radius float64) bool {
	const halfThickness, studHeight, lumen = 2.0, 2.4, 0.1
	if !s.free(centre, radius+halfThickness) {
		return false
	}
	axis := s.direction()
	squash := s.between(0, 0.22)
	// stretch maps the vesicle onto a sphere.
	stretch := func(offset r3.Vec) r3.Vec { return along(offset, axis, squash*r3.Dot(offset, axis)) }
	s.ball(centre, radius+halfThickness, func(index int, offset r3.Vec) bool {
		height := (r3.Norm(stretch(offset)) - radius) / halfThickness
		s.Data[index] += float32(bump(height*height) + lumen*max(0, min(1, -height)))
		s.taken[index] = s.taken[index] || height < 1
		return true
	})
	for range int(radius * radius / 5) {
		outward := s.direction()
		stud := along(centre, outward, radius/r3.Norm(stretch(outward))+studHeight)
		s.bead(stud, 2.3, 0.9)
		s.claim(stud, 1.5)
	}
	for range int(radius * radius * radius / 70) {
		s.bead(along(centre, s.direction(), 0.62*radius*math.Cbrt(s.random.Float64())), s.between(2, 3), 0.7)
	}
	return true
}

// filament grows both ways from a point until it meets something. Like those in
// a thin specimen, it lies nearly flat.
func (s *scene) filament(start, heading r3.Vec, radius float64, draw func(centre, axis, side r3.Vec, step int)) bool {
	const shortest, longest = 36, 120
	heading.Z *= 0.3
	heading = r3.Unit(heading)
	bend := r3.Scale(0.02/radius, s.direction())
	at := func(step int) r3.Vec { return along(along(start, heading, float64(step)), bend, float64(step*step)/2) }
	fits := func(step int) bool {
		p := at(step)
		inside := min(p.X, p.Y, p.Z, float64(s.NX)-p.X, float64(s.NY)-p.Y, float64(s.NZ)-p.Z) > -radius
		return inside && s.free(p, radius)
	}
	first, end := 0, 0
	for end < longest/2 && fits(end) {
		end++
	}
	for end > 0 && first > -longest/2 && fits(first-1) {
		first--
	}
	if end-first < shortest+int(4*radius) {
		return false
	}
	for step := first; step < end; step++ {
		axis := r3.Unit(r3.Sub(at(step+1), at(step)))
		draw(at(step), axis, across(axis, r3.Vec{Z: 1}), step)
		s.claim(at(step), radius)
	}
	return true
}

func (s *scene) microtubuleRing(centre, axis, side r3.Vec, _ int) {
	const protofilaments = 13
	for i := range protofilaments {
		s.bead(around(centre, axis, side, 4.2, 2*math.Pi*float64(i)/protofilaments), 1.9, 0.42)
	}
}

// actinSubunit draws a subunit that is turned by 167° from the last, which winds two strands about each other.
func (s *scene) actinSubunit(centre, axis, side r3.Vec, step int) {
	s.bead(around(centre, axis, side, 0.7, float64(step)*167*math.Pi/180), 2.1, 0.6)
}

// particle draws a molecule at a random place and in a random pose, if there is room.
func (s *scene) particle(radius float64, draw func(centre, axis, side r3.Vec)) bool {
	centre := s.point()
	if !s.free(centre, radius) {
		return false
	}
	axis := s.direction()
	draw(centre, axis, across(axis, s.direction()))
	s.claim(centre, radius)
	return true
}

// ribosome draws a lumpy large subunit, and a small one of two lobes across a cleft.
func (s *scene) ribosome(centre, axis, side r3.Vec) {
	large := along(centre, axis, -1.3)
	small := along(centre, axis, 2.7)
	s.bead(large, 4, 0.65)
	for i := range 5 {
		s.bead(around(large, axis, side, 2.6, 1.2*float64(i)), 2.6, 0.6)
	}
	s.bead(along(small, side, 1.5), 2.9, 1.1)
	s.bead(along(small, side, -1.9), 2.4, 1)
}

// barrel draws a chaperonin: two rings of seven subunits.
func (s *scene) barrel(centre, axis, side r3.Vec) {
	for i := range 14 {
		ring := along(centre, axis, 3*float64(i%2)-1.5)
		s.bead(around(ring, axis, side, 2.4, math.Pi*float64(i)/7), 2.3, 0.75)
	}
}

func (s *scene) globule(centre, axis, _ r3.Vec) {
	s.bead(along(centre, axis, 0.8), s.between(2.2, 2.9), s.between(0.5, 0.8))
	s.bead(along(centre, axis, -1.1), 2, 0.5)
}
