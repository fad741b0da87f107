package phantom

import (
	"math"
	"math/rand/v2"
	"slices"
)

// ShapeSide is the side of the views that the shapes are made for, in pixels.
const ShapeSide = 128

// Shapes makes specimens that aren't even, crowded slabs. Their matter is denser than its surroundings, as real matter is.
type Shapes struct{ random *rand.Rand }

// NewShapes returns a maker of shapes. The same seed gives the same shapes.
func NewShapes(seed uint64) Shapes { return Shapes{rand.New(rand.NewPCG(seed, 11))} }

func (s Shapes) between(low, high float64) float64 { return low + (high-low)*s.random.Float64() }

// Layer returns particles between two heights, all over the field and beyond it.
func (s Shapes) Layer(bottom, top, voxelsEach, sigma, peak float64) []Blob {
	const halfWidth, halfHeight = 1.1 * ShapeSide, 0.7 * ShapeSide
	blobs := make([]Blob, int(4*halfWidth*halfHeight*(top-bottom)/voxelsEach))
	for i := range blobs {
		blobs[i] = Blob{s.between(-halfWidth, halfWidth), s.between(-halfHeight, halfHeight), s.between(bottom, top), sigma, peak}
	}
	return blobs
}

// Cell returns a level slab of particles about z = 0.
func (s Shapes) Cell(thickness float64) []Blob {
	return s.Layer(-thickness/2, thickness/2, 900, 1.4, 1)
}

// Gold returns a sparse layer of dense beads.
func (s Shapes) Gold(height float64) []Blob { return s.Layer(height-0.5, height+0.5, 900, 2, 12) }

// WedgeCell returns a cell with a flat bottom, which thickens across the tilt axis from nothing to 64 within the field.
func (s Shapes) WedgeCell() []Blob {
	return slices.DeleteFunc(s.Layer(-20, 50, 500, 1.4, 1), func(b Blob) bool { return b.Z > 12+b.X/2 })
}

// Interfaces returns two layers of particles 40 apart. The upper one has a share of the lower one's particles.
func (s Shapes) Interfaces(share float64) []Blob {
	return slices.Concat(s.Layer(-21, -19, 400, 1.8, 1), s.Layer(19, 21, 400/share, 1.8, 1))
}

// Vesicle returns a bare membrane about (x, y, z).
func Vesicle(x, y, z, radius float64) []Blob {
	blobs := make([]Blob, int(4*math.Pi*radius*radius/2))
	for i := range blobs {
		height := 1 - (2*float64(i)+1)/float64(len(blobs))
		sin, cos := math.Sincos(math.Pi * (3 - math.Sqrt(5)) * float64(i)) // The golden angle spreads the points evenly.
		across := radius * math.Sqrt(1-height*height)
		blobs[i] = Blob{x + across*cos, y + across*sin, z + radius*height, 1, 0.1}
	}
	return blobs
}

// Virus returns a membrane with spikes and contents, 54 across in all.
func (s Shapes) Virus(x, y, z float64) []Blob {
	blobs := Vesicle(x, y, z, 22)
	for i := range 90 {
		radius := 27.0
		if i%3 == 0 {
			radius = s.between(0, 17)
		}
		height := s.between(-1, 1)
		sin, cos := math.Sincos(s.between(0, 2*math.Pi))
		across := radius * math.Sqrt(1-height*height)
		blobs = append(blobs, Blob{x + across*cos, y + across*sin, z + radius*height, 1.3, 1})
	}
	return blobs
}

// Viruses returns two rows of viruses across the field.
func (s Shapes) Viruses() (blobs []Blob) {
	for column := -2; column <= 2; column++ {
		for _, y := range []float64{-34, 34} {
			blobs = append(blobs, s.Virus(68*float64(column)+s.between(-6, 6), y+s.between(-6, 6), s.between(-2, 2))...)
		}
	}
	return blobs
}

// Needle returns a solid rod 36 across with grains in it. It lies along the tilt axis.
func (s Shapes) Needle() []Blob {
	const radius = 18
	blobs := s.Layer(-radius, radius, 600, 1.5, 1)
	for y := -0.7 * ShapeSide; y < 0.7*ShapeSide; y += 3 {
		for x := -radius; x <= radius; x += 3 {
			for z := -radius; z <= radius; z += 3 {
				blobs = append(blobs, Blob{float64(x), y, float64(z), 2, 0.1})
			}
		}
	}
	return slices.DeleteFunc(blobs, func(b Blob) bool { return math.Hypot(b.X, b.Z) > radius })
}

// Crystal returns a solid octahedron with no features inside, 56 from tip to tip. Its faces lie askew.
func Crystal() (blobs []Blob) {
	const radius, step = 28, 2
	sin, cos := math.Sincos(0.5)
	for x := -radius; x <= radius; x += step {
		for y := -radius; y <= radius; y += step {
			for z := -radius; z <= radius; z += step {
				u := float64(x)
				v := float64(y)
				w := float64(z)
				if math.Abs(u)+math.Abs(v)+math.Abs(w) <= radius {
					u, v = u*cos-v*sin, u*sin+v*cos
					blobs = append(blobs, Blob{u + 6, v*cos - w*sin, v*sin + w*cos, 1.4, 1})
				}
			}
		}
	}
	return blobs
}

// Tubes returns smooth, hollow tubes that run along the tilt axis.
func (s Shapes) Tubes() (blobs []Blob) {
	const radius, round = 5, 16
	for range 10 {
		x, z := s.between(-60, 60), s.between(-14, 14)
		for y := -0.7 * ShapeSide; y < 0.7*ShapeSide; y += 1.5 {
			for i := range round {
				sin, cos := math.Sincos(2 * math.Pi * float64(i) / round)
				blobs = append(blobs, Blob{x + radius*cos, y, z + radius*sin, 1.1, 0.2})
			}
		}
	}
	return blobs
}
