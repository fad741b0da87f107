package phantom

import (
	"context"
	"math"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/unwedge/unwedge/mrcio"
)

// A microscope at 300 kV. Lengths are in Å.
const (
	wavelength          = 0.019687
	sphericalAberration = 2.7e7
	amplitudeContrast   = 0.07
)

// ctf is the contrast transfer at a squared frequency in 1/Å², for an underfocus in Å.
// It is positive up to its first zero.
func ctf(squared, defocus float64) float64 {
	phase := math.Pi * wavelength * squared * (defocus - sphericalAberration*wavelength*wavelength*squared/2)
	return math.Sin(phase + math.Asin(amplitudeContrast))
}

// ApplyCTF filters each view, in place, by the contrast transfer at an underfocus in Å.
func ApplyCTF(ctx context.Context, views *mrcio.Volume, defocus float64) error {
	const margin = 32 // mirrored pixels, which keep opposite edges apart
	padded := func(side int) int { return (side + 2*margin + 63) / 64 * 64 }
	width, height := padded(views.NX), padded(views.NY)
	alongX, alongY := fourier.NewCmplxFFT(width), fourier.NewCmplxFFT(height)
	image, column := make([]complex128, width*height), make([]complex128, height)
	for view := range views.NZ {
		if err := ctx.Err(); err != nil {
			return err
		}
		for y := range height {
			row := image[y*width:][:width]
			for x := range row {
				row[x] = complex(float64(views.At(mirror(x-margin, views.NX), mirror(y-margin, views.NY), view)), 0)
			}
			alongX.Coefficients(row, row)
		}
		for x := range width {
			for y := range column {
				column[y] = image[y*width+x]
			}
			alongY.Coefficients(column, column)
			for y := range column {
				frequency := math.Hypot(alongX.Freq(x), alongY.Freq(y)) / views.VoxelSize
				column[y] *= complex(ctf(frequency*frequency, defocus)/float64(width*height), 0)
			}
			for y, value := range alongY.Sequence(column, column) {
				image[y*width+x] = value
			}
		}
		for y := range views.NY {
			row := image[(y+margin)*width:][:width]
			for x, value := range alongX.Sequence(row, row)[margin:][:views.NX] {
				views.Section(view)[y*views.NX+x] = float32(real(value))
			}
		}
	}
	return nil
}
