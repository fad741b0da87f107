package phantom

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/unwedge/unwedge/mrcio"
)

// LossPerDeviation is the share of the beam that 1 Å of a specimen scatters, where it is one deviation
// denser than its mean. Protein, at four deviations, then has its usual contrast in ice.
const LossPerDeviation = 6e-4

// Expose turns views of loss, in place, into the electrons that a detector counts behind a slab of
// ice, at a dose in e/Å² a view. The thickness is in voxels.
func Expose(views *mrcio.Volume, angles []float64, thickness int, dose float64, seed uint64) {
	const efficiency, meanFreePath = 0.7, 3500 // Å
	source := rand.NewPCG(seed, 3)
	for view, angle := range angles {
		path := float64(thickness) * views.VoxelSize / math.Cos(angle*math.Pi/180)
		behindIce := efficiency * dose * views.VoxelSize * views.VoxelSize * math.Exp(-path/meanFreePath)
		pixels := views.Section(view)
		for i, loss := range pixels {
			// The weak-phase model fails where it would brighten a pixel many times over.
			pixels[i] = float32(distuv.Poisson{Lambda: behindIce * math.Exp(min(-float64(loss), 5)), Src: source}.Rand())
		}
	}
}
