package movie

import (
	"math"

	"github.com/unwedge/unwedge/recon/fft"
)

// A specimen in thin ice has little contrast below the CTF's first peak. If it drifts by that peak's period, its fractions agree
// in no ring, and a fit from standstill never starts. So straight paths of every length and direction are tried as well.

const (
	searchCells   = 64 // along each axis of frequency, which lets correlations reach half as many binned pixels
	searchSamples = 2  // of a correlation, in each binned pixel
	searchReach   = 20 // binned pixels between the first fraction and the last
)

// search returns the straight path on which the fractions agree best, in binned pixels, or nil if chance could explain that.
func (t *tracker) search(fractions int) (best [][2]float64) {
	// Among the thousands of paths, chance reaches about four deviations.
	bestScore := 5.0
	correlations := t.correlate(fractions)
	const side = searchCells * searchSamples
	for _, decay := range []float64{0.01, 2.5} { // of the speed over the movie, in powers of e
		covered := make([]float64, fractions) // the share of the way, at each fraction
		for i := range covered {
			covered[i] = math.Expm1(-decay*float64(i)/float64(fractions-1)) / math.Expm1(-decay)
		}
		for y := -searchReach * searchSamples; y <= searchReach*searchSamples; y++ {
			for x := -searchReach * searchSamples; x <= searchReach*searchSamples; x++ {
				score := 0.0
				for _, c := range correlations {
					apart := covered[c.later] - covered[c.earlier]
					score += c.values[int(apart*float64(y)+side+0.5)%side*side+int(apart*float64(x)+side+0.5)%side]
				}
				if score /= math.Sqrt(float64(len(correlations))); score > bestScore {
					bestScore = score
					best = make([][2]float64, fractions)
					for i, share := range covered {
						best[i] = [2]float64{share * float64(x) / searchSamples, share * float64(y) / searchSamples}
					}
				}
			}
		}
	}
	return best
}

// correlation is that of two fractions, by the later one's shift from the earlier. It is circular, and in deviations of chance.
type correlation struct {
	earlier, later int
	values         []float64 // [y][x]
}

// correlate returns the correlation of each pair of fractions, with every ring at equal power.
// Only small shifts matter, so neighbouring waves are pooled in cells, which makes the transforms small.
func (t *tracker) correlate(fractions int) (correlations []correlation) {
	const side = searchCells * searchSamples
	plan := fft.NewPlan(side, side, 1)
	cells := make([][]int, len(t.rings))
	weights := make([]float64, len(t.rings))
	for number, r := range t.rings {
		power := 0.0
		for i, w := range r.waves {
			// The first column of a real spectrum needs its mirror image, so its waves join the second.
			column := max(1, int(w.kx*searchCells+0.5))
			cells[number] = append(cells[number], int(w.ky*searchCells+side+0.5)%side*plan.Columns+column)
			for _, spectrum := range r.spectra[:fractions] {
				power += squared(spectrum[i])
			}
		}
		if power > 0 {
			weights[number] = float64(len(r.waves)) / power
		}
	}
	for later := range fractions {
		for earlier := range later {
			pooled := make([]complex128, side*plan.Columns)
			energy := 0.0
			for number, r := range t.rings {
				weight := float32(weights[number])
				for i, cell := range cells[number] {
					a, b := r.spectra[earlier][i], r.spectra[later][i]
					product := b * complex(weight*real(a), -weight*imag(a))
					pooled[cell] += complex128(product)
					energy += squared(product)
				}
			}
			c := correlation{earlier, later, make([]float64, 0, side*side)}
			for _, row := range plan.Inverse(pooled) {
				for _, value := range row {
					c.values = append(c.values, value*side*side/math.Sqrt(2*energy+math.SmallestNonzeroFloat64))
				}
			}
			correlations = append(correlations, c)
		}
	}
	return correlations
}
