package view

import (
	"math"
	"testing"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

// ramp is a layer whose values rise from 0 to top.
func ramp(name string, nx, nz int, top float32) *session.Layer {
	volume := mrcio.NewVolume(nx, 10, nz)
	for i := range volume.Data {
		volume.Data[i] = top * float32(i) / float32(len(volume.Data))
	}
	return &session.Layer{Name: name, Volume: volume, Histogram: render.NewHistogram(volume.Data), Refined: name == session.NameRefined}
}

func following(first, second *session.Layer) *State {
	s := New()
	s.Follow([2]*session.Layer{first, second})
	return s
}

func TestAnEpochMovesNothing(t *testing.T) {
	wbp := ramp(session.NameWBP, 20, 8, 1)
	s := following(wbp, ramp(session.NameRefined, 20, 8, 2))
	s.MoveTo(0, 3)
	s.ZoomBy(3)
	before := s.SliceScene(1, render.YZ, false)
	next := ramp(session.NameRefined, 20, 8, 50)
	s.Follow([2]*session.Layer{wbp, next})
	if before.Picture.Volume = next.Volume; s.SliceScene(1, render.YZ, false) != before {
		t.Errorf("the scene went from %+v to %+v", before, s.SliceScene(1, render.YZ, false))
	}
}

func TestZoomKeepsThePointInPlace(t *testing.T) {
	s := following(ramp(session.NameWBP, 20, 8, 1), nil)
	s.PointAt(render.XZ, [2]float64{-7.2, 2.9})
	if s.Point != [3]int{2, 5, 6} {
		t.Fatalf("the point is %v", s.Point)
	}
	onScreen := func() float64 { return (s.Cross(render.XZ)[1] - s.Pan[2]) * s.Zoom }
	before := onScreen()
	if s.ZoomBy(4); math.Abs(onScreen()-before) > 1e-9 {
		t.Errorf("it moved from %g to %g", before, onScreen())
	}
}

func TestAFileInOtherUnitsGetsItsOwnLimits(t *testing.T) {
	file := ramp("file", 10, 4, 1000)
	file.Path = "file.mrc"
	s := following(ramp(session.NameWBP, 20, 8, 1), file)
	if s.Contrast(1).White < 900 || s.Allows(Difference) {
		t.Errorf("its limits are %+v, or volumes of two sizes can be subtracted", s.Contrast(1))
	}
	s.MoveTo(0, 2)
	if _, found := s.Value(1); found {
		t.Error("it has a value outside itself")
	}
}

func TestOnScreenFollowsTheZoom(t *testing.T) {
	wbp := &session.Layer{Volume: &mrcio.Volume{NX: 1024, NY: 1024, NZ: 300}, Histogram: &render.Histogram{}}
	s := following(wbp, nil)
	if got, want := s.OnScreen(wbp, render.XY), (recon.Box{Z: 150, NX: 1024, NY: 1024, NZ: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	s.Zoom, s.Pan[0] = 8, 500
	if got, want := s.OnScreen(wbp, render.XZ), (recon.Box{X: 832, Y: 504, Z: 54, NX: 192, NY: 17, NZ: 192}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
