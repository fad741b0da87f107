package viewer

import (
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer/render"
)

func TestASideViewLooksAlongTheFaces(t *testing.T) {
	// A sheet rises by 1 for each step along y, and passes z = 10 at the centre.
	volume := mrcio.NewVolume(5, 9, 21)
	for y := range volume.NY {
		for x := range volume.NX {
			volume.Section(10 + y - 4)[y*volume.NX+x] = 2
		}
	}
	shade := func(axis int, slope float64, across, z int) float32 {
		view := NewSideView(render.SourceOf(volume), axis, slope)
		return view.picture.Volume.Section(z)[across]
	}
	if along, level := shade(0, 1, 2, 10), shade(0, 0, 2, 10); along != 1 || shade(0, 1, 2, 12) != 0 || level > 0.5 ||
		shade(0, 0, 2, 13) != level {
		t.Errorf("the sheet has a shade of %g along its slope, and of %g level", along, level)
	}
	if shade(1, 0, 7, 13) < 0.8 || shade(1, 0, 7, 7) != 0 {
		t.Error("seen along x, the sheet doesn't rise with y")
	}
}
