package recon

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/prepare"
)

// turnedSeries has views of 200 x 160, binned by 2, whose alignment turns them by 84° and shifts each in its own way.
func turnedSeries() *Series {
	series := &Series{Views: mrcio.NewVolume(200, 160, 21), Inputs: Inputs{Bin: 2}}
	for view := range series.Views.NZ {
		transform := mrcio.AxisTransform(84)
		transform.D = [2]float64{float64(view%5) - 2, float64(view%3) * 4}
		series.Angles = append(series.Angles, float64(6*view-60))
		series.Transforms = append(series.Transforms, transform)
	}
	return series
}

func sightlinesOf(t *testing.T, series *Series) *Sightlines {
	t.Helper()
	sightlines, err := Job{Series: series}.Sightlines()
	if err != nil {
		t.Fatal(err)
	}
	return sightlines
}

func TestAPlaceFollowsALocalAlignment(t *testing.T) {
	whole, local := turnedSeries(), turnedSeries()
	// Every raw view holds the specimen further along the tilt axis, by up to 4 binned pixels where the aligned view's v is large.
	sin, cos := math.Sincos(84 * math.Pi / 180)
	bend := func(v float64) float64 { return 4 * v * v / (80 * 80) }
	local.local = prepare.LocalShift(func(_ int, x, y float64) (dx, dy float64) {
		along := bend(cos*y - sin*x)
		return -sin * along, cos * along
	})
	follow := sightlinesOf(t, local).To(sightlinesOf(t, whole))
	for _, place := range []r3.Vec{{}, {X: 70, Y: 130, Z: -40}, {X: -150, Y: -85, Z: 60}} {
		want := r3.Add(place, r3.Vec{Y: 2 * bend(place.Y/2)})
		if got := follow(place); r3.Norm(r3.Sub(got, want)) > 0.3 {
			t.Errorf("%v goes to %v, want %v", place, got, want)
		}
	}
}

func TestARecordGivesTheSightlinesOfItsAlignment(t *testing.T) {
	then, now := turnedSeries(), turnedSeries()
	for view := range now.Transforms {
		then.Transforms[view].A = [2][2]float64{{0, 1.02}, {-1.02, 0}}
		now.Transforms[view] = mrcio.AxisTransform(-90)
	}
	recorded, err := RecordedSightlines(now, evidence.Alignment{Views: alignedViews(then.Transforms, nil)})
	if err != nil {
		t.Fatal(err)
	}
	place := r3.Vec{X: 70, Y: 130, Z: -40}
	if got := recorded.To(sightlinesOf(t, then))(place); r3.Norm(r3.Sub(got, place)) > 1e-3 {
		t.Errorf("%v goes to %v", place, got)
	}
}
