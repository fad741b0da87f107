package align

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/recon/internal/simd"
)

const bands = 8 // ranges of |ky|, each with its own matrices

// block is a part of the spectrum in which one matrix predicts each view from the others.
type block struct {
	kx, ky  [2]int    // half-open ranges; the opposite ky belong to the block too
	weights []float32 // from [part][lane] of the views to [part][lane] of the predictions; nil where there is no signal
}

// ties holds how firmly each pair of views is held together by one pixel that both show. Each array is [view][view].
type ties struct {
	stiffness [2][]float64 // the curvature of the log-likelihood with respect to their relative shift, along x and y
	agreement []float64    // the second view's expected part in the product of the first with its prediction
}

func newTies(views int) ties {
	return ties{[2][]float64{make([]float64, views*views), make([]float64, views*views)}, make([]float64, views*views)}
}

// runs returns the block's two half-open ranges of ky: the positive frequencies and the negative ones.
func (b *block) runs(height int) [2][2]int {
	return [2][2]int{b.ky, {height + 1 - b.ky[1], height + 1 - max(b.ky[0], 1)}}
}

// newBlocks divides the spectrum into blocks.
// They widen in proportion to kx, because the coherence of two views changes with the relative change in kx.
func (g *grid) newBlocks() (blocks []block) {
	half := (g.height + 1) / 2
	for kx := 0; kx < g.columns(); kx += 1 + kx/10 {
		for band := range bands {
			ky := [2]int{band * half / bands, (band + 1) * half / bands}
			blocks = append(blocks, block{kx: [2]int{kx, min(kx+1+kx/10, g.columns())}, ky: ky})
		}
	}
	return blocks
}

// newPredictor solves for every block's matrix, and sums the ties.
// The matrices apply to spectra that have been multiplied by the comparison's gains.
func (c *comparison) newPredictor(model *tiltModel, expected coherence) {
	tangents, _ := stretches(model)
	c.blocks = c.newBlocks()
	c.ties = newTies(c.count)
	n := c.count
	columns := make([]ties, len(c.blocks)/bands)
	c.pool.For(len(columns), func(_, column int) {
		blocks := c.blocks[column*bands:][:bands]
		kx := float64(blocks[0].kx[0]+blocks[0].kx[1]-1) / 2 / float64(c.width*c.binning)
		covariance, inverse := make([]complex128, n*n), make([]complex128, n*n)
		for i := range n {
			for j := range n {
				// Views far apart also share less because each one's layers slide out of the field.
				apart := tangents[i] - tangents[j]
				covariance[i*n+j] = expected.at(kx*apart) * complex(math.Exp(-math.Abs(apart)*expected.thickness/(3*model.field[0])), 0)
			}
		}
		columns[column] = newTies(n)
		for i := range blocks {
			c.solveBlock(&blocks[i], &columns[column], covariance, inverse)
		}
	})
	for _, column := range columns {
		floats.Add(c.ties.agreement, column.agreement)
		floats.Add(c.ties.stiffness[0], column.stiffness[0])
		floats.Add(c.ties.stiffness[1], column.stiffness[1])
	}
}

// solveBlock sets a block's weights from the covariance of the views' signals, and adds the block's ties to sums.
// Inverse is scratch memory of the covariance's size.
func (c *comparison) solveBlock(b *block, sums *ties, covariance, inverse []complex128) {
	const leastSignal = 0.02
	n := c.count
	shares := make([]float64, c.count)
	var count, alongX, alongY, total float64
	for kx := b.kx[0]; kx < b.kx[1]; kx++ {
		for _, run := range b.runs(c.height) {
			for ky := run[0]; ky < run[1]; ky++ {
				both := float64(min(kx+1, 2)) // A coefficient stands for its opposite too.
				power := 0.0
				for i, ring := range c.ringsOf(kx, ky) {
					square := both * c.signal[i][ring] * c.signal[i][ring]
					shares[i] += square
					power += square
				}
				// A pull is a difference between neighbouring pixels, whose frequency response is a sine.
				fx, fy := c.spectra.Frequencies(kx, ky)
				fx, fy = 2*math.Pi*fx, 2*math.Pi*fy
				count += both
				total += power
				alongX += power * fx * math.Sin(fx)
				alongY += power * fy * math.Sin(fy)
			}
		}
	}
	if total <= leastSignal*leastSignal*count*float64(n) {
		return
	}
	copy(inverse, covariance)
	for i, sum := range shares {
		shares[i] = max(math.Sqrt(sum/count), 1e-3)
		inverse[i*n+i] = complex(1/shares[i], 0)
	}
	invertHermitian(inverse, n)
	b.weights = make([]float32, 4*c.spectra.Lanes*c.spectra.Lanes)
	for i := range n {
		for j := range n {
			if i == j {
				continue
			}
			if weight := -inverse[i*n+j] * complex(1/(shares[i]*shares[j]), 0); math.Abs(real(weight))+math.Abs(imag(weight)) > 1e-6 {
				fromRe, fromIm := b.weights[j*2*c.spectra.Lanes:], b.weights[(c.spectra.Lanes+j)*2*c.spectra.Lanes:]
				fromRe[i], fromRe[c.spectra.Lanes+i] = float32(real(weight)), float32(imag(weight))
				fromIm[i], fromIm[c.spectra.Lanes+i] = float32(-imag(weight)), float32(real(weight))
			}
			tie := -real(inverse[i*n+j]*covariance[j*n+i]) * count / float64(c.area())
			sums.agreement[i*n+j] += tie
			sums.stiffness[0][i*n+j] += tie * alongX / total
			sums.stiffness[1][i*n+j] += tie * alongY / total
		}
	}
}

// invertHermitian inverts a positive definite n by n matrix in place, by sweeping its lower triangle. gonum has no complex
// factorisation.
func invertHermitian(a []complex128, n int) {
	column := make([]complex128, n)
	for k := range n {
		for j := range column { // This gathers the conjugate of column k.
			if j <= k {
				column[j] = a[k*n+j]
			} else {
				column[j] = cmplx.Conj(a[j*n+k])
			}
		}
		pivot := complex(1/real(column[k]), 0)
		for i := range n {
			factor := cmplx.Conj(column[i]) * pivot
			row := a[i*n:][:i+1]
			if math.Abs(real(factor))+math.Abs(imag(factor)) > 1e-7 {
				for j, value := range column[:len(row)] {
					row[j] -= factor * value
				}
			}
		}
		for j, value := range column {
			if j < k {
				a[k*n+j] = value * pivot
			} else {
				a[j*n+k] = cmplx.Conj(value) * pivot
			}
		}
		a[k*n+k] = -pivot
	}
	for i := range n {
		for j := range i + 1 {
			value := -a[i*n+j]
			a[j*n+i], a[i*n+j] = cmplx.Conj(value), value
		}
	}
}

// predict sets each predicted spectrum to the view's projection from the other views, weighted by its precision.
func (c *comparison) predict() {
	clear(c.predicted.Data)
	size := 2 * c.spectra.Lanes
	c.pool.For(len(c.blocks), func(_, i int) {
		b := &c.blocks[i]
		for kx := b.kx[0]; kx < b.kx[1] && b.weights != nil; kx++ {
			for _, run := range b.runs(c.height) {
				product := simd.Product{M: max(0, run[1]-run[0]), N: size, K: size, ARow: size, AStep: 1, BStep: size, CRow: size}
				start := (kx*c.height + min(run[0], c.height)) * size
				product.Run(c.predicted.Data[start:], c.spectra.Data[start:], b.weights)
			}
		}
	})
}
