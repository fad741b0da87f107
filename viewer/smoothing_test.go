package viewer

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer/render"
)

// wave is a specimen with a variance of 1.
func wave(x, y int) float64 { return 2 * math.Sin(float64(x)/5) * math.Cos(float64(y)/4) }

func noisy(id string, noise, voxelSize float64) *Layer {
	random := rand.New(rand.NewPCG(1, 2))
	volume := mrcio.NewVolume(80, 80, 40)
	volume.VoxelSize = voxelSize
	for i := range volume.Data {
		volume.Data[i] = float32(wave(i%80, i/80%80) + noise*random.NormFloat64())
	}
	return &Layer{ID: id, Volume: volume, Histogram: render.NewHistogram(volume.Data), FirstLook: render.FirstLook(volume)}
}

// seen returns the correlation of a side's XY pane with the specimen, and the deviation of its grey levels.
func seen(s *State, side int) (correlation, deviation float64) {
	pixels := s.sceneOf(side, render.XY).Image(image.Pt(80, 80))
	var levels, truth []float64
	for i := range 80 * 80 {
		levels = append(levels, float64(pixels.Pix[4*i]))
		truth = append(truth, wave(i%80, 79-i/80))
	}
	return stat.Correlation(levels, truth, nil), stat.StdDev(levels, nil)
}

func TestTheFirstLookSmoothsOnlyTheSideThatNeedsIt(t *testing.T) {
	wbp, clean := noisy("wbp", 8, 10), noisy("clean", 1, 10)
	s := following(wbp, clean)
	if correlation, deviation := seen(s, 0); correlation < 0.7 || deviation < 35 {
		t.Errorf("with a slab of %d and a low-pass of %d, the correlation is %.2f and the deviation %.0f levels",
			s.Slab, s.LowPass, correlation, deviation)
	}
	// In a slab of 5, a low-pass of 6 would leave the noise a variance of 0.8 and the specimen 0.9. One of 8 leaves 0.45 and 0.8.
	if s.LowPass != 8 || s.SmoothingOf(clean) != (render.Smoothing{}) {
		t.Errorf("the low-pass is %d, and the clean side has %+v", s.LowPass, s.SmoothingOf(clean))
	}
	s.Mode = Swipe
	if scene := s.sceneOf(0, render.XY); scene.LowPass == 0 || scene.OtherSmoothing.LowPass != 0 {
		t.Errorf("a swipe filters at %g and %g", scene.LowPass, scene.OtherSmoothing.LowPass)
	}
	if coarse := noisy("", 100, 25).FirstLook; coarse.LowPass != 4 {
		t.Errorf("voxels of 25 Å get %+v", coarse)
	}
}

func TestTheUsersSmoothingWinsAndIsKept(t *testing.T) {
	shown := [2]*Layer{noisy("wbp", 8, 10), noisy("clean", 1, 10)}
	s := following(shown[0], shown[1])
	for _, step := range []struct {
		choose func()
		want   render.Smoothing
	}{
		{func() { s.Slab, s.LowPass = 2, 7 }, render.Smoothing{Thickness: 20, LowPass: 70}},
		{func() { s.SetAutoSmoothing(false) }, render.Smoothing{Thickness: 10}},
	} {
		step.choose()
		reopened := following(shown[0], shown[1])
		reopened.Restore(s.Save())
		s.Reset()
		for _, state := range []*State{s, reopened} {
			state.Follow(nil, shown)
			if state.SmoothingOf(shown[0]) != step.want || state.SmoothingOf(shown[1]) != step.want {
				t.Errorf("got %+v and %+v, want %+v", state.SmoothingOf(shown[0]), state.SmoothingOf(shown[1]), step.want)
			}
		}
	}
	s.Restore(following(shown[0], shown[1]).Save())
	if !s.AutoSmoothing() || s.LowPass == 0 {
		t.Errorf("a project loses its automatic smoothing: %+v", s.Smoothing)
	}
}

func TestContrastFollowsTheStrengthUnlessSetByHand(t *testing.T) {
	wbp, weak, strong := ramp("wbp", 8, 100), refined(0, 9), refined(0, 3)
	s := following(wbp, weak)
	expect := func(when string, white float64) {
		t.Helper()
		if got := s.Shading.Contrast(1).White; math.Abs(got/white-1) > 0.03 {
			t.Errorf("%s, white is %g, want %g", when, got, white)
		}
	}
	s.Extras[1].Blend = Blend{Between: [2]*mrcio.Volume{weak.Volume, strong.Volume}, Share: 0.5}
	s.Follow(nil, [2]*Layer{wbp, weak})
	expect("during a drag", 6)
	s.Extras[1] = Extra{}
	s.Follow(nil, [2]*Layer{wbp, strong})
	expect("after it", 3)
	part := refined(0, 1)
	part.Whole = strong
	s.Follow(nil, [2]*Layer{wbp, part})
	expect("for a part", 3)
	s.Shading.SetLimits(1, 0, 5)
	s.Follow(nil, [2]*Layer{wbp, weak})
	expect("by hand", 5)
}

func TestAResultThatKeepsItsNoiseIsSmoothedAsWBPIs(t *testing.T) {
	wbp, weak, part := noisy("wbp", 8, 10), noisy("weak", 8, 10), noisy("part", 1, 10)
	weak.Refined = true
	part.Whole = weak
	s := following(wbp, weak)
	if want := s.SmoothingOf(wbp); want.LowPass == 0 || s.SmoothingOf(weak) != want || s.SmoothingOf(part) != want {
		t.Errorf("WBP has %+v, the result %+v and its part %+v", want, s.SmoothingOf(weak), s.SmoothingOf(part))
	}
}

func TestALowPassHidesNoneOfACutoutAtAFace(t *testing.T) {
	s := following(noisy("wbp", 8, 10), noisy("clean", 1, 10))
	corner := s.Frame.Centre([3]int{1, 1, 20})
	for side := range 2 { // Only the first is filtered.
		pixels := s.Cutouts().Scene(side, render.XY, corner, 210).Image(image.Pt(21, 21))
		for i := range 21 * 21 {
			x, y := i%21, i/21
			if drawn, inside := pixels.RGBAAt(x, y).A != 0, x >= 9 && y <= 11; drawn != inside {
				t.Fatalf("on side %d, pixel %d, %d is drawn: %v", side, x, y, drawn)
			}
		}
	}
}
