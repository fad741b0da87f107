package phantom

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// Filling returns the matter between the large membranes of a slab: mostly cytoplasm, with a deviation of 1 and its ice near 0.
func Filling(ctx context.Context, nx, ny, nz int, random *rand.Rand) (*mrcio.Volume, error) {
	s := &scene{Volume: mrcio.NewVolume(nx, ny, nz), taken: make([]bool, nx*ny*nz), random: random}
	if s.chance(0.2) {
		var err error
		s.Volume, err = Varied(ctx, nx, ny, nz, random)
		if err != nil {
			return nil, err
		}
	} else {
		s.cytoplasm(s.logBetween(0.15, 1.2))
		// A cell's cytoplasm is continuous: small molecules fill the gaps between the large ones.
		if s.chance(0.4) {
			s.addTexture(s.Stats().Deviation * s.logBetween(0.2, 1.5))
		}
	}
	stats := s.Stats()
	ice := max(stats.Min, stats.Mean-stats.Deviation/2)
	for i, value := range s.Data {
		s.Data[i] = float32((float64(value) - ice) / max(stats.Deviation, 1e-6))
	}
	return s.Volume, ctx.Err()
}

// Thick returns a slab with large membranes, in ice or in a filling, which is mirrored to the slab's size. It repeats along x.
// Its membranes are those of 10 Å a voxel at a scale of 1, and of 20 Å at a scale of 0.5.
func Thick(filling *mrcio.Volume, nx, ny, nz int, scale float64, random *rand.Rand) *mrcio.Volume {
	s := &thickScene{scene: scene{Volume: mrcio.NewVolume(nx, ny, nz), random: random}, scale: scale}
	s.filling = s.mirrored(filling)
	s.inIce = s.chance(0.45)
	// Beside a membrane's peak of 1, molecules have a deviation of about a quarter.
	crowding := s.logBetween(0.08, 0.45)
	if s.inIce {
		crowding = max(0, s.between(-0.15, 0.08))
	}
	for i, value := range s.filling {
		s.Data[i] = float32(crowding) * value
	}
	s.width, s.apart = scale*s.between(0.7, 1.8), 0
	if s.chance(0.7) { // A bilayer's leaflets lie 25 to 40 Å apart.
		s.width, s.apart = scale*s.between(0.65, 1.1), scale*s.between(1.25, 2)
	}
	s.width = max(s.width, 0.55)
	half := float64(nz) / 2
	if s.chance(0.75) {
		half *= s.between(0.55, 0.98)
	}
	if s.inIce || s.chance(0.7) {
		s.addVesicles(half)
	}
	for s.chance(0.15) {
		s.addSheet()
	}
	s.mill(half)
	if s.chance(0.12) {
		s.addBeads(half)
	}
	return s.Volume
}

type thickScene struct {
	scene
	filling      []float32
	inIce        bool
	scale        float64
	width, apart float64 // of a membrane's leaflets, in voxels
}

// mirrored fills the scene's size with a volume, from a random corner on.
func (s *thickScene) mirrored(v *mrcio.Volume) []float32 {
	values := make([]float32, 0, len(s.Data))
	left, top, bottom := v.NX*s.random.IntN(2), s.random.IntN(2*v.NY), s.random.IntN(2*v.NZ)
	columns := make([]int, s.NX)
	for x := range columns {
		columns[x] = mirror(left+x, v.NX)
	}
	for line := range s.NZ * s.NY {
		source := v.Section(mirror(bottom+line/s.NY, v.NZ))[mirror(top+line%s.NY, v.NY)*v.NX:]
		for _, x := range columns {
			values = append(values, source[x])
		}
	}
	return values
}

// leaflets returns the density of a membrane, at a height above its middle.
func (s *thickScene) leaflets(height float64) float64 {
	offset := (math.Abs(height) - s.apart) / s.width
	if offset > 4 {
		return 0
	}
	return math.Exp(-offset * offset / 2)
}

// wrapped returns the shortest way along x in a scene that repeats.
func (s *thickScene) wrapped(dx float64) float64 {
	return dx - float64(s.NX)*math.Round(dx/float64(s.NX))
}

// addVesicles packs vesicles between faces that lie half a thickness from the middle.
// In ice the vesicles are whole. In a lamella the faces cut them.
func (s *thickScene) addVesicles(half float64) {
	type sphere struct {
		centre r3.Vec
		radius float64
	}
	var placed []sphere
	whole := s.inIce && s.chance(0.8)
	largest := min(0.46*float64(s.NX), 110*s.scale)
	for range int(s.logBetween(3, 40)) {
		next := sphere{s.point(), s.logBetween(min(12*s.scale, largest), largest)}
		next.centre.Y += s.between(-0.6, 0.6) * next.radius
		if whole {
			next.radius = min(next.radius, half-3)
			next.centre.Z = float64(s.NZ-1)/2 + s.between(-1, 1)*(half-3-next.radius)
		}
		fits := true
		for _, other := range placed {
			way := r3.Sub(next.centre, other.centre)
			way.X = s.wrapped(way.X)
			fits = fits && r3.Norm(way) > next.radius+other.radius
		}
		if fits {
			placed = append(placed, next)
			s.addVesicle(next.centre, next.radius)
		}
	}
}

// addVesicle draws an ellipsoid with its own contents, which may have more membranes inside, or be open like a cup.
func (s *thickScene) addVesicle(centre r3.Vec, radius float64) {
	first := s.direction()
	second := across(first, s.direction())
	uneven := s.logBetween(0.05, 0.45)
	axes := [3]r3.Vec{r3.Scale(1/radius, first), second, r3.Cross(first, second)}
	for i := 1; i < len(axes); i++ {
		axes[i] = r3.Scale(1/(radius*(1-uneven*s.random.Float64())), axes[i])
	}
	depths := []float64{0}
	for s.chance(0.3) {
		depths = append(depths, depths[len(depths)-1]+s.scale*s.between(5, 16))
	}
	lumen := max(0, s.between(-0.15, 0.3))
	cargo := max(0, s.between(-0.3, 0.35))
	peak := s.between(0.8, 1.2)
	opening := s.direction()
	rim := math.Inf(1)
	if s.chance(0.08) {
		rim = s.between(0, 0.8) * radius
		lumen = 0
		cargo = 0
	}
	reach := radius + s.apart + 4*s.width
	for _, turn := range []float64{-1, 0, 1} {
		s.ball(along(centre, r3.Vec{X: float64(s.NX)}, turn), reach, func(index int, offset r3.Vec) bool {
			var level, slope float64
			for _, axis := range axes {
				reduced := r3.Dot(offset, axis)
				level, slope = level+reduced*reduced, slope+reduced*reduced*r3.Norm2(axis)
			}
			height := (level - math.Sqrt(level)) / math.Sqrt(slope+1e-12)
			membrane := 0.0
			for _, depth := range depths {
				membrane += s.leaflets(height + depth)
			}
			membrane *= peak * softStep(rim-r3.Dot(offset, opening))
			outside := softStep((height - s.apart) / 2)
			contents := lumen*softStep(-height) + cargo*float64(s.filling[index])*softStep((-height-depths[len(depths)-1]-s.apart)/3)
			s.Data[index] = float32(outside*float64(s.Data[index]) + contents + membrane)
			return true
		})
	}
}

// softStep returns its argument, clamped to the range from 0 to 1.
func softStep(value float64) float64 { return min(max(value, 0), 1) }

// addSheet draws a membrane that is flat or gently waves, at any slope about x.
func (s *thickScene) addSheet() {
	sin, cos := math.Sincos(s.between(0, math.Pi))
	through := s.point()
	swing := max(0, s.between(-0.1, 0.2)) * float64(s.NX)
	for x := range s.NX {
		waveSin, waveCos := math.Sincos(2 * math.Pi * (float64(x) - through.X) / float64(s.NX))
		steepness := math.Hypot(1, 2*math.Pi*swing*waveCos/float64(s.NX))
		for line := range s.NZ * s.NY {
			height := (float64(line/s.NY)-through.Z)*cos + (float64(line%s.NY)-through.Y)*sin + swing*waveSin
			density := float32(s.leaflets(height / steepness))
			s.Data[line*s.NX+x] += density * max(0, 1-s.Data[line*s.NX+x])
		}
	}
}

// mill leaves empty ice beyond faces that lie half a thickness from the middle, and may slope along y.
func (s *thickScene) mill(half float64) {
	slope := s.between(-0.1, 0.1)
	for line := range s.NZ * s.NY {
		away := math.Abs(float64(line/s.NY) - float64(s.NZ-1)/2 - slope*float64(line%s.NY-s.NY/2))
		kept := float32(softStep((half - away) / 2))
		for x := range s.NX {
			s.Data[line*s.NX+x] *= kept
		}
	}
}

// addBeads scatters dense balls, most of them on the faces.
func (s *thickScene) addBeads(half float64) {
	radius := s.scale * s.between(2, 7)
	density := s.logBetween(1, 8)
	for range 1 + s.random.IntN(5) {
		centre := s.point()
		if s.chance(0.7) {
			centre.Z = float64(s.NZ-1)/2 + math.Copysign(half-radius, s.between(-1, 1))
		}
		s.ball(centre, radius+1, func(index int, offset r3.Vec) bool {
			s.Data[index] += float32(density * softStep(radius+0.5-r3.Norm(offset)))
			return true
		})
	}
}
