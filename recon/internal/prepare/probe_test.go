package prepare

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

func TestSmallShiftsOfLargeViewsAreSeen(t *testing.T) {
	const side = 3 * probeSide
	random, specimen := rand.New(rand.NewPCG(1, 2)), imageops.NewImage(side, side+2)
	for i := range specimen.Pixels {
		specimen.Pixels[i] = float32(random.NormFloat64())
	}
	angles := phantom.Angles(-15, 15, 3)
	for shift, want := range map[int]bool{0: false, 2: true} {
		stack := mrcio.NewVolume(side, side, len(angles))
		for view := range angles {
			copy(stack.Section(view), specimen.Pixels[view%2*shift*side:])
		}
		phantom.AddNoise(stack, 0.5, 1)
		copies := mrcio.NewVolume(probeSide, probeSide, len(angles))
		for view := range angles {
			copy(copies.Section(view), imageops.ViewOf(stack, view).Binned(3).Pixels)
		}
		probe, err := Runner{}.newProbe(copies, 3)
		must(t, err)
		fit := probe.chain(angles, nil).fit(slices.Repeat([]mrcio.Transform{mrcio.AxisTransform(0)}, len(angles)))
		if fit.jitters() != want || fit.isOutOfRegister(false) {
			t.Errorf("a shift of %d pixels: jitters is %t, and off is %t", shift, fit.jitters(), fit.isOutOfRegister(false))
		}
	}
}
