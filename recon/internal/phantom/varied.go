package phantom

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// Varied returns a specimen of a random kind and scale, in which dense is bright. No two are much alike,
// so a network that learns from many can't come to expect any one structure.
func Varied(ctx context.Context, nx, ny, nz int, random *rand.Rand) (*mrcio.Volume, error) {
	s := &scene{Volume: mrcio.NewVolume(nx, ny, nz), taken: make([]bool, nx*ny*nz), random: random}
	switch kind := random.Float64(); {
	case kind < 0.08:
		return Cell(ctx, nx, ny, nz, random.Uint64())
	case kind < 0.55:
		s.cytoplasm(s.logBetween(0.06, 1))
	case kind < 0.74:
		s.loneComplex()
	case kind < 0.84:
		s.solids()
	case kind < 0.9:
		s.sponge()
	default:
		s.addTexture(1)
	}
	if deviation := s.Stats().Deviation; s.chance(0.35) || deviation == 0 {
		s.addTexture(max(deviation, 1e-3) * s.logBetween(0.03, 1))
	}
	return s.Volume, ctx.Err()
}

// cytoplasm draws membranes, filaments and molecules, at about 10 to 40 Å a voxel. Molecules take about the share fill of the volume.
func (s *scene) cytoplasm(fill float64) {
	scale := s.logBetween(0.7, 2.4)
	cubes := float64(len(s.Data)) / (64 * 64 * 64)
	membrane := s.membraneProfile(scale)
	if s.chance(0.3) {
		s.sheets(membrane, 1.5*scale)
	}
	for range int(s.between(0, 14) * cubes / scale) {
		s.ellipsoid(s.point(), scale*s.logBetween(4, 20), 0.3, 3*scale, membrane(s.between(-0.1, 0.35)))
	}
	for range max(0, int(s.between(-12, 12)*cubes)) {
		s.tube(scale * s.logBetween(0.8, 5))
	}
	for radius := scale * s.between(3.5, 7); radius > 1.5; radius *= s.between(0.6, 0.85) {
		kind := s.newMolecule(radius, s.between(1.3, 2.2))
		density := s.between(0.6, 1.3)
		wanted := int(math.Ceil(s.between(0.1, 0.6) * fill * float64(len(s.Data)) / (4.2 * radius * radius * radius)))
		for tries := 10 * wanted; tries > 0 && wanted > 0; tries-- {
			if centre := s.point(); s.free(centre, 0.8*radius) {
				s.stamp(kind, centre, density)
				s.claim(centre, 0.8*radius)
				wanted--
			}
		}
	}
}

// loneComplex draws one large molecule, or a few, in empty ice.
func (s *scene) loneComplex() {
	side := float64(min(s.NX, s.NZ))
	kind := s.newMolecule(side*s.between(0.28, 0.55), s.logBetween(1.4, 4))
	middle := r3.Vec{X: float64(s.NX) / 2, Y: s.between(0.2, 0.8) * float64(s.NY), Z: float64(s.NZ) / 2}
	s.stamp(kind, along(middle, s.direction(), s.between(0, side/10)), 1)
	for s.chance(0.2) {
		s.stamp(kind, s.point(), 1)
	}
}

// solids draws overlapping bodies of even density, some of them hollows.
func (s *scene) solids() {
	edge := s.logBetween(0.5, 2.5)
	largest := s.logBetween(6, 30)
	for range int(s.logBetween(4, 60)) {
		density := s.between(-0.3, 1)
		s.ellipsoid(s.point(), s.logBetween(2, largest), 0.7, edge, func(height float64) (float64, bool) {
			return density * min(max(0.5-height/edge, 0), 1), false
		})
	}
}

// profile gives the density at a height above a surface, and whether nothing else fits there.
type profile func(height float64) (density float64, taken bool)

// membraneProfile returns a membrane of one layer or two leaflets, over a lumen of some density.
func (s *scene) membraneProfile(scale float64) func(lumen float64) profile {
	width := scale * s.between(0.6, 1.1)
	apart := 0.0
	peak := s.between(0.5, 1.3)
	if scale > 1.2 && s.chance(0.6) {
		width, apart = scale*s.between(0.4, 0.6), scale*s.between(0.8, 1.1)
	}
	return func(lumen float64) profile {
		return func(height float64) (float64, bool) {
			offset := (math.Abs(height) - apart) / width
			return peak*math.Exp(-offset*offset/2) + lumen*min(max(-height, 0), 1), offset < 1
		}
	}
}

// ellipsoid draws a profile about a surface, out to a reach. Its axes differ by up to a share.
func (s *scene) ellipsoid(centre r3.Vec, radius, uneven, reach float64, p profile) {
	first := s.direction()
	second := across(first, s.direction())
	axes := [3]r3.Vec{first, second, r3.Cross(first, second)}
	radii := [3]float64{radius, 0, 0}
	radii[1] = radius * (1 - uneven*s.random.Float64())
	radii[2] = radius * (1 - uneven*s.random.Float64())
	s.ball(centre, radius+reach, func(index int, offset r3.Vec) bool {
		var level, slope float64
		for i, axis := range axes {
			reduced := r3.Dot(offset, axis) / radii[i]
			level, slope = level+reduced*reduced, slope+reduced*reduced/(radii[i]*radii[i])
		}
		s.draw(index, p, (level-math.Sqrt(level))/math.Sqrt(slope+1e-12))
		return true
	})
}

func (s *scene) draw(index int, p profile, height float64) {
	density, taken := p(height)
	s.Data[index] += float32(density)
	s.taken[index] = s.taken[index] || taken
}

// tube draws a filament of one strand or of several around a hollow, which may wind.
func (s *scene) tube(radius float64) {
	strands := 1 + int(2.5*radius)
	grain := s.between(1.5, 2.3)
	twist := s.between(-0.3, 0.3)
	if radius < 2 {
		strands = 1 + s.random.IntN(2)
		twist = s.between(-3, 3)
	}
	start := s.point()
	heading := s.direction()
	bend := r3.Scale(0.01/radius, s.direction())
	side := across(heading, s.direction())
	peak := s.between(0.3, 0.6)
	for step := -64.0; step < 64; step++ {
		centre := along(along(start, heading, step), bend, step*step/2)
		for strand := range strands {
			s.bead(around(centre, heading, side, 0.8*radius, twist*step/radius+2*math.Pi*float64(strand)/float64(strands)), grain, peak)
		}
		s.claim(centre, radius)
	}
}

func (s *scene) chance(share float64) bool { return s.random.Float64() < share }

func (s *scene) logBetween(low, high float64) float64 {
	return low * math.Pow(high/low, s.random.Float64())
}
