package clean

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// pixelsWhere returns the pixels whose weight is above 0.
func pixelsWhere(m, weights imageops.Image) (values []float32) {
	for i, weight := range weights.Pixels {
		if weight > 0 {
			values = append(values, m.Pixels[i])
		}
	}
	return values
}

// quantile returns the value that has the given share of the values below it, or 0 if there are none.
func quantile(values []float32, share float64) float32 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return sorted[int(share*float64(len(sorted)-1))]
}

// seenFrom stretches a view of a slab from one tilt to another, both in degrees.
func seenFrom(m imageops.Image, from, to float64) imageops.Image {
	cos := func(degrees float64) float64 { return max(math.Abs(math.Cos(degrees*math.Pi/180)), 0.2) }
	stretch := cos(from) / cos(to)
	centre := float64(m.Width-1) / 2
	return m.Tabulate(func(i int) float32 {
		at := min(max(centre+(float64(i%m.Width)-centre)*stretch, 0), float64(m.Width-1))
		left := int(at)
		row := m.Pixels[i-i%m.Width:]
		return row[left] + float32(at-float64(left))*(row[min(left+1, m.Width-1)]-row[left])
	})
}

// extreme returns each pixel's maximum within reachX pixels in x and one pixel in y. With a sign of -1 it returns the minimum.
func extreme(m imageops.Image, sign float32, reachX int) imageops.Image {
	return m.Tabulate(func(i int) float32 {
		x := i % m.Width
		y := i / m.Width
		best := sign * m.Pixels[i]
		for row := max(0, y-1); row <= min(m.Height-1, y+1); row++ {
			for _, value := range m.Pixels[row*m.Width+max(0, x-reachX) : row*m.Width+min(m.Width, x+reachX+1)] {
				if sign*value > best {
					best = sign * value
				}
			}
		}
		return sign * best
	})
}

func eroded(mask imageops.Image) imageops.Image { return extreme(mask, -1, 1) }

func dilated(mask imageops.Image) imageops.Image { return extreme(mask, 1, 1) }

// gaussian returns the kernel of a Gaussian blur, with a weight of 1 at its centre.
func gaussian(sigma float64) []float32 {
	kernel := make([]float32, int(3*sigma)+1)
	for i := range kernel {
		kernel[i] = float32(math.Exp(-float64(i*i) / (2 * sigma * sigma)))
	}
	return kernel
}

// smoothed returns the weighted mean under a Gaussian. Where the Gaussian covers hardly any weight, wider ones take over.
func smoothed(m, weights imageops.Image, sigma float64) imageops.Image {
	const handOver = 0.01 // of a full neighbourhood's weight
	sums := m.Tabulate(func(i int) float32 { return m.Pixels[i] * weights.Pixels[i] }).Blurred(gaussian(sigma))
	totals := weights.Blurred(gaussian(sigma))
	least := float32(handOver * 2 * math.Pi * sigma * sigma)
	wider := imageops.NewImage(m.Width, m.Height)
	if slices.Min(totals.Pixels) < least && sigma < float64(max(m.Width, m.Height)) {
		wider = smoothed(m, weights, 3*sigma)
	}
	return m.Tabulate(func(i int) float32 {
		lacking := max(0, least-totals.Pixels[i])
		return (sums.Pixels[i] + lacking*wider.Pixels[i]) / (totals.Pixels[i] + lacking)
	})
}

// shading fits quadratic surfaces to a view, which stand for uneven illumination and for the view's own level.
type shading struct {
	weights imageops.Image
	normal  mat.Cholesky
}

const shadingTerms = 6

func newShading(weights imageops.Image) *shading {
	s := &shading{weights: weights}
	normal := make([]float64, shadingTerms*shadingTerms)
	for i, weight := range weights.Pixels {
		terms := s.terms(i)
		for j := range normal {
			normal[j] += float64(weight) * terms[j/shadingTerms] * terms[j%shadingTerms]
		}
	}
	for term := range shadingTerms { // A ridge settles the terms that too few bins would leave undetermined.
		normal[term*(shadingTerms+1)] += 1e-6 * float64(len(weights.Pixels))
	}
	s.normal.Factorize(mat.NewSymDense(shadingTerms, normal))
	return s
}

func (s *shading) terms(i int) [shadingTerms]float64 {
	nx, ny := s.weights.Width, s.weights.Height
	side := float64(max(nx, ny))
	x, y := float64(2*(i%nx)+1-nx)/side, float64(2*(i/nx)+1-ny)/side
	return [...]float64{1, x, y, x * x, x * y, y * y}
}

// of returns the surface that best fits an image.
func (s *shading) of(m imageops.Image) imageops.Image {
	sums := make([]float64, shadingTerms)
	for i, weight := range s.weights.Pixels {
		for j, term := range s.terms(i) {
			sums[j] += float64(weight*m.Pixels[i]) * term
		}
	}
	solution := mat.NewVecDense(shadingTerms, sums)
	_ = s.normal.SolveVecTo(solution, solution) // The ridge keeps it well conditioned.
	return m.Tabulate(func(i int) float32 {
		sum := 0.0
		for j, term := range s.terms(i) {
			sum += sums[j] * term
		}
		return float32(sum)
	})
}

// remove subtracts the best surface from an image, and multiplies the rest by the weights.
func (s *shading) remove(m imageops.Image) {
	for i, level := range s.of(m).Pixels {
		m.Pixels[i] = s.weights.Pixels[i] * (m.Pixels[i] - level)
	}
}

// shadings holds the shading of each view of a stack.
type shadings []*shading

func (s shadings) remove(pool *parallel.Pool, views *mrcio.Volume) {
	pool.For(views.NZ, func(_, view int) { s[view].remove(imageops.ViewOf(views, view)) })
}
