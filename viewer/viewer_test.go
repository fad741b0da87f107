package viewer

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

// ramp returns a layer whose values rise from 0 to top.
func ramp(id string, nz int, top float32) *Layer {
	volume := mrcio.NewVolume(20, 10, nz)
	volume.VoxelSize = 10
	for i := range volume.Data {
		volume.Data[i] = top * float32(i) / float32(len(volume.Data))
	}
	return new(NewLayer(id, volume, render.TiltRange{}))
}

func refined(epoch int, top float32) *Layer {
	layer := ramp("refined", 8, top)
	layer.Refined, layer.Preview, layer.Epoch = true, epoch > 0, epoch
	return layer
}

func following(first, second *Layer) *State {
	s := New()
	s.Follow(nil, [2]*Layer{first, second})
	return s
}

func (s *State) sceneOf(side int, plane render.Plane) render.Scene {
	return s.Scene(side, s.Through(plane), s.Extent(plane))
}

func TestAnEpochMovesNothing(t *testing.T) {
	wbp := ramp("wbp", 8, 1)
	s := following(wbp, refined(1, 2))
	s.MoveTo(0, 3)
	s.ZoomBy(3)
	want, next := s.sceneOf(1, render.YZ), refined(2, 2.2)
	want.Picture.Volume = next.Volume
	s.Follow(nil, [2]*Layer{wbp, next})
	if got := s.sceneOf(1, render.YZ); got != want {
		t.Errorf("the scene went from %+v to %+v", want, got)
	}
}

func TestAResultDoesNotKeepTheLimitsOfItsFirstPreview(t *testing.T) {
	input := ramp("input", 8, 30)
	s := following(input, refined(1, 2))
	for _, next := range []*Layer{refined(5, 6), refined(0, 9)} {
		s.Follow(nil, [2]*Layer{input, next})
		if got, want := s.Shading.Contrast(1), next.Histogram.Auto; got != want {
			t.Errorf("epoch %d has the limits %+v, want %+v", next.Epoch, got, want)
		}
	}
	s.Shading.SetLimits(1, 1, 2)
	s.Follow(nil, [2]*Layer{input, refined(1, 9)})
	if s.Shading.Contrast(1).White != 2 {
		t.Error("limits that were set by hand are lost")
	}
}

func TestZoomKeepsThePointInPlace(t *testing.T) {
	s := following(ramp("wbp", 8, 1), nil)
	s.PointAt(r3.Vec{X: 23, Y: 50, Z: 64})
	onScreen := func() float64 {
		scene := s.sceneOf(0, render.XZ)
		_, up, _ := scene.Slice.Project(s.Point)
		return up * scene.Scale(100, 100)
	}
	before := onScreen()
	s.ZoomBy(4)
	if before == 0 || math.Abs(onScreen()-before) > 1e-9 || s.Voxel() != [3]int{2, 5, 6} {
		t.Errorf("the point at %v moved from %g to %g", s.Voxel(), before, onScreen())
	}
}

func TestAnotherVoxelSizeIsShownAtTheSameScaleAndPlace(t *testing.T) {
	fine, coarse := mrcio.NewVolume(20, 20, 8), mrcio.NewVolume(5, 5, 4)
	fine.VoxelSize, coarse.VoxelSize, coarse.Origin = 10, 20, [3]float64{65, 45, 5}
	coarse.Section(2)[3*5+1] = 1e6
	for _, at := range []int{10*20 + 8, 10*20 + 9, 11*20 + 8, 11*20 + 9} {
		fine.Section(4)[at] = 1
	}
	s := following(new(NewLayer("fine", fine, render.TiltRange{})), new(NewLayer("coarse", coarse, render.TiltRange{})))
	s.PointAt(r3.Vec{X: 80, Y: 100, Z: 40})
	if s.Source(0).Value(s.Point) != 1 || s.Source(1).Value(s.Point) != 1e6 || s.Allows(Difference) {
		t.Errorf("the values at the point are %g and %g", s.Source(0).Value(s.Point), s.Source(1).Value(s.Point))
	}
	size := image.Pt(40, 40)
	first, second := s.sceneOf(0, render.XY).Image(size), s.sceneOf(1, render.XY).Image(size)
	for i := 0; i < len(first.Pix); i += 4 {
		if first.Pix[i] != second.Pix[i] {
			t.Fatalf("pixel %d has the levels %d and %d", i/4, first.Pix[i], second.Pix[i])
		}
	}
	for side := range 2 {
		pixels := s.FourierScene(side).Image(size)
		if pixels.RGBAAt(20, 20) == pixels.RGBAAt(20, 28) {
			t.Errorf("the Fourier pane of side %d is one colour", side)
		}
	}
	s.MoveTo(0, 2)
	if !math.IsNaN(float64(s.Source(1).Value(s.Point))) {
		t.Error("the small volume has a value outside itself")
	}
}

func TestAThickerVolumeKeepsThePointOnItsFeature(t *testing.T) {
	s := following(ramp("wbp", 8, 1), nil)
	s.MoveTo(2, 6)
	s.Follow(nil, [2]*Layer{ramp("wbp", 18, 1)})
	if got := s.Voxel()[2]; got != 11 {
		t.Errorf("z is %d", got)
	}
}

func TestOnScreenFollowsTheZoom(t *testing.T) {
	wbp := &Layer{Volume: &mrcio.Volume{NX: 1024, NY: 1024, NZ: 300}, Histogram: &render.Histogram{}}
	s := following(wbp, nil)
	if got, want := s.OnScreen(wbp, render.XY), (recon.Box{Z: 150, NX: 1024, NY: 1024, NZ: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	s.Zoom = 8
	s.PanBy(r3.Vec{X: 500})
	if got, want := s.OnScreen(wbp, render.XZ), (recon.Box{X: 832, Y: 504, Z: 54, NX: 192, NY: 17, NZ: 192}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAClickBesideALargePreviewKeepsItOnScreen(t *testing.T) {
	wbp, preview := ramp("wbp", 8, 1), refined(1, 1)
	preview.Blocks = &render.Blocks{{Corner: [3]int{2: 4}, Volume: ramp("", 1, 1).Volume}}
	s := following(wbp, preview)
	s.MoveTo(2, 1)
	scene := s.sceneOf(1, render.XY)
	section, moved := NearestPreview(&scene)
	if !moved || section.Index != 4 || scene.Image(image.Pt(20, 10)).RGBAAt(5, 2).R < 100 {
		t.Errorf("the pane is blank, or shows %v", section)
	}
}

func TestTheSlicerTurnsTheVolumeAs3dmodDoes(t *testing.T) {
	// With R = Rx Ry Rz, the screen's axes are the first two rows of R.
	across, up := Turn{90, 0, 90}.basis()
	if r3.Norm(r3.Sub(across, r3.Vec{Y: -1})) > 1e-9 || r3.Norm(r3.Sub(up, r3.Vec{Z: -1})) > 1e-9 {
		t.Errorf("the screen's axes are %v and %v", across, up)
	}
}

func TestTheSlicerPassesThroughTheLastClicks(t *testing.T) {
	s, random := following(ramp("wbp", 8, 1), nil), rand.New(rand.NewPCG(1, 2))
	for round := range 200 {
		var clicks []r3.Vec
		for len(clicks) < 3 { // On a coarse lattice, so that many lie along an axis or on one line.
			click := r3.Vec{X: 30 * float64(random.IntN(3)), Y: 30 * float64(random.IntN(3)), Z: 30 * float64(random.IntN(3))}
			if !slices.Contains(clicks, click) {
				s.Click(click)
				clicks = append(clicks, click)
			}
		}
		count := 2 + round%2
		s.SliceThroughClicks(count)
		for i, click := range clicks[3-count:] {
			_, up, depth := s.Slice(Slicer).Project(click)
			if !(math.Abs(depth) < 1e-5) || count == 2 && math.Abs(up) > 1e-5 {
				t.Fatalf("click %d of %v lies %g off the slice at %v, and %g up", i, clicks[3-count:], depth, s.Turn, up)
			}
		}
	}
}

func TestTheMaskLiesOverBothSidesOfARegion(t *testing.T) {
	s := following(ramp("wbp", 8, 1), refined(0, 1))
	field := render.Grid{Origin: r3.Vec{X: -60}, VoxelSize: 10, Shape: [3]int{30, 10, 8}}
	dot := field.Centre([3]int{9, 0, 4})
	brush := render.Brush{Normal: r3.Vec{Z: 1}, Radius: 5, Depth: 10, Label: 1}
	s.Mask = Mask{Labels: render.NoLabels(field.Shape).Painted(field, brush, dot, dot), Grid: field}
	for side := range 2 {
		pixels := s.sceneOf(side, render.XY).Image(image.Pt(20, 10))
		if inside, outside := pixels.RGBAAt(3, 9), pixels.RGBAAt(4, 9); inside.G <= inside.R || outside.G != outside.R {
			t.Errorf("side %d is %v in the mask and %v beside it", side, inside, outside)
		}
	}
}
