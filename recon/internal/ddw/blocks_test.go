package ddw

import (
	"math/rand/v2"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

func TestBlocksComeFromTheSpecimenOrTheMask(t *testing.T) {
	// The specimen fills the first third in y, and the mask the last.
	const side, third = 16, 80
	var halves [2]*mrcio.Volume
	specimen, mask := noise(side, 3*third, side, 1), mrcio.NewVolume(side, 3*third, side)
	for i := range mask.Data {
		if y := i / side % mask.NY; y >= third {
			specimen.Data[i], mask.Data[i] = 0, float32(y/third-1)
		}
	}
	for half := range halves {
		halves[half] = phantom.AddNoise(imageops.Copy(specimen), 2, uint64(7+half))
	}
	source, _, err := FromTomograms(t.Context(), newPool(t), halves, tomo.TiltRange{Low: -60, High: 60}, Ours)
	if err != nil {
		t.Fatal(err)
	}
	for wanted, mask := range map[int]*mrcio.Volume{0: nil, 2: mask} {
		source.Mask = mask
		random := rand.New(rand.NewPCG(1, 1))
		draw, err := newBlockDraw(t.Context(), source, side, random)
		if err != nil {
			t.Fatal(err)
		}
		var counts [3]int
		for range 300 {
			counts[(draw.next(random).Min[1]+side/2)/third]++
		}
		if counts[wanted] < 220 {
			t.Errorf("the thirds get %v blocks, and number %d should get most", counts, wanted)
		}
	}
}
