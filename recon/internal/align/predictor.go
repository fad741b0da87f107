package align

import (
	"math"
	"math/cmplx"

	"github.com/unwedge/unwedge/recon/internal/simd"
)

const bands = 8 // of |ky|, each with its own matrices

// block is a part of the spectrum in which one matrix predicts each view from the others.
type block struct {
	kx, ky  [2]int    // from, and to before; the opposite ky belong to it too
	weights []float32 // [part][lane] of the others by [part][lane] of the prediction; nil where there is no signal
}

// ties say how firmly each pair of views is held together by a pixel that both show, [view][view].
type ties struct {
	stiffness [2][]float64 // the curvature of the log-likelihood in their relative shift, along x and y
	agreement []float64    // what the one adds to the product of the other and its prediction
}

func newTies(views int) ties {
	return ties{[2][]float64{make([]float64, views*views), make([]float64, views*views)}, make([]float64, views*views)}
}

// runs are the block's ky, from and to before.
func (b *block) runs(height int) [2][2]int {
	return [2][2]int{b.ky, {height + 1 - b.ky[1], height + 1 - max(b.ky[0], 1)}}
}

// newBlocks widens the blocks with kx, since the coherence changes with its ratio.
func (f *frame) newBlocks() (blocks []block) {
	half := (f.height + 1) / 2
	for kx := 0; kx < f.columns(); kx += 1 + kx/10 {
		for band := range bands {
			blocks = append(blocks, block{kx: [2]int{kx, min(kx+1+kx/10, f.columns())}, ky: [2]int{band * half / bands, (band + 1) * half / bands}})
		}
	}
	return blocks
}

// newPredictor solves for every block's matrix. It suits spectra that are whitened and then weighted by the root of their signal.
func (c *Comparison) newPredictor(model *Model, signal []byRing, expected coherence) {
	tangents, _ := stretches(model)
	c.blocks, c.ties = c.newBlocks(), newTies(c.count)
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
				covariance[i*n+j] = expected.at(kx*apart) * complex(math.Exp(-math.Abs(apart)*expected.thickness/(3*model.Field[0])), 0)
			}
		}
		columns[column] = newTies(n)
		for i := range blocks {
			c.solveBlock(&blocks[i], &columns[column], signal, covariance, inverse)
		}
	})
	for _, column := range columns {
		for i, agreement := range column.agreement {
			c.ties.agreement[i] += agreement
			c.ties.stiffness[0][i] += column.stiffness[0][i]
			c.ties.stiffness[1][i] += column.stiffness[1][i]
		}
	}
}

func (c *Comparison) solveBlock(b *block, sums *ties, signal []byRing, covariance, inverse []complex128) {
	const leastSignal = 0.02
	n, shares := c.count, make([]float64, c.count)
	var count, alongX, alongY, total float64
	for kx := b.kx[0]; kx < b.kx[1]; kx++ {
		for _, run := range b.runs(c.height) {
			for ky := run[0]; ky < run[1]; ky++ {
				both, power := float64(min(kx+1, 2)), 0.0 // A coefficient stands for its opposite too.
				for i, ring := range c.ringsOf(kx, ky) {
					square := both * signal[i][ring] * signal[i][ring]
					shares[i], power = shares[i]+square, power+square
				}
				// The sine is there because slopes are taken between neighbouring pixels.
				fx, fy := c.spectra.Frequencies(kx, ky)
				fx, fy = 2*math.Pi*fx, 2*math.Pi*fy
				count, total, alongX, alongY = count+both, total+power, alongX+power*fx*math.Sin(fx), alongY+power*fy*math.Sin(fy)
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

// invertHermitian works in place on a positive definite matrix, by sweeping its lower triangle.
func invertHermitian(a []complex128, n int) {
	column := make([]complex128, n)
	for k := range n {
		for j := range column { // The conjugate of column k.
			if j <= k {
				column[j] = a[k*n+j]
			} else {
				column[j] = cmplx.Conj(a[j*n+k])
			}
		}
		pivot := complex(1/real(column[k]), 0)
		for i := range n {
			factor, row := cmplx.Conj(column[i])*pivot, a[i*n:][:i+1]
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

// predict sets each view's spectrum to its projection from the others, weighted by how well that is known.
func (c *Comparison) predict() {
	clear(c.predicted.Data)
	size := 2 * c.spectra.Lanes
	c.pool.For(len(c.blocks), func(_, i int) {
		b := &c.blocks[i]
		for kx := b.kx[0]; kx < b.kx[1] && b.weights != nil; kx++ {
			for _, run := range b.runs(c.height) {
				product, start := simd.Product{M: max(0, run[1]-run[0]), N: size, K: size, ARow: size, AStep: 1, BStep: size, CRow: size}, (kx*c.height+min(run[0], c.height))*size
				product.Run(c.predicted.Data[start:], c.spectra.Data[start:], b.weights)
			}
		}
	})
}
