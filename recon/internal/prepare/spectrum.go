package prepare

import (
	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/unwedge/unwedge/recon/internal/fft"
)

// transformer takes 2D Fourier transforms of one size. A spectrum is [ky][kx],
// for kx from 0 to width/2. It serves one goroutine.
type transformer struct {
	width, height, columns int
	// usedColumns may be lowered, if nothing past them is read or set.
	usedColumns int
	alongX      *fourier.FFT
	alongY      *fourier.CmplxFFT
	row         []float64
	column      []complex128
}

// newTransformer pads to at least the given size.
func newTransformer(width, height int) *transformer {
	width, height = fft.GoodSize(width), fft.GoodSize(height)
	return &transformer{
		width, height, width/2 + 1, width/2 + 1, fourier.NewFFT(width), fourier.NewCmplxFFT(height),
		make([]float64, width), make([]complex128, height),
	}
}

// forward transforms the image whose pixels, padding included, a function gives.
func (t *transformer) forward(pixel func(x, y int) float32) []complex128 {
	spectrum := make([]complex128, t.height*t.columns)
	for y := range t.height {
		for x := range t.row {
			t.row[x] = float64(pixel(x, y))
		}
		t.alongX.Coefficients(spectrum[y*t.columns:][:t.columns], t.row)
	}
	t.eachColumn(spectrum, t.alongY.Coefficients)
	return spectrum
}

// inverse fills dst from the image's first corner. It spoils the spectrum.
func (t *transformer) inverse(dst image, spectrum []complex128) {
	t.eachColumn(spectrum, t.alongY.Sequence)
	for y := range dst.height {
		t.alongX.Sequence(t.row, spectrum[y*t.columns:][:t.columns])
		for x, row := 0, dst.row(y); x < len(row); x++ {
			row[x] = float32(t.row[x] / float64(t.width*t.height))
		}
	}
}

func (t *transformer) eachColumn(spectrum []complex128, transform func(dst, src []complex128) []complex128) {
	for x := range t.usedColumns {
		for y := range t.column {
			t.column[y] = spectrum[y*t.columns+x]
		}
		for y, value := range transform(t.column, t.column) {
			spectrum[y*t.columns+x] = value
		}
	}
}

// weigh multiplies a spectrum by a gain of the squared frequency, in cycles a pixel.
func (t *transformer) weigh(spectrum []complex128, gain func(squared float64) float64) {
	for i := range spectrum {
		kx, ky := float64(i%t.columns)/float64(t.width), fft.Frequency(i/t.columns, t.height)
		spectrum[i] *= complex(gain(kx*kx+ky*ky), 0)
	}
}
