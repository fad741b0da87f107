package exchange

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/recon"
)

// tiltedView turns the specimen by 60° about y, magnifies it, and shows its centre at (20, 0).
func tiltedView(magnification float64) rigidView {
	return fitRigid(r3.NewBox(-70, -70, -10, 70, 70, 10), [2]int{400, 400}, func(point r3.Vec) r3.Vec {
		_, u := turned(point.Z, point.X, 60)
		return r3.Vec{X: magnification*u + 20, Y: magnification * point.Y}
	})
}

func TestMagnificationIsLeftAsMisfit(t *testing.T) {
	view := tiltedView(1.01)
	aboutX, aboutY, aboutZ := view.angles()
	furthest := math.Hypot(60, 60*0.5+20.0/3*math.Sqrt(0.75)) // of the points that are fitted
	if math.Abs(aboutX)+math.Abs(aboutY-60)+math.Abs(aboutZ) > 1e-9 || math.Abs(view.misfit-0.01*furthest) > 1e-9 {
		t.Errorf("got the angles %g, %g and %g, and a misfit of %g", aboutX, aboutY, aboutZ, view.misfit)
	}
}

func TestMeasuredDefocusIsCarriedFromTheRawViewsCentre(t *testing.T) {
	enterSeries(t, 32)
	job, _ := reconstruct(t, "TS.mrc", recon.OpenOptions{}, recon.Settings{})
	depth := func(isMeasured bool) float64 {
		return (&tomogram{Tomogram: &Tomogram{Job: job}, isMeasured: isMeasured}).depthOfCentre(tiltedView(1), 0)
	}
	// The raw view's centre shows the specimen at x = -40, which the tilt has raised by 40 sin 60°.
	if got := depth(true) - depth(false); math.Abs(got+40*math.Sqrt(0.75)) > 1e-9 {
		t.Errorf("the centre lies %g pixels deeper", got)
	}
}
