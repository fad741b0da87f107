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
		plan := paddedPlan(m.width+padding, m.height+padding)
		spectrum := plan.Forward(func(x, y, _ int) float64 {
			return float64(m.pixels[mirrored(y, m.height, plan.NY)*m.width+mirrored(x, m.width, plan.NX)])
		})
		weigh(plan, spectrum, func(squared float64) float64 {
			// The critical dose of Grant and Grigorieff, for a frequency in 1/Å.
			critical := 0.24499*math.Pow(squared/(stack.VoxelSize*stack.VoxelSize), -1.6649/2) + 2.8141
			return math.Exp(-accumulated[view] / (2 * tolerance * critical))
		})
		m.setFromSpectrum(plan, spectrum)
		return nil
	})
}
