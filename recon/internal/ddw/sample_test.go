package ddw

import (
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

func TestTheSampleLiesInASpecimenThatMissesTheMiddle(t *testing.T) {
	const width, height, thickness, specimenEnd = 64, 800, 32, 300
	specimen := noise(width, height, thickness, 1)
	for i := range specimen.Data {
		if i/width%height >= specimenEnd {
			specimen.Data[i] = 0
		}
	}
	var halves [2]*mrcio.Volume
	for half := range halves {
		halves[half] = phantom.AddNoise(imageops.Copy(specimen), 2, uint64(7+half))
	}
	source, _, err := FromTomograms(t.Context(), newPool(t), halves, tomo.TiltRange{Low: -60, High: 60}, Ours)
	if err != nil {
		t.Fatal(err)
	}
	if end := source.Sample.Min[1] + source.Sample.Size[1]; end > specimenEnd {
		t.Errorf("the sample ends at line %d, and the specimen at %d", end, specimenEnd)
	}
}
