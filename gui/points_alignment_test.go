package gui

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
)

// realign gives the bead's views an alignment that turns them by some degrees, and moves the specimen by some pixels.
// Astray is a view that it leaves far off, or -1.
func (h *harness) realign(folder string, degrees float64, move r3.Vec, astray int) {
	var transforms []mrcio.Transform
	for view := range 31 {
		sin, cos := math.Sincos((-60 + 4*float64(view)) * math.Pi / 180)
		transform := mrcio.AxisTransform(degrees)
		transform.D = [2]float64{move.X*cos + move.Z*sin, move.Y}
		if view == astray {
			transform.D[1] += 20
		}
		transforms = append(transforms, transform)
	}
	must(h.t, mrcio.WriteTransforms(filepath.Join(folder, "TS.xf"), transforms))
	h.prepare(func(o *recon.OpenOptions) { o.Alignment = recon.AlignmentFile })
}

func TestAPointFollowsItsFeatureThroughAnyAlignment(t *testing.T) {
	h := newHarness(t, recon.Run)
	folder := h.openBead()
	h.session.Points.Place(h.bead())
	h.realign(folder, 180, r3.Vec{}, -1)
	h.checkLastPointIsOnTheBead("turning the axis about")
	h.realign(folder, 0, r3.Vec{X: -4, Y: 3, Z: 5}, 7)
	h.checkLastPointIsOnTheBead("moving the axis, with a view astray")
	h.prepare(func(o *recon.OpenOptions) { o.Bin, o.TiltOffset, o.XAxisTilt = 2, new(8.0), new(-5.0) })
	h.checkLastPointIsOnTheBead("binning and levelling that")

	// An alignment that is plainly wrong must not cost the point its place.
	h.realign(folder, 80, r3.Vec{}, -1)
	h.session.Points.Place(h.view.Point)
	h.session.Points.Undo()
	h.realign(folder, 180, r3.Vec{Z: -3}, -1)
	h.checkLastPointIsOnTheBead("a wrong alignment and a right one")

	h.shortcut(fyne.KeyS)
	h.press("Save")
	h.realign(folder, 0, r3.Vec{X: 2}, -1)
	h.session.Close()
	h.drop([]string{filepath.Join(folder, "TS.unwedge")})
	h.settle()
	h.checkLastPointIsOnTheBead("changing the alignment of a saved project")
}

// reopen returns a later window of the same user, after a logout ended this one with no question.
func (h *harness) reopen(kept string, open func(*session.Opener)) *harness {
	h.session.Points.Flush()
	<-h.pool.Close()
	later := newHarness(h.t, recon.Run)
	later.session.Points.KeepIn(kept)
	open(later.session.Open)
	later.settle()
	return later
}

func TestPicksOutlastALogoutAndComeBackInTheQueue(t *testing.T) {
	h, kept := newHarness(t, recon.Run), t.TempDir()
	h.session.Points.KeepIn(kept)
	folder := h.openBead()
	origin := h.session.Input.Origin
	h.ui.do(func() { h.session.Points.Place(h.bead()) })
	h.settle()
	if files, _ := os.ReadDir(kept); len(files) != 1 {
		t.Fatalf("a pick left %v", files)
	}
	h = h.reopen(kept, func(open *session.Opener) { open.Input(origin) })
	h.checkLastPointIsOnTheBead("a logout")

	h.session.Close()
	h.queue.Configure(func(request *batch.Request) { request.Options = origin.Options })
	h.enqueue([]string{folder})
	h.settle()
	h.press("View")
	h.checkLastPointIsOnTheBead("viewing the queued series")
}

func TestAProjectsUnsavedPicksOutlastALogoutButNotADiscard(t *testing.T) {
	h, kept := newHarness(t, recon.Run), t.TempDir()
	h.session.Points.KeepIn(kept)
	project := filepath.Join(h.openBead(), "TS.unwedge")
	h.ui.do(func() { h.session.Points.Place(h.view.Point) })
	h.shortcut(fyne.KeyS)
	h.press("Save")
	h.ui.do(func() { h.session.Points.Place(h.bead()) })
	h = h.reopen(kept, func(open *session.Opener) { open.Project(project) })
	h.checkLastPointIsOnTheBead("a logout")
	h.session.Close()
	h.press("Discard")
	h.drop([]string{project})
	h.settle()
	if count := h.session.Points.Count(); count != 1 {
		t.Errorf("the project has %d points", count)
	}
}

func TestPicksInAFileThatHasChangedAreOnlyOffered(t *testing.T) {
	h, kept := newHarness(t, recon.Run), t.TempDir()
	h.session.Points.KeepIn(kept)
	path := filepath.Join(t.TempDir(), "rec_TS.mrc")
	write := func(value float32) {
		volume := mrcio.NewVolume(8, 8, 8)
		volume.Section(4)[3] = value
		must(t, mrcio.Write(path, volume, ""))
		h.session.Open.Volume(path)
		h.settle()
	}
	write(1)
	h.ui.do(func() { h.session.Points.Place(h.view.Point) })
	h.session.Close()
	write(1)
	if h.dialogs.showing() || h.session.Points.Count() != 1 {
		t.Fatal("the pick didn't come back with the same voxels")
	}
	h.session.Close()
	write(2)
	if !h.dialogSays("has changed") || h.session.Points.Count() != 0 {
		t.Fatal("a pick in other voxels was shown with no question")
	}
	h.press("Show them")
	if h.session.Points.Count() != 1 {
		t.Error("the pick is lost")
	}
}

func TestTwoWindowsDontOverwriteEachOthersPicks(t *testing.T) {
	first, second, kept := newHarness(t, recon.Run), newHarness(t, recon.Run), t.TempDir()
	first.session.Points.KeepIn(kept)
	second.session.Points.KeepIn(kept)
	first.openBead()
	second.session.Open.Input(first.session.Input.Origin)
	second.settle()
	for _, h := range []*harness{first, second} {
		h.ui.do(func() { h.session.Points.Place(h.bead()) })
		h.settle()
	}
	if first.session.Document.AtRisk() != "" || second.session.Document.AtRisk() == "" || second.session.Points.Unkept() == nil {
		t.Errorf("the first window risks %q, and the second %q", first.session.Document.AtRisk(), second.session.Document.AtRisk())
	}
}

func TestImportedAnglesAndScoresHoldInTheTomogramOnScreen(t *testing.T) {
	h := newHarness(t, recon.Run)
	folder := h.openBead()
	const labels = "data_\nloop_\n_rlnCoordinateX\n_rlnCoordinateY\n_rlnCoordinateZ\n_rlnAngleRot\n_rlnAngleTilt\n_rlnAnglePsi\n" +
		"_rlnLCCmax\n_rlnDetectorPixelSize\n_rlnMicrographName\n"
	path := filepath.Join(folder, "matches.star")
	must(t, os.WriteFile(path, []byte(labels+"32.5 8.5 29.5 0 30 0 0.41 5 other\n"), 0o644))
	h.drop([]string{path})
	h.settle()
	if !h.dialogSays(`"other"`) || h.session.Points.Count() > 0 {
		t.Fatal("another tomogram's points were taken with no question")
	}
	h.press("Import them anyway")
	h.checkLastPointIsOnTheBead("the import")
	export := func(name string) string {
		h.exports.save(session.PointsExport(h.session.Points, filepath.Join(folder, name), "TS", h.session.Points.Sets), func() {})
		h.settle()
		text, err := os.ReadFile(filepath.Join(folder, name))
		must(t, err)
		return string(text)
	}
	if text := export("same.star"); !strings.HasSuffix(text, " 32.500 8.500 29.500 0 30 0 0.41 5 other\n") {
		t.Errorf("it wrote %s", text)
	}
	// The particle's z axis leant 30° towards -x. A tilt offset of 10° takes every direction 10° further that way.
	h.prepare(func(o *recon.OpenOptions) { o.TiltOffset = new(10.0) })
	if text := export("levelled.star"); !strings.HasSuffix(text, " 0.0000 40.0000 0.0000 0.41 5 other\n") {
		t.Errorf("it wrote %s", text)
	}
}
