package recon

import (
	"math"
	"testing"

	"github.com/unwedge/unwedge/recon/evidence"
)

func meanPredicted(scales []evidence.Scale) (result, filter float64) {
	for _, scale := range scales {
		result += scale.ResultPredicts / float64(len(scales))
		filter += scale.FilterPredicts / float64(len(scales))
	}
	return result, filter
}

func TestTheRecordsScoresAreThoseOfItsOwnStrength(t *testing.T) {
	box, _ := noisyBox(1)
	slab, _ := noisySlab(150)
	for name, series := range map[string]*Series{"box": box, "slab": slab} {
		scores := map[float64]float64{}
		var filter float64
		for _, strength := range []float64{0, 0.48, 0.5, 1} {
			record := mustRun(t, Job{Series: series, Settings: Settings{Preset: PresetInstant, Strength: &strength}}).Record
			scores[strength], filter = meanPredicted(record.Scales)
		}
		// With its noise left in, the volume can't beat the best filter. Next to the default it must be about as good as that is.
		if scores[0] >= filter || scores[0.5] <= filter || math.Abs(scores[0.48]-scores[0.5]) > 0.02 || scores[1] == scores[0.5] {
			t.Errorf("the %s predicts %v by strength, and the filter %g", name, scores, filter)
		}
	}
}
