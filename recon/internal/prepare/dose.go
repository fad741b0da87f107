package prepare

import (
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// weighByDose damps the detail that each view's accumulated dose, in e/Å², has
// destroyed. The stack needs its voxel size. A voltage of 0 stands for 300 kV.
func (r Runner) weighByDose(stack *mrcio.Volume, accumulated []float64, kilovolts float64) error {
	tolerance := 1.0
	if kilovolts > 0 && kilovolts < 250 {
		tolerance = 0.8
	}
	return r.each(stack.NZ, func(_, view int) {
		const padding = 16
		m := imageops.ViewOf(stack, view)
		plan := fft.NewPlan(fft.GoodSize(m.Width+padding), fft.GoodSize(m.Height+padding), 1)
		spectrum := plan.Forward(func(x, y, _ int) float64 {
			return float64(m.Pixels[mirrored(y, m.Height, plan.NY)*m.Width+mirrored(x, m.Width, plan.NX)])
		})
		for i := range spectrum {
			kx, ky, _ := plan.Frequency(i)
			// The critical dose of Grant and Grigorieff, for a frequency in 1/Å.
			critical := 0.24499*math.Pow((kx*kx+ky*ky)/(stack.VoxelSize*stack.VoxelSize), -1.6649/2) + 2.8141
			spectrum[i] *= complex(math.Exp(-accumulated[view]/(2*tolerance*critical)), 0)
		}
		plan.InverseInto(m, spectrum)
	})
}
