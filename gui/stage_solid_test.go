package gui

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

func TestThe3DViewShowsWhatTheDataDecidedAndExportsIt(t *testing.T) {
	h := newHarness(t, sketch)
	// A bright ball of radius 8 holds 6.5% of the volume.
	h.openVolume("a.mrc", 32, 32, 32, func(x, y, z int) float32 {
		return float32(max(0, min(1, 2.5-math.Sqrt(float64((x-16)*(x-16)+(y-16)*(y-16)+(z-16)*(z-16)))/4)))
	})
	h.press("3D")
	h.Canvas().Capture() // A pane is drawn once it has been painted.
	h.settle()
	controls := h.stage.sliders.solid
	figure := h.exports.newFigureForm(new(exportDialog), nil).panels(true)
	if note := figure[0].Note; !strings.HasPrefix(note, "Level 0.") || !strings.HasSuffix(note, "low-pass 30 Å, dust under 6 nm") {
		t.Errorf("a figure says %q", note)
	}
	h.tick("Auto level")
	if camera := h.view.Camera; camera.Style != render.BrightSurface || math.Abs(camera.Enclosed-6.5) > 1 || camera.Dust == 0 {
		t.Errorf("without Auto, the camera is %+v", camera)
	}
	h.view.Camera.Turn = viewer.Turn{0, 90, 0}
	controls.clipItems()[3].Action()
	controls.showItems()[2].Action()
	h.press("Mesh…")
	h.press("Save")
	file, err := os.ReadFile(filepath.Join(filepath.Dir(h.session.Layers.CurrentFile()), "a_a.glb"))
	must(t, err)
	var contents struct {
		Accessors []struct{ Min, Max [3]float64 }
	}
	must(t, json.NewDecoder(bytes.NewReader(file[20:])).Decode(&contents))
	if box := contents.Accessors[0]; math.Abs(box.Min[0]-155) > 0.1 || math.Abs(box.Max[0]-240) > 3 || math.Abs(box.Min[2]-80) > 3 {
		t.Errorf("the half that faces away lies in %v", box)
	}
	stored, err := json.Marshal(h.view.Save())
	must(t, err)
	var saved viewer.Saved
	must(t, json.Unmarshal(stored, &saved))
	reopened := viewer.New()
	if reopened.Restore(saved); reopened.Camera != h.view.Camera || !reopened.Camera.White {
		t.Errorf("%s gives the camera %+v", stored, reopened.Camera)
	}
}
