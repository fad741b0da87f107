package render

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
)

// Threshold says how to make a mask from a volume. Its lengths count the voxels of the volume's [Source.Coarse] copy.
type Threshold struct {
	Share   float64 // the share of the voxels that is selected, before any growth
	Bright  bool    // the brightest voxels are selected, and not the darkest
	LowPass int     // the wavelength whose amplitude is halved first
	Growth  int
}

// CoarseBin returns the binning of a volume's coarse copy, which is small enough to threshold as a slider moves.
func CoarseBin(shape [3]int) int {
	const mostVoxels = 3 << 20
	return max(1, int(math.Ceil(math.Cbrt(float64(shape[0]*shape[1]*shape[2])/mostVoxels))))
}

// Coarse returns a binned copy of the source.
func (s Source) Coarse() Source {
	bin := float64(CoarseBin(s.Grid.Shape))
	volume := s.Volume.Crop([3]int{}, s.Grid.Shape, int(bin))
	first := s.Grid.Position(r3.Scale((bin-1)/2, r3.Vec{X: 1, Y: 1, Z: 1}))
	return Source{Volume: volume, Grid: Grid{Origin: first, VoxelSize: bin * s.Grid.VoxelSize, Shape: Shape(volume)}}
}

// Mask returns the voxels of a coarse source that pass the threshold.
func (t Threshold) Mask(coarse Source) *Labels {
	smooth := *coarse.Volume
	smooth.Data = slices.Clone(smooth.Data)
	lowPass(&smooth, lowPassKernel(float64(t.LowPass)))
	if t.Bright {
		addScaled(smooth.Data, smooth.Data, -2)
	}
	limit := missing
	if sorted := sortedSample(smooth.Data); len(sorted) > 0 {
		limit = float32(quantile(sorted, t.Share))
	}
	return NewLabels(coarse.Grid.Shape, func(row []uint8, y, z int) {
		for x, value := range smooth.Section(z)[y*len(row):][:len(row)] {
			if value < limit {
				row[x] = 1
			}
		}
	}).Grown(t.Growth)
}
