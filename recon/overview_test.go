package recon

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

// addBall adds the views of a Gaussian ball at x, y and z from the centre.
func addBall(views *mrcio.Volume, angles []float64, at [3]float64, sigma, peak float64) {
	for view, angle := range angles {
		sin, cos := math.Sincos(angle * math.Pi / 180)
		u, v := at[0]*cos+at[2]*sin+float64(views.NX-1)/2, at[1]+float64(views.NY-1)/2
		for y := max(int(v-3*sigma), 0); y < min(int(v+3*sigma)+2, views.NY); y++ {
			for x := max(int(u-3*sigma), 0); x < min(int(u+3*sigma)+2, views.NX); x++ {
				distance := math.Hypot(float64(x)-u, float64(y)-v) / sigma
				views.Section(view)[y*views.NX+x] += float32(peak * math.Exp(-distance*distance/2))
			}
		}
	}
}

func TestAnOverviewShowsAFaintCellBesideGoldAndOutsideTheBox(t *testing.T) {
	views, angles := mrcio.NewVolume(200, 100, 41), phantom.Angles(-60, 60, 3)
	random := rand.New(rand.NewPCG(1, 1))
	within := func(reach float64) float64 { return reach * (2*random.Float64() - 1) }
	// The cell reaches from z = 10 to 70, and the gold and the box lie at 0.
	for range 1500 {
		addBall(views, angles, [3]float64{within(200), within(50), 40 + within(30)}, 2, 0.35)
	}
	for range 40 {
		addBall(views, angles, [3]float64{within(200), within(50), 0}, 2.5, 25)
	}
	series := &Series{Views: phantom.AddNoise(views, 1, 1), Angles: angles, Thickness: 12}
	overview := must(NewOverview(t.Context(), Job{Series: series}, func(float64) {}))(t)
	meanBetween := func(low, high float64) (mean float64) {
		sections := 0.0
		for z := range overview.Structure.NZ {
			if height := overview.First.Z + float64(z*overview.Bin) - 5.5; height > low && height < high {
				section := mrcio.Volume{Data: overview.Structure.Section(z)}
				mean += section.Stats().Mean
				sections++
			}
		}
		return mean / sections
	}
	cell, gold := meanBetween(20, 60), meanBetween(-3, 3)
	// A picture shows the root of these, so the cell is then at least a quarter as bright as the gold.
	if ice := max(meanBetween(-70, -20), meanBetween(80, 100), 0); !(cell > 5*ice && gold > 5*ice && cell > gold/16) {
		t.Errorf("the cell has %g, the gold %g and the ice %g", cell, gold, ice)
	}
}
