package clean

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/unwedge/unwedge/mrcio"
)

// image is one binned view, [y][x].
type image struct {
	nx, ny int
	values []float32
}

// viewOf shares the stack's memory.
func viewOf(stack *mrcio.Volume, view int) image {
	return image{stack.NX, stack.NY, stack.Section(view)}
}

// mapped returns an image of the same size, with the values that a function of the index gives.
func (m image) mapped(value func(i int) float32) image {
	out := image{m.nx, m.ny, make([]float32, len(m.values))}
	for i := range out.values {
		out.values[i] = value(i)
	}
	return out
}

// where lists the values that have a weight.
func (m image) where(weights image) (values []float32) {
	for i, weight := range weights.values {
		if weight > 0 {
			values = append(values, m.values[i])
		}
	}
	return values
}

// quantile is 0 for no values.
func quantile(values []float32, share float64) float32 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return sorted[int(share*float64(len(sorted)-1))]
}

// seenFrom is the view of a slab at one tilt as it would look at another, in degrees.
func (m image) seenFrom(from, to float64) image {
	cos := func(degrees float64) float64 { return max(math.Abs(math.Cos(degrees*math.Pi/180)), 0.2) }
	stretch, centre := cos(from)/cos(to), float64(m.nx-1)/2
	return m.mapped(func(i int) float32 {
		at := min(max(centre+(float64(i%m.nx)-centre)*stretch, 0), float64(m.nx-1))
		left, row := int(at), m.values[i-i%m.nx:]
		return row[left] + float32(at-float64(left))*(row[min(left+1, m.nx-1)]-row[left])
	})
}

// extreme gives the greatest value within so many bins in x and one in y, or the least for a sign of -1.
func (m image) extreme(sign float32, reachX int) image {
	return m.mapped(func(i int) float32 {
		x, y, best := i%m.nx, i/m.nx, sign*m.values[i]
		for row := max(0, y-1); row <= min(m.ny-1, y+1); row++ {
			for _, value := range m.values[row*m.nx+max(0, x-reachX) : row*m.nx+min(m.nx, x+reachX+1)] {
				if sign*value > best {
					best = sign * value
				}
			}
		}
		return sign * best
	})
}

// blurred is a Gaussian blur with nothing beyond the edges.
func (m image) blurred(sigma float64) image {
	kernel := make([]float32, int(3*sigma)+1)
	for i := range kernel {
		kernel[i] = float32(math.Exp(-float64(i*i) / (2 * sigma * sigma)))
	}
	pass := func(m image, step, length int) image {
		return m.mapped(func(i int) (sum float32) {
			at := i / step % length
			for d := max(1-len(kernel), -at); d < min(len(kernel), length-at); d++ {
				sum += kernel[max(d, -d)] * m.values[i+d*step]
			}
			return sum
		})
	}
	return pass(pass(m, 1, m.nx), m.nx, m.ny)
}

// smoothed is the weighted mean under a Gaussian. Far from all weights, wider means take over.
func (m image) smoothed(weights image, sigma float64) image {
	const handOver = 0.01 // of a full neighbourhood's weight
	sums := m.mapped(func(i int) float32 { return m.values[i] * weights.values[i] }).blurred(sigma)
	totals, least := weights.blurred(sigma), float32(handOver*2*math.Pi*sigma*sigma)
	wider := m.mapped(func(int) float32 { return 0 })
	if slices.Min(totals.values) < least && sigma < float64(max(m.nx, m.ny)) {
		wider = m.smoothed(weights, 3*sigma)
	}
	return m.mapped(func(i int) float32 {
		lacking := max(0, least-totals.values[i])
		return (sums.values[i] + lacking*wider.values[i]) / (totals.values[i] + lacking)
	})
}

// shading fits quadratic surfaces, which stand for uneven illumination and for a view's own level.
type shading struct {
	weights image
	normal  mat.Cholesky
}

const shadingTerms = 6

func newShading(weights image) *shading {
	s, normal := &shading{weights: weights}, make([]float64, shadingTerms*shadingTerms)
	for i, weight := range weights.values {
		terms := s.terms(i)
		for j := range normal {
			normal[j] += float64(weight) * terms[j/shadingTerms] * terms[j%shadingTerms]
		}
	}
	for term := range shadingTerms { // The ridge settles the terms that too few bins leave open.
		normal[term*(shadingTerms+1)] += 1e-6 * float64(len(weights.values))
	}
	s.normal.Factorize(mat.NewSymDense(shadingTerms, normal))
	return s
}

func (s *shading) terms(i int) [shadingTerms]float64 {
	nx, ny := s.weights.nx, s.weights.ny
	side := float64(max(nx, ny))
	x, y := float64(2*(i%nx)+1-nx)/side, float64(2*(i/nx)+1-ny)/side
	return [...]float64{1, x, y, x * x, x * y, y * y}
}

// of is the surface that best fits an image.
func (s *shading) of(m image) image {
	sums := make([]float64, shadingTerms)
	for i, weight := range s.weights.values {
		for j, term := range s.terms(i) {
			sums[j] += float64(weight*m.values[i]) * term
		}
	}
	solution := mat.NewVecDense(shadingTerms, sums)
	_ = s.normal.SolveVecTo(solution, solution) // The ridge keeps it well conditioned.
	return m.mapped(func(i int) float32 {
		sum := 0.0
		for j, term := range s.terms(i) {
			sum += sums[j] * term
		}
		return float32(sum)
	})
}

// remove takes the best surface from an image, and applies the weights.
func (s *shading) remove(m image) {
	for i, level := range s.of(m).values {
		m.values[i] = s.weights.values[i] * (m.values[i] - level)
	}
}
