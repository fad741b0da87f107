package main

import "fmt"

const (
	rowShift = 8
	rowBytes = 1 << rowShift
	tapBytes = 12
)

// eachVector visits the vectors of a row, numbered from 0, with their offsets.
func eachVector(m machine, visit func(v vector, offset int)) {
	for offset := 0; offset < rowBytes; offset += m.vectorBytes() {
		visit(vector(offset/m.vectorBytes()), offset)
	}
}

// afterRow returns the first vector register that is free while the registers hold a whole row.
func afterRow(m machine) vector { return vector(rowBytes / m.vectorBytes()) }

func gather(m machine) {
	const dst, src, taps, rows, perRow, dstStep, left, row scalar = 0, 1, 2, 3, 4, 5, 6, 7
	m.function("gatherVector", []string{"dst", "src", "taps"}, []string{"rows", "perRow", "dstStep"}, func() {
		m.repeat(rows, func() {
			eachVector(m, func(sum vector, _ int) { m.zero(sum) })
			m.move(left, perRow)
			m.repeat(left, func() {
				m.address(row, src, taps, 0, rowShift)
				for i := range 2 {
					weight := afterRow(m) + vector(i)
					m.broadcast(weight, taps, 4+4*i)
					eachVector(m, func(sum vector, offset int) { m.addLoadedProduct(sum, weight, row, i*rowBytes+offset) })
				}
				m.advanceBy(taps, tapBytes)
			})
			eachVector(m, func(sum vector, offset int) { m.store(dst, offset, sum) })
			m.advance(dst, dstStep)
		})
	})
}

func scatter(m machine) {
	const dst, src, taps, rows, perRow, tapStep, left, row, tap scalar = 0, 1, 2, 3, 4, 5, 6, 7, 8
	m.function("scatterVector", []string{"dst", "src", "taps"}, []string{"rows", "perRow", "tapStep"}, func() {
		m.repeat(rows, func() {
			eachVector(m, func(value vector, offset int) { m.load(value, src, offset) })
			m.move(left, perRow)
			m.move(tap, taps)
			m.repeat(left, func() {
				m.address(row, dst, tap, 0, rowShift)
				for i := range 2 {
					weight := afterRow(m) + vector(i)
					m.broadcast(weight, tap, 4+4*i)
					eachVector(m, func(value vector, offset int) {
						sum := afterRow(m) + 2 + value%4
						m.load(sum, row, i*rowBytes+offset)
						m.addProduct(sum, weight, value)
						m.store(row, i*rowBytes+offset, sum)
					})
				}
				m.advanceBy(tap, tapBytes)
			})
			m.advance(taps, tapStep)
			m.advanceBy(src, rowBytes)
		})
	})
}

func combine(m machine) {
	const dst, a, x, b, y, rows scalar = 0, 1, 2, 3, 4, 5
	m.function("combineVector", []string{"dst", "a", "x", "b", "y"}, []string{"rows"}, func() {
		eachVector(m, func(factor vector, offset int) { m.load(factor, a, offset) })
		m.repeat(rows, func() {
			eachVector(m, func(factor vector, offset int) {
				sum, other := afterRow(m), afterRow(m)+1
				m.load(sum, x, offset)
				m.multiply(sum, sum, factor)
				m.load(other, b, offset)
				m.addLoadedProduct(sum, other, y, offset)
				m.store(dst, offset, sum)
			})
			for _, pointer := range []scalar{dst, x, y} {
				m.advanceBy(pointer, rowBytes)
			}
		})
	})
}

func dot(m machine) {
	const dst, x, y, rows scalar = 0, 1, 2, 3
	m.function("dotVector", []string{"dst", "x", "y"}, []string{"rows"}, func() {
		eachVector(m, func(sum vector, _ int) { m.zero(sum) })
		m.repeat(rows, func() {
			eachVector(m, func(sum vector, offset int) {
				m.load(afterRow(m), x, offset)
				m.addLoadedProduct(sum, afterRow(m), y, offset)
			})
			m.advanceBy(x, rowBytes)
			m.advanceBy(y, rowBytes)
		})
		eachVector(m, func(sum vector, offset int) { m.store(dst, offset, sum) })
	})
}

// transpose emits the transpose of a strip that is one vector high and several vectors wide.
func transpose(m machine) {
	const dst, src, dstStep, srcStep, squares, row scalar = 0, 1, 2, 3, 4, 5
	side := vector(m.vectorBytes() / 4)
	m.function("transposeVector", []string{"dst", "src"}, []string{"dstStep", "srcStep", "squares"}, func() {
		m.repeat(squares, func() {
			m.move(row, src)
			for v := range side {
				m.load(v, row, 0)
				m.advance(row, srcStep)
			}
			first := m.transpose()
			for v := range side {
				m.store(dst, 0, first+v)
				m.advance(dst, dstStep)
			}
			m.advanceBy(src, m.vectorBytes())
		})
	})
}

// sample emits simd.Sample for groups of eight points. Each point gives a vector of products, and a transpose
// lines those up so that they can be added.
func sample(m machine) {
	const dst, image, points, weights, groups, imageStep, row, alongX, alongY scalar = 0, 1, 2, 3, 4, 5, 6, 7, 8
	const weight, firstColumns vector = 8, 9
	const group, taps, pointBytes, weightsShift = 8, 6, 12, 5
	side := vector(m.vectorBytes() / 4)
	parts := 1 << weightsShift / m.vectorBytes()
	point := func(products vector) {
		m.address(row, image, points, 0, 2)
		m.address(alongX, weights, points, 4, weightsShift)
		m.address(alongY, weights, points, 8, weightsShift)
		m.advanceBy(points, pointBytes)
		for tap := range taps {
			m.broadcast(weight, alongY, 4*tap)
			for part := range parts {
				if tap == 0 {
					m.zero(firstColumns + vector(part))
				}
				m.addLoadedProduct(firstColumns+vector(part), weight, row, part*m.vectorBytes())
			}
			m.advance(row, imageStep)
		}
		m.zero(products)
		for part := range parts {
			m.addLoadedProduct(products, firstColumns+vector(part), alongX, part*m.vectorBytes())
		}
	}
	m.function("sampleVector", []string{"dst", "image", "points", "weights"}, []string{"groups", "imageStep"}, func() {
		m.repeat(groups, func() {
			for range group / side {
				for v := range side {
					point(v)
				}
				sum := m.transpose()
				for v := sum + 1; v < sum+side; v++ {
					m.add(sum, sum, v)
				}
				m.store(dst, 0, sum)
				m.advanceBy(dst, m.vectorBytes())
			}
		})
	})
}

// complexVector is a vector of real parts and one of imaginary parts.
type complexVector struct{ re, im vector }

// butterflies emits one pass of a Stockham FFT; see simd.Butterflies.
func butterflies(m machine, radix int) {
	const dst, src, twiddles, groups, run, runBytes, srcStep, left, from, to scalar = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
	const half = rowBytes / 2
	const cosine, sine, re, im vector = 12, 13, 14, 15
	butterfly := func(offset int) {
		m.move(from, src)
		for k := range radix {
			m.load(vector(2*k), from, offset)
			m.load(vector(2*k+1), from, half+offset)
			m.advance(from, srcStep)
		}
		m.move(to, dst)
		for k, value := range smallTransform(m, radix, twiddles) {
			if k > 0 {
				m.advance(to, runBytes)
				m.broadcast(cosine, twiddles, 8*k)
				m.broadcast(sine, twiddles, 8*k+4)
				m.multiply(re, value.re, cosine)
				m.subtractProduct(re, value.im, sine)
				m.multiply(im, value.im, cosine)
				m.addProduct(im, value.re, sine)
				value = complexVector{re, im}
			}
			m.store(to, offset, value.re)
			m.store(to, half+offset, value.im)
		}
	}
	name := fmt.Sprintf("radix%dVector", radix)
	m.function(name, []string{"dst", "src", "twiddles"}, []string{"groups", "run", "runBytes", "srcStep"}, func() {
		m.repeat(groups, func() {
			m.move(left, run)
			m.repeat(left, func() {
				for offset := 0; offset < half; offset += m.vectorBytes() {
					butterfly(offset)
				}
				m.advanceBy(src, rowBytes)
				m.advanceBy(dst, rowBytes)
			})
			for range radix - 1 {
				m.advance(dst, runBytes)
			}
			m.advanceBy(twiddles, 8*radix)
		})
	})
}

// smallTransform emits the DFT of the values in the first vector registers, and uses no register past 11. The
// first twiddle factor is exp(-2πi / radix).
func smallTransform(m machine, radix int, twiddles scalar) []complexVector {
	a, b, c, d := complexVector{0, 1}, complexVector{2, 3}, complexVector{4, 5}, complexVector{6, 7}
	e, f := complexVector{8, 9}, complexVector{10, 11}
	// split sets difference to x - y, and x to x + y.
	split := func(x, y, difference complexVector) {
		m.subtract(difference.re, x.re, y.re)
		m.subtract(difference.im, x.im, y.im)
		m.add(x.re, x.re, y.re)
		m.add(x.im, x.im, y.im)
	}
	// turn sets minus to x - iy, and x to x + iy.
	turn := func(x, y, minus complexVector) {
		m.add(minus.re, x.re, y.im)
		m.subtract(minus.im, x.im, y.re)
		m.subtract(x.re, x.re, y.im)
		m.add(x.im, x.im, y.re)
	}
	switch radix {
	case 2:
		split(a, b, c)
		return []complexVector{a, c}
	case 3:
		split(b, c, d)
		m.add(e.re, a.re, b.re)
		m.add(e.im, a.im, b.im)
		m.broadcast(f.re, twiddles, 0)
		m.broadcast(f.im, twiddles, 4)
		m.addProduct(a.re, b.re, f.re)
		m.addProduct(a.im, b.im, f.re)
		m.multiply(d.re, d.re, f.im)
		m.multiply(d.im, d.im, f.im)
		turn(a, d, c)
		return []complexVector{e, a, c}
	default:
		split(a, c, e)
		split(b, d, f)
		split(a, b, c)
		turn(e, f, d)
		return []complexVector{a, d, c, e}
	}
}
