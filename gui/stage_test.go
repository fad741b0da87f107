package gui

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer"
)

// openVolume drops a volume of 10 Å voxels.
func (h *harness) openVolume(name string, nx, ny, nz int, value func(x, y, z int) float32) {
	volume, path := mrcio.NewVolume(nx, ny, nz), filepath.Join(h.t.TempDir(), name)
	volume.VoxelSize = 10
	for i := range volume.Data {
		volume.Data[i] = value(i%nx, i/nx%ny, i/nx/ny)
	}
	must(h.t, mrcio.Write(path, volume, ""))
	h.drop([]string{path})
	h.settle()
}

func slope(x, y, z int) float32 { return float32(x + 2*y + 3*z) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestASlabIsLaidOutAs3dmodDoesAtOneScale(t *testing.T) {
	h := newHarness(t, sketch)
	h.openVolume("a.mrc", 96, 80, 24, slope)
	h.openVolume("b.mrc", 96, 80, 24, slope)
	panes := h.stage.panes[1]
	xy, xz, yz := panes[viewer.XY], panes[viewer.XZ], panes[viewer.YZ]
	if xz.Position().X != xy.Position().X || xz.Position().Y >= xy.Position().Y || yz.Position().Y != xy.Position().Y || yz.Position().X <= xy.Position().X {
		t.Errorf("XY is at %v, XZ at %v and YZ at %v", xy.Position(), xz.Position(), yz.Position())
	}
	var scales [3]float64
	for aspect := range scales {
		scene, _ := h.stage.contents(cell{1, viewer.Aspect(aspect)}, h.stage.layout.arrangement)
		scales[aspect] = scene.Scale(float64(panes[aspect].Size().Width), float64(panes[aspect].Size().Height))
	}
	if width := 960 * scales[0]; slices.Max(scales[:]) > 1.0001*slices.Min(scales[:]) || width < 370 || width > float64(xy.Size().Width)+0.01 {
		t.Errorf("the scales are %v, and XY is %g wide in a pane of %v", scales, width, xy.Size())
	}
	h.checkNothingIsClipped("a slab")
}
