package ddw

import (
	"testing"
)

func TestOnlyNoisyDataGetFewerPassesAndALowerRate(t *testing.T) {
	full := Recipe{Passes: 8, Steps: 4000, Batch: 2, Rate: 1}
	for correlation, want := range map[float64]Recipe{
		0.7:  full,
		0.09: {Passes: 5, Steps: 4000, Batch: 2, Rate: 0.5},
		-0.1: {Passes: 2, Steps: 4000, Batch: 2, Rate: 0.5},
	} {
		training := Training{Recipe: full, Network: &Network{Design: Design{Patch: 16}}}
		ourTeacher{&training, correlation}.adaptToNoise()
		if training.Recipe != want {
			t.Errorf("a correlation of %g gives %+v", correlation, training.Recipe)
		}
	}
}
