package measure

import (
	"math"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

func TestScoreSlabTellsTheWedgeFromTheMeasuredRange(t *testing.T) {
	// Waves at tilts of -45° and 45°, of which only the first lies between -70° and 10°.
	waves := func(measured, missing float64) *mrcio.Volume {
		v := mrcio.NewVolume(64, 4, 60)
		for i := range v.Data {
			x, z := float64(i%64), float64(i/64/4)
			v.Data[i] = float32(measured*math.Sin(0.8*(x-z)) + missing*math.Sin(0.8*(x+z)))
		}
		return v
	}
	scores, err := ScoreSlab(waves(1, -1), waves(1, 1), -70, 10)
	if err != nil || math.Abs(scores.All) > 0.02 || scores.Measured < 0.99 || scores.Wedge > -0.99 {
		t.Errorf("%+v, %v; want 0, 1 and -1", scores, err)
	}
}
