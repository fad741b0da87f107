package ddw

import (
	"testing"

	"github.com/unwedge/unwedge/recon/internal/unet"
)

func TestOnlyNoisyDataGetFewerPassesAndALowerRate(t *testing.T) {
	full := Recipe{Passes: 8, Steps: 4000, Batch: 2, Rate: 1}
	for correlation, want := range map[float64]Recipe{
		0.7:  full,
		0.09: {Passes: 5, Steps: 4000, Batch: 2, Rate: 0.5},
		-0.1: {Passes: 2, Steps: 4000, Batch: 2, Rate: 0.5},
	} {
		training := Training{Recipe: full, batch: unet.NewBatch(2, 16)}
		training.suitNoise(correlation)
		if training.Recipe != want {
			t.Errorf("a correlation of %g gives %+v", correlation, training.Recipe)
		}
	}
}
