package phantom

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// molecule is beads of one size about a centre.
type molecule struct {
	beads         []r3.Vec
	grain, radius float64 // of a bead, and of the whole
}

// newMolecule folds a chain within each of some lobes, and may repeat them about an axis.
func (s *scene) newMolecule(radius, grain float64) molecule {
	m := molecule{grain: grain, radius: radius}
	copies := 1
	if s.chance(0.35) {
		copies = 2 + s.random.IntN(7)
	}
	lobes := 2 + (int(radius/3)+s.random.IntN(2+int(radius)))/copies
	packing := s.between(0.7, 2.2)
	straight := s.between(0, 2.5)
	for range lobes {
		size := radius * min(0.7, s.between(0.5, 1)/math.Cbrt(float64(lobes*copies)))
		centre := r3.Scale((radius-size)*math.Cbrt(s.random.Float64()), s.direction())
		at := centre
		heading := s.direction()
		for range 1 + int(packing*3*size*size*size/(grain*grain*grain)) {
			for i := range copies {
				m.beads = append(m.beads, r3.Rotate(at, 2*math.Pi*float64(i)/float64(copies), r3.Vec{Z: 1}))
			}
			heading = r3.Unit(along(s.direction(), heading, straight))
			if outward := r3.Sub(at, centre); r3.Norm(outward) > size && r3.Dot(heading, outward) > 0 {
				heading = r3.Scale(-1, heading)
			}
			at = along(at, heading, 0.8*grain)
		}
	}
	return m
}

// stamp draws a molecule in a random pose. Where its beads overlap, their density levels off as a protein's does.
func (s *scene) stamp(m molecule, centre r3.Vec, density float64) {
	z := s.direction()
	x := across(z, s.direction())
	y := r3.Cross(z, x)
	scale := 1 / (m.grain * m.grain)
	for _, bead := range m.beads {
		s.ball(along(along(along(centre, x, bead.X), y, bead.Y), z, bead.Z), m.grain, func(index int, offset r3.Vec) bool {
			s.Data[index] += float32(0.6 * bump(r3.Norm2(offset)*scale) * max(0, 1.3*density-float64(s.Data[index])))
			return true
		})
	}
}
