package gui

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/viewer/render"
)

// checkBeadIsExported expects a project with one series and one particle, which lies on the bead of openBead.
func (h *harness) checkBeadIsExported(project string) {
	h.t.Helper()
	series, err := mrcio.ReadRelionTomograms(filepath.Join(project, "tomograms.star"))
	must(h.t, err)
	star, err := os.ReadFile(filepath.Join(project, "particles.star"))
	must(h.t, err)
	_, row, _ := bytes.Cut(star, []byte("\n"+series[0].Name+" "))
	var got [3]float64
	_, err = fmt.Sscan(string(row), &got[0], &got[1], &got[2])
	if err != nil || len(series) != 1 || r3.Norm(r3.Sub(render.Vec(got), r3.Vec{X: 42.5, Y: -57.5, Z: 27.5})) > 2 {
		h.t.Errorf("it wrote %d series and %s (%v)", len(series), star, err)
	}
}

func TestEverythingIsExportedAndOpensAgain(t *testing.T) {
	h := newHarness(t, recon.Run)
	project := filepath.Join(h.openBead(), "TS_export")
	h.prepare(func(o *recon.OpenOptions) { o.ZShift = new(2.0) })
	h.session.Points.Place(h.bead())
	h.press("Everything…")
	h.press("Save")
	if !h.dialogSays("defocus") {
		t.Error("nothing says that the project lacks a defocus")
	}
	h.press("Close")
	h.checkBeadIsExported(project)
	h.press("Everything…")
	h.press("Save")
	if !h.dialogSays("already") {
		t.Error("an export was replaced unasked")
	}

	h = newHarness(t, recon.Run)
	h.session.Open.Paths(filepath.Join(project, "zarr", "TS.zarr"))
	h.settle()
	if shown := h.session.Layers.Shown()[0]; shown == nil || shown.Volume.NX != 48 {
		t.Errorf("the Zarr volume opens as %v", shown)
	}
	h.session.Open.Paths(filepath.Join(project, "tomograms.star"), filepath.Join(project, "particles.star"))
	h.settle()
	h.checkLastPointIsOnTheBead("opening the project")
}

func TestTheQueueExportsItsKeptSeriesWithTheirPoints(t *testing.T) {
	h := newHarness(t, recon.Run)
	h.session.Points.KeepIn(t.TempDir())
	folder := h.openBead()
	h.session.Points.Place(h.bead())
	h.queueTwo(folder)
	h.press("Start")
	h.ui.do(func() { h.queue.Reviews.Decide(batch.Reject, h.queue.Items[1].Stack) })
	h.session.Points.Drop() // They must now come from the file that keeps them.
	h.press(everythingLabel)
	h.press("Save")
	h.checkBeadIsExported(filepath.Join(h.queue.Request.Folder, "export"))
}

func TestTheQueuesExportSaysWhatAScoresLimitsLeftOut(t *testing.T) {
	h := newHarness(t, recon.Run)
	folder := h.openBead()
	table := filepath.Join(folder, "picks.csv")
	must(t, os.WriteFile(table, []byte("x,y,z,score\n20,20,9,0.2\n30,20,9,0.3\n20,30,9,0.9\n"), 0o600))
	h.session.Open.Paths(table)
	h.settle()
	h.session.Points.SetFilter(picks.Filter{Column: "score", Limits: [2]*float64{new(0.5)}})
	h.queueTwo(folder)
	h.press("Start")
	h.press(everythingLabel)
	h.press("Save")
	if !h.dialogSays("left out 2 of its points") {
		t.Error("nothing says that points were left out")
	}
}

func TestAWarningThatSeriesShareIsGivenOnce(t *testing.T) {
	got := grouped([]string{"a: no dose", "a: no voltage", "one", "b: no dose", "another"})
	if want := []string{"Each of a, b: no dose", "a: no voltage", "one", "another"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
