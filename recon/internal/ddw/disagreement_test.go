package ddw

import (
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

func TestAModeratedVarianceFollowsThinFeaturesAndKeepsLocalDoubt(t *testing.T) {
	const side = 32
	// The estimates disagree by 1 on two thin sheets, and in one blot of the ice.
	volume, variance := mrcio.NewVolume(side, side, side), mrcio.NewVolume(side, side, side)
	for i := range volume.Data {
		x, y, z := i%side, i/side%side, i/side/side
		onSheet := z == 4 || z == 10
		if onSheet {
			volume.Data[i] = 1
		}
		if onSheet || x < 8 && y < 8 && z >= 22 {
			variance.Data[i] = 1
		}
	}
	moderate(newPool(t), variance, volume)
	sheet, beside := variance.At(20, 20, 10), variance.At(20, 20, 11)
	if sheet < 5*beside {
		t.Errorf("a sheet has a variance of %g, and the ice beside it %g", sheet, beside)
	}
	if blot, ice := variance.At(3, 3, 27), variance.At(20, 20, 27); blot < 10*ice {
		t.Errorf("the blot has a variance of %g, and other ice %g", blot, ice)
	}
}
