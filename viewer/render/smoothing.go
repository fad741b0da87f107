package render

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// Smoothing is how the slices of a volume are rid of noise, in the world's units. The zero value leaves them alone.
type Smoothing struct {
	Thickness float64 // as in a [Slice]
	LowPass   float64 // as in a [Scene]
}

// Smoothed returns a scene whose picture has another smoothing.
func (s Scene) Smoothed(smoothing Smoothing) Scene {
	s.Slice.Thickness, s.LowPass = smoothing.Thickness, smoothing.LowPass
	return s
}

func (v viewport) smoothed(smoothing Smoothing) viewport {
	v.Scene = v.Smoothed(smoothing)
	return v
}

// Filtered returns a section with the values of this one, after a low-pass filter whose wavelength is given in voxels.
func (s Section) Filtered(wavelength float64) Section {
	slice := *s.Cut()
	slice.Data = slices.Clone(slice.Data)
	lowPass(&slice, lowPassKernel(wavelength))
	return Section{Volume: &slice}
}

// isMissing reports whether a sample lies outside its volume.
func isMissing(value float32) bool { return math.IsNaN(float64(value)) }

// lowPassWithin returns a filtered copy of a slice that reaches beyond its volume. A plain filter would spread the missing samples inward.
func lowPassWithin(slice *mrcio.Volume, kernel []float32) *mrcio.Volume {
	sums := mrcio.NewVolume(slice.NX, slice.NY, 1)
	weights := mrcio.NewVolume(slice.NX, slice.NY, 1)
	for i, value := range slice.Data {
		if !isMissing(value) {
			sums.Data[i] = value
			weights.Data[i] = 1
		}
	}
	lowPass(sums, kernel)
	lowPass(weights, kernel)
	for i, value := range slice.Data {
		sums.Data[i] /= weights.Data[i]
		if isMissing(value) {
			sums.Data[i] = value
		}
	}
	return sums
}

// tileCorners returns where to take some boxes of a size from a volume. They are random, and the same every time.
func tileCorners(shape, size [3]int, count int) [][3]int {
	random := rand.New(rand.NewPCG(1, 1))
	corners := make([][3]int, count)
	for i := range corners {
		for axis := range shape {
			corners[i][axis] = random.IntN(shape[axis] - size[axis] + 1)
		}
	}
	return corners
}

// slabTile returns a box of a volume, averaged along z.
func slabTile(volume *mrcio.Volume, corner, size [3]int) *mrcio.Volume {
	tile := mrcio.NewVolume(size[0], size[1], 1)
	weights := slices.Repeat([]float32{1 / float32(size[2])}, size[2])
	for y := range tile.NY {
		first := (corner[2]*volume.NY+corner[1]+y)*volume.NX + corner[0]
		blendRows(tile.Data[y*tile.NX:][:tile.NX], volume.Data[first:], volume.NX*volume.NY, weights)
	}
	return tile
}

// Histogram returns the histogram of a picture's values as its XY slices show them. It reads few enough voxels to take milliseconds.
func (p Picture) Histogram(smoothing Smoothing) *Histogram {
	const side, mostTiles, mostVoxels = 12, 160, 1 << 20
	kernel := lowPassKernel(smoothing.LowPass / p.Grid.VoxelSize)
	shape := Shape(p.Volume)
	padded := side + len(kernel) - 1
	size := [3]int{min(padded, shape[0]), min(padded, shape[1]), min(p.slab(Slice{Thickness: smoothing.Thickness}), shape[2])}
	kept := [3]int{min(side, size[0]), min(side, size[1]), 1}
	count := min(mostTiles, min(mostVoxels, 4*len(p.Volume.Data))/(size[0]*size[1]*size[2])+1)
	var values []float32
	for _, corner := range tileCorners(shape, size, count) {
		tile := slabTile(p.Volume, corner, size)
		if p.Mix.Volume != nil {
			addScaled(tile.Data, tile.Data, p.Mix.Own-1)
			addScaled(tile.Data, slabTile(p.Mix.Volume, corner, size).Data, p.Mix.Other)
		}
		lowPass(tile, kernel)
		values = append(values, tile.Crop([3]int{(size[0] - kept[0]) / 2, (size[1] - kept[1]) / 2}, kept, 1).Data...)
	}
	return NewHistogram(values)
}

const (
	// A volume needs no smoothing if its signal has legibleSignal times the variance of its noise. Otherwise it is smoothed to clearSignal.
	legibleSignal, clearSignal = 0.5, 1.5
	// coarsestDetail is the longest wavelength that a first look damps, in Å. Membranes and large complexes survive it.
	coarsestDetail = 100
)

// FirstLook returns the least smoothing that lets a tomogram's specimen stand out from its noise, in voxels. The slab is about as
// thick as the filter's wavelength, so that all three axes lose about the same detail.
func FirstLook(volume *mrcio.Volume) Smoothing {
	const least, usual, most = 4, 10, 16 // wavelengths in voxels
	longest := float64(usual)
	if volume.VoxelSize > 1 { // A size of 1 is what programs write when they know none.
		longest = max(least, min(math.Round(coarsestDetail/volume.VoxelSize), most))
	}
	longest = min(longest, float64(min(volume.NX, volume.NY)/8))
	var smoothing Smoothing
	wanted := legibleSignal
	for wavelength := least; float64(wavelength) <= longest && signalToNoise(volume, smoothing) < wanted; wavelength += 2 {
		smoothing = Smoothing{Thickness: float64(min(wavelength-1, volume.NZ/8|1)), LowPass: float64(wavelength)}
		wanted = clearSignal
	}
	return smoothing
}

// signalToNoise returns the ratio of those variances in smoothed XY slices. It is the upper quartile over many tiles, which neither
// empty ice nor a few gold beads decide.
func signalToNoise(volume *mrcio.Volume, smoothing Smoothing) float64 {
	const side, tiles = 48, 48
	size := [3]int{min(side, volume.NX), min(side, volume.NY), max(int(smoothing.Thickness), 1)}
	kernel := lowPassKernel(smoothing.LowPass)
	columns := blurred(footprints(size[0], size[0], 0, 1, false), kernel, size[0])
	var sum, squares float64 // The filter along y leaves squares / sum² of white noise.
	for _, weight := range kernel {
		sum += float64(weight)
		squares += float64(weight * weight)
	}
	middle := Shape(volume) // The specimen is in the middle half of the thickness.
	middle[2] = (middle[2] + 1) / 2
	var ratios []float64
	for _, corner := range tileCorners(middle, size, tiles) {
		corner[2] += volume.NZ / 4
		tile := slabTile(volume, corner, size)
		noise := noiseAlongY(tile, columns) * squares / (sum * sum)
		lowPass(tile, kernel)
		if noise > 0 {
			ratios = append(ratios, math.Pow(tile.Stats().Deviation, 2)/noise-1)
		}
	}
	if len(ratios) == 0 {
		return math.Inf(1)
	}
	slices.Sort(ratios)
	return ratios[3*len(ratios)/4]
}

// noiseAlongY returns the variance of a tile's noise, after a filter along x.
//
// Each row of a tomogram comes from its own row of the views, so the noise is white along y, whatever filter the tomogram had.
// A second difference over two rows measures it at half the Nyquist frequency, where there is little signal and interpolation hasn't yet
// damped the noise.
func noiseAlongY(tile *mrcio.Volume, columns []footprint) float64 {
	const lag, gain = 2, 1 + 4 + 1
	var squares float64
	for y := lag; y < tile.NY-lag; y++ {
		for _, column := range columns {
			var difference float32
			for i, weight := range column.weights {
				x := column.first + i
				difference += weight * (tile.At(x, y-lag, 0) - 2*tile.At(x, y, 0) + tile.At(x, y+lag, 0))
			}
			squares += float64(difference) * float64(difference)
		}
	}
	return squares / float64(gain*tile.NX*(tile.NY-2*lag))
}
