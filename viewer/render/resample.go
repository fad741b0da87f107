package render

import (
	"image"
	"math"
	"slices"
)

// footprint is the run of voxels under one pixel, along one axis. It has no
// weights if the pixel lies beyond the slice.
type footprint struct {
	first   int
	weights []float32
}

// footprints returns each pixel's footprint. Zoomed out, a pixel averages the voxels under it, which keeps noise from
// aliasing. Zoomed in, it takes the nearest voxel, or interpolates if smooth is set.
func footprints(pixels, voxels int, pan, scale float64, smooth bool) []footprint {
	result := make([]footprint, pixels)
	span := 1 / scale
	if scale > 1 {
		span = 1e-6
		if smooth {
			span = 1 // A box of one voxel over constant voxels interpolates linearly.
		}
	}
	weights := make([]float32, 0, pixels*(min(int(span), voxels)+2))
	for pixel := range result {
		centre := float64(voxels)/2 + pan + (float64(pixel)+0.5-float64(pixels)/2)/scale
		if centre < 0 || centre >= float64(voxels) {
			continue
		}
		low, high := max(centre-span/2, 0), min(centre+span/2, float64(voxels))
		start := len(weights)
		for edge := math.Floor(low); edge < high; edge++ {
			weights = append(weights, float32((min(edge+1, high)-max(edge, low))/(high-low)))
		}
		result[pixel] = footprint{first: int(low), weights: weights[start:]}
	}
	return result
}

// lowPassKernel returns the Gaussian that halves the amplitude at a wavelength, given in samples. It has an odd length.
func lowPassKernel(wavelength float64) []float32 {
	sigma := wavelength * math.Sqrt(2*math.Ln2) / (2 * math.Pi)
	reach := int(math.Ceil(2.5 * sigma))
	kernel := make([]float32, 2*reach+1)
	for i := range kernel {
		kernel[i] = float32(math.Exp(-0.5 * math.Pow(float64(i-reach)/max(sigma, 1e-3), 2)))
	}
	return kernel
}

// blurred convolves each footprint with a kernel, so that resampling also filters. Voxels is the length of the axis.
func blurred(prints []footprint, kernel []float32, voxels int) []footprint {
	reach := len(kernel) / 2
	for pixel, sharp := range prints {
		if reach == 0 || len(sharp.weights) == 0 {
			continue
		}
		first, end := max(sharp.first-reach, 0), min(sharp.first+len(sharp.weights)+reach, voxels)
		weights := make([]float32, end-first)
		sum := float32(0)
		for i, weight := range sharp.weights {
			centre := sharp.first + i
			for at := max(centre-reach, first); at < min(centre+reach+1, end); at++ {
				weights[at-first] += weight * kernel[at-centre+reach]
				sum += weight * kernel[at-centre+reach]
			}
		}
		for i := range weights {
			weights[i] /= sum
		}
		prints[pixel] = footprint{first, weights}
	}
	return prints
}

// noLevel marks a pixel whose value is NaN.
const noLevel = -1

// resample finds the level, from 0 to 255, of each pixel in a range of columns. It calls paint to turn each row of levels into colours.
func (v viewport) resample(dst *image.RGBA, slice raster, within [2]int, contrast Contrast, paint func(pixels []uint8, levels []int16)) {
	if slice.Volume == nil {
		return
	}
	kernel := lowPassKernel(v.LowPass / slice.spacing)
	if len(kernel) > 1 && slices.ContainsFunc(slice.Data, isMissing) {
		slice.Volume = lowPassWithin(slice.Volume, kernel)
		kernel = lowPassKernel(0)
	}
	columns := blurred(footprints(v.size.X, slice.NX, slice.pan[0], v.scale*slice.spacing, v.Smooth), kernel, slice.NX)[:within[1]]
	rows := blurred(footprints(v.size.Y, slice.NY, slice.pan[1], v.scale*slice.spacing, v.Smooth), kernel, slice.NY)
	clear(columns[:within[0]])
	inside := func(column footprint) bool { return len(column.weights) > 0 }
	firstPixel := slices.IndexFunc(columns, inside)
	if firstPixel < 0 {
		return
	}
	columns = columns[firstPixel:]
	for !inside(columns[len(columns)-1]) {
		columns = columns[:len(columns)-1]
	}
	last := columns[len(columns)-1]
	left, right := columns[0].first, last.first+len(last.weights) // the voxels in view
	shade := contrast.shader(255)
	line := make([]float32, slice.NX)
	levels := make([]int16, len(columns))
	for up, row := range rows {
		if !inside(row) {
			continue
		}
		blendRows(line[left:right], slice.Data[row.first*slice.NX+left:], slice.NX, row.weights)
		for across, column := range columns {
			var value float32
			for i, sample := range line[column.first:][:len(column.weights)] {
				value += column.weights[i] * sample
			}
			levels[across] = noLevel
			if value == value {
				levels[across] = int16(shade.level(value))
			}
		}
		paint(dst.Pix[(len(rows)-1-up)*dst.Stride+4*firstPixel:], levels)
	}
}

// blendRows sets dst to the weighted sum of rows that lie stride apart. It takes up to four rows in
// its first pass, since passes over dst dominate the cost.
func blendRows(dst, rows []float32, stride int, weights []float32) {
	var weight [4]float32
	taken := copy(weight[:], weights)
	row := func(i int) []float32 { return rows[min(i, taken-1)*stride:][:len(dst)] }
	a, b, c, d := row(0), row(1), row(2), row(3)
	wa, wb, wc, wd := weight[0], weight[1], weight[2], weight[3]
	for i := range dst {
		dst[i] = (wa*a[i] + wb*b[i]) + (wc*c[i] + wd*d[i])
	}
	for i := taken; i < len(weights); i++ {
		addScaled(dst, rows[i*stride:], weights[i])
	}
}
