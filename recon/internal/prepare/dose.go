package prepare

import (
	"math"

	"github.com/unwedge/unwedge/mrcio"
)

// WeighByDose damps the detail that each view's accumulated dose, in e/Å², has
// destroyed. The stack needs its voxel size. A voltage of 0 stands for 300 kV.
func (r Runner) WeighByDose(stack *mrcio.Volume, accumulated []float64, kilovolts float64) error {
	tolerance := 1.0
	if kilovolts > 0 && kilovolts < 250 {
		tolerance = 0.8
	}
	return r.each(stack.NZ, func(_, view int) error {
		const padding = 16
		m := viewOf(stack, view)
		t := newTransformer(m.width+padding, m.height+padding)
		spectrum := t.forward(func(x, y int) float32 {
			return m.pixels[mirrored(y, m.height, t.height)*m.width+mirrored(x, m.width, t.width)]
		})
		t.weigh(spectrum, func(squared float64) float64 {
			// The critical dose of Grant and Grigorieff, for a frequency in 1/Å.
			critical := 0.24499*math.Pow(squared/(stack.VoxelSize*stack.VoxelSize), -1.6649/2) + 2.8141
			return math.Exp(-accumulated[view] / (2 * tolerance * critical))
		})
		t.inverse(m, spectrum)
		return nil
	})
}
