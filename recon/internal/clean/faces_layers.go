package clean

import (
	"context"
	"math"
	"math/cmplx"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/unwedge/unwedge/mrcio"
)

// The layers outside a box are tested on held-out views. At one frequency, a specimen that fills the box gives the views y
// a known covariance C, or K = ratio C + I with noise. K⁻¹ y then holds each view's residual after all the other views have
// predicted it. If the box holds everything, those residuals are noise. If it doesn't, they come into phase when they are
// back-projected into the missing layer.

const (
	kyBands       = 4    // bands of frequency along y, each with its own ratio of signal to noise
	fineFrequency = 0.25 // cycles a bin, between coarse and fine detail
)

// layer is the evidence of held-out views for one layer outside a box.
type layer struct {
	reach        float64 // pixels from the box's face to the layer's far side
	significance float64 // of its detail, in standard errors
	// These are the variances of its coarse and of its fine detail, as shares of the whole box's.
	coarseShare, fineShare float64
}

// score sums the evidence for a layer over frequencies.
type score struct {
	excess   float64 // the energy of the back-projected residuals, less what noise would give
	variance float64 // of the excess, if the layer is empty
	response float64 // the excess of a layer that holds as much as the whole box
}

func (s *score) add(other score) {
	s.excess += other.excess
	s.variance += other.variance
	s.response += other.response
}

func (s score) share() float64 { return s.excess / max(s.response, math.SmallestNonzeroFloat32) }

// layerScores are the scores of a layer's coarse and of its fine detail.
type layerScores [2]score

// layering cuts half of a box, and the space beyond its face, into layers of about a bin.
type layering struct {
	step         float64 // bins
	inner, outer int     // counts of layers
}

// outerLayers tests the layers below and above a box, from its faces outwards, as far as half of the field's width.
func (d *slabDetail) outerLayers(ctx context.Context, faces Faces) (below, above []layer, err error) {
	pixelsABin := d.factor * math.Cos(d.xAxisTilt) // Heights in bins are perpendicular to the tilt axis.
	half := faces.Thickness() / 2 / pixelsABin
	l := layering{step: half / math.Ceil(half), inner: int(math.Ceil(half))}
	l.outer = int(float64(d.stack.NX) / 2 / max(l.step, 0.5))
	spectra, err := d.spectra(ctx, faces.Middle()/pixelsABin)
	if err != nil {
		return nil, nil, err
	}
	columns := make([][]layerScores, spectra.NX/2)
	d.pool.For(len(columns), func(_, column int) { columns[column] = d.scoreColumn(spectra, column, l) })
	layers := make([]layer, 2*l.outer)
	for i := range layers {
		var coarse, fine score
		for _, scores := range columns {
			coarse.add(scores[i][0])
			fine.add(scores[i][1])
		}
		layers[i] = layer{
			reach:        float64(i%l.outer+1) * l.step * pixelsABin,
			significance: (coarse.excess + fine.excess) / math.Sqrt(max(coarse.variance+fine.variance, math.SmallestNonzeroFloat32)),
			coarseShare:  coarse.share(),
			fineShare:    fine.share(),
		}
	}
	return layers[:l.outer], layers[l.outer:], ctx.Err()
}

// scoreColumn scores the layers below the box and then those above it, at one frequency along x.
func (d *slabDetail) scoreColumn(spectra *mrcio.Volume, column int, l layering) []layerScores {
	kx := d.frequency(column)
	scores := make([]layerScores, 2*l.outer)
	var views []int
	var tangents []float64
	for view, angle := range d.angles {
		if kx < math.Cos(angle)/2 { // Steeper views foreshorten this frequency past their bins.
			views, tangents = append(views, view), append(tangents, math.Tan(angle))
		}
	}
	if len(views) < fewestTested {
		return scores
	}
	pairs := newPairs(tangents, kx, float64(d.stack.NX), l)
	model, ok := newBoxModel(pairs.boxCovariance(l.inner))
	for band := 0; ok && band < kyBands; band++ {
		first, last := band*spectra.NY/kyBands, (band+1)*spectra.NY/kyBands
		if first == last {
			continue
		}
		held := model.holdOut(bandOf(spectra, views, column, first, last))
		detail := 0
		if math.Hypot(kx, (float64(band)+0.5)/(2*kyBands)) > fineFrequency {
			detail = 1
		}
		count := float64(last - first)
		weight := held.weight()
		for i := range l.outer {
			cosines, sines := pairs.cosines.RawRowView(l.inner+i), pairs.sines.RawRowView(l.inner+i)
			even := floats.Dot(cosines, held.real)
			odd := floats.Dot(sines, held.imaginary)
			expected := floats.Dot(cosines, held.expected)
			for side, energy := range [2]float64{even - odd, even + odd} {
				scores[side*l.outer+i][detail].add(score{
					excess:   count * weight * held.trust() * (energy - expected),
					variance: count * weight * weight * expected * expected,
					response: count * weight * held.trust() * held.ratio * expected * expected,
				})
			}
		}
	}
	return scores
}

// bandOf gathers a range of ky from a column, with a row for each view. The real parts come first, and then the imaginary ones.
func bandOf(spectra *mrcio.Volume, views []int, column, first, last int) *mat.Dense {
	band := mat.NewDense(len(views), 2*(last-first), nil)
	for row, view := range views {
		for ky := first; ky < last; ky++ {
			band.Set(row, ky-first, float64(spectra.At(2*column, ky, view)))
			band.Set(row, last-first+ky-first, float64(spectra.At(2*column+1, ky, view)))
		}
	}
	return band
}

// pairs holds the covariance that each layer above a box's middle gives each pair of views.
// A row is a layer, with the pairs in the order of [lowerTriangle]. A layer below the middle has the opposite sines.
type pairs struct {
	views          int
	cosines, sines *mat.Dense
}

func newPairs(tangents []float64, kx, width float64, l layering) pairs {
	n := len(tangents)
	layers := l.inner + l.outer
	p := pairs{n, mat.NewDense(layers, n*(n+1)/2, nil), mat.NewDense(layers, n*(n+1)/2, nil)}
	overlaps := windowOverlaps()
	pair := 0
	for i := range n {
		for j := range i + 1 {
			slide := (tangents[i] - tangents[j]) * l.step // bins from one layer to the next
			phase := math.Pi * kx * slide
			value := cmplx.Rect(sinc(phase), -phase)
			turn := cmplx.Rect(1, -2*phase)
			for layer := range layers {
				// The further a layer is from the middle, the less of it both views have in their field.
				apart := int(math.Abs(slide)*(float64(layer)+0.5)/width*float64(len(overlaps)) + 0.5)
				if apart >= len(overlaps) {
					break
				}
				p.cosines.Set(layer, pair, overlaps[apart]*real(value))
				p.sines.Set(layer, pair, overlaps[apart]*imag(value))
				value *= turn
			}
			pair++
		}
	}
	return p
}

func sinc(x float64) float64 {
	if x == 0 {
		return 1
	}
	return math.Sin(x) / x
}

// windowOverlaps returns the correlation of [fieldWindow] with itself, at shifts from 0 to the field's width.
var windowOverlaps = sync.OnceValue(func() []float64 {
	const samples = 1024
	window := make([]float64, samples)
	overlaps := make([]float64, samples)
	for i := range window {
		window[i] = fieldWindow((float64(i)+0.5)/samples - 0.5)
	}
	for shift := range overlaps {
		overlaps[shift] = floats.Dot(window[shift:], window[:samples-shift]) / floats.Dot(window, window)
	}
	return overlaps
})

// boxCovariance returns the covariance for a specimen that evenly fills the given number of layers on each side of the middle.
func (p pairs) boxCovariance(layers int) *mat.SymDense {
	mean := make([]float64, p.views*(p.views+1)/2)
	for layer := range layers {
		floats.AddScaled(mean, 1/float64(layers), p.cosines.RawRowView(layer))
	}
	covariance := mat.NewSymDense(p.views, nil)
	for i := range p.views {
		for j := range i + 1 {
			covariance.SetSym(i, j, mean[i*(i+1)/2+j])
		}
	}
	return covariance
}

// lowerTriangle lists a function's values for the pairs of n views. A pair of different views counts twice, once for each order.
func lowerTriangle(n int, value func(i, j int) float64) []float64 {
	values := make([]float64, 0, n*(n+1)/2)
	for i := range n {
		for j := range i {
			values = append(values, 2*value(i, j))
		}
		values = append(values, value(i, i))
	}
	return values
}

// boxModel is a box's covariance as its eigenvectors and eigenvalues, which serve any ratio of signal to noise.
type boxModel struct {
	vectors mat.Dense
	values  []float64
}

func newBoxModel(covariance *mat.SymDense) (m boxModel, ok bool) {
	var eigen mat.EigenSym
	if !eigen.Factorize(covariance, true) {
		return m, false
	}
	eigen.VectorsTo(&m.vectors)
	for _, value := range eigen.Values(nil) {
		m.values = append(m.values, max(value, 0))
	}
	return m, true
}

// residuals are the mean products of held-out residuals in units of the noise, in the order of [lowerTriangle].
type residuals struct {
	ratio           float64 // of signal to noise
	noise           float64 // the noise's variance, as a share of the spectra's
	real, imaginary []float64
	expected        []float64 // of the real parts, if the box holds everything
}

// weight returns the band's weight. It levels off, since a strong band is limited by the model's errors and not by its noise.
func (r residuals) weight() float64 { return r.ratio / (1 + r.ratio/2) }

// trust returns a factor that falls from 1 to 0 as the noise vanishes. Without noise, the residuals show only
// the errors of the model and of interpolation.
func (r residuals) trust() float64 {
	const leastNoise = 1e-2
	return r.noise / (r.noise + leastNoise)
}

// holdOut predicts each view of a band from all the others.
func (m *boxModel) holdOut(band *mat.Dense) residuals {
	n, parts := band.Dims()
	var modes, left, weighted mat.Dense
	modes.Mul(m.vectors.T(), band)
	powers := make([]float64, n)
	for mode := range powers {
		powers[mode] = floats.Dot(modes.RawRowView(mode), modes.RawRowView(mode)) / float64(parts/2)
	}
	ratio, noise := m.likeliestLevels(powers)
	weighted.Apply(func(_, mode int, value float64) float64 { return value / (1 + ratio*m.values[mode]) }, &m.vectors)
	left.Mul(&weighted, &modes)
	scale := 1 / max(noise*float64(parts/2), math.SmallestNonzeroFloat32)
	return residuals{
		ratio: ratio,
		noise: noise,
		real:  lowerTriangle(n, func(i, j int) float64 { return scale * floats.Dot(left.RawRowView(i), left.RawRowView(j)) }),
		imaginary: lowerTriangle(n, func(i, j int) float64 {
			a, b := left.RawRowView(i), left.RawRowView(j)
			return scale * (floats.Dot(a[parts/2:], b[:parts/2]) - floats.Dot(a[:parts/2], b[parts/2:]))
		}),
		expected: lowerTriangle(n, func(i, j int) float64 { return floats.Dot(weighted.RawRowView(i), m.vectors.RawRowView(j)) }),
	}
}

// likeliestLevels returns the ratio of signal to noise, and the noise's variance, that best explain the power of each eigenvector.
func (m *boxModel) likeliestLevels(powers []float64) (ratio, noise float64) {
	const least, greatest, step = 1.0 / 64, 32, 1.2
	best := math.Inf(1)
	for trial := least; trial <= greatest; trial *= step {
		mean := 0.0
		determinant := 1.0
		for mode, power := range powers {
			mean += power / (1 + trial*m.values[mode]) / float64(len(powers))
			determinant *= 1 + trial*m.values[mode]
		}
		if misfit := float64(len(powers))*math.Log(mean) + math.Log(determinant); misfit < best {
			best, ratio, noise = misfit, trial, mean
		}
	}
	return ratio, noise
}
