package fft

import (
	"iter"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// Plan transforms real arrays [z][y][x] of one size. A spectrum is [kz][ky][kx], for kx from 0 to NX/2. A plan serves one goroutine.
type Plan struct {
	NX, NY, NZ, Columns int
	// UsedColumns may be lowered to save time, if no coefficient in a later column is read or set.
	UsedColumns int

	alongX         *fourier.FFT
	alongY, alongZ *fourier.CmplxFFT
	samples        []float64
	line           []complex128
}

// NewPlan returns a plan. An image has an nz of 1. Sizes with small factors are the quickest.
func NewPlan(nx, ny, nz int) *Plan {
	return &Plan{
		nx, ny, nz, nx/2 + 1, nx/2 + 1, fourier.NewFFT(nx), fourier.NewCmplxFFT(ny), fourier.NewCmplxFFT(nz),
		make([]float64, nx), make([]complex128, max(ny, nz)),
	}
}

// Forward transforms the array whose samples a function gives, with no factor.
func (p *Plan) Forward(sample func(x, y, z int) float64) []complex128 {
	spectrum := make([]complex128, p.NZ*p.NY*p.Columns)
	for line := range p.NZ * p.NY {
		y, z := line%p.NY, line/p.NY
		for x := range p.samples {
			p.samples[x] = sample(x, y, z)
		}
		p.alongX.Coefficients(spectrum[line*p.Columns:][:p.Columns], p.samples)
	}
	p.along(spectrum, p.NY, p.Columns, p.alongY.Coefficients)
	p.along(spectrum, p.NZ, p.NY*p.Columns, p.alongZ.Coefficients)
	return spectrum
}

// Inverse yields each line of the inverse transform, with its index z NY + y. A line is valid until the next is yielded.
// It overwrites the spectrum.
func (p *Plan) Inverse(spectrum []complex128) iter.Seq2[int, []float64] {
	return func(yield func(int, []float64) bool) {
		p.along(spectrum, p.NZ, p.NY*p.Columns, p.alongZ.Sequence)
		p.along(spectrum, p.NY, p.Columns, p.alongY.Sequence)
		factor := 1 / float64(p.NX*p.NY*p.NZ)
		for line := range p.NZ * p.NY {
			for x, value := range p.alongX.Sequence(p.samples, spectrum[line*p.Columns:][:p.Columns]) {
				p.samples[x] = factor * value
			}
			if !yield(line, p.samples) {
				return
			}
		}
	}
}

// InverseInto fills an image from the first corner of the inverse transform of a 2D spectrum. It overwrites the spectrum.
func (p *Plan) InverseInto(image imageops.Image, spectrum []complex128) {
	for y, line := range p.Inverse(spectrum) {
		if y == image.Height {
			break
		}
		for x, row := 0, image.Row(y); x < len(row); x++ {
			row[x] = float32(line[x])
		}
	}
}

// along transforms the axis of the given length and stride.
func (p *Plan) along(spectrum []complex128, length, stride int, transform func(dst, src []complex128) []complex128) {
	line := p.line[:length]
	for index := 0; length > 1 && index < len(spectrum)/length; index++ {
		if index%p.Columns >= p.UsedColumns {
			continue
		}
		values := spectrum[index/stride*stride*length+index%stride:]
		for i := range line {
			line[i] = values[i*stride]
		}
		for i, value := range transform(line, line) {
			values[i*stride] = value
		}
	}
}

// Frequency returns the frequency of a spectrum's coefficient, in cycles a sample.
func (p *Plan) Frequency(index int) (kx, ky, kz float64) {
	line := index / p.Columns
	return float64(index%p.Columns) / float64(p.NX), p.alongY.Freq(line % p.NY), p.alongZ.Freq(line / p.NY)
}

// Multiplicity returns how many coefficients of the full spectrum a stored one stands for: 1 if its opposite is stored too,
// and otherwise 2.
func (p *Plan) Multiplicity(index int) float64 {
	if 2*(index%p.Columns)%p.NX == 0 {
		return 1
	}
	return 2
}
