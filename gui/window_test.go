package gui

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
)

// harness is a window on Fyne's test driver, whose interface goroutine is the test's.
type harness struct {
	*window
	t     testing.TB
	calls chan func()
}

func newHarness(t testing.TB, run session.Runner) *harness {
	for _, variable := range []string{"XDG_CONFIG_HOME", "HOME", "AppData"} {
		t.Setenv(variable, t.TempDir())
	}
	h := &harness{t: t, calls: make(chan func(), 1<<12)}
	h.window = newWindow(test.NewTempApp(t), loadPrefs(""), func(call func()) { h.calls <- call }, run)
	t.Cleanup(func() { <-h.pool.Close() })
	return h
}

func (h *harness) settle() {
	h.t.Helper()
	for deadline := time.After(2 * time.Minute); !h.pool.Idle(); {
		select {
		case call := <-h.calls:
			call()
		case <-deadline:
			h.t.Fatal("the window never came to rest")
		}
	}
}

// showing lists the visible objects of a type, in the top dialog if there is one.
func showing[T fyne.CanvasObject](h *harness) (objects []T) {
	var visit func(fyne.CanvasObject)
	visit = func(object fyne.CanvasObject) {
		if !object.Visible() {
			return
		}
		if wanted, is := object.(T); is {
			objects = append(objects, wanted)
		}
		var children []fyne.CanvasObject
		switch parent := object.(type) {
		case *fyne.Container:
			children = parent.Objects
		case fyne.Widget:
			children = test.WidgetRenderer(parent).Objects()
		}
		for _, child := range children {
			visit(child)
		}
	}
	if h.dialogs.showing() {
		visit(h.dialogs.top().popUp)
	} else {
		visit(h.Content())
	}
	return objects
}

func (h *harness) press(label string) {
	h.t.Helper()
	for _, button := range showing[*button](h) {
		if button.Text == label && !button.Disabled() {
			test.Tap(button)
			h.settle()
			return
		}
	}
	h.t.Fatalf("there is no %q to press", label)
}

func (h *harness) dialogSays(words string) bool {
	return h.dialogs.showing() && slices.ContainsFunc(showing[*widget.Label](h),
		func(label *widget.Label) bool { return strings.Contains(label.Text, words) })
}

// openSeries drops a small series, whose angles are stored times a factor.
func (h *harness) openSeries(factor float64) (folder string) {
	return h.openSimulated(24, 16, 24, factor)
}

func (h *harness) openSimulated(nx, ny, nz int, factor float64) (folder string) {
	simulation, folder := recon.DefaultSimulation(), h.t.TempDir()
	simulation.NX, simulation.NY, simulation.NZ = nx, ny, nz
	series, _, err := recon.Simulate(h.t.Context(), simulation)
	if err != nil {
		h.t.Fatal(err)
	}
	var angles []byte
	for _, angle := range series.Angles {
		angles = fmt.Appendln(angles, angle*factor)
	}
	if err := errors.Join(mrcio.Write(filepath.Join(folder, "TS.mrc"), series.Views, ""),
		os.WriteFile(filepath.Join(folder, "TS.tlt"), angles, 0o644)); err != nil {
		h.t.Fatal(err)
	}
	h.drop([]string{folder})
	h.settle()
	return folder
}

// sketch stands in for DeepDeWedge with a softer WBP.
func sketch(ctx context.Context, job recon.Job) (*recon.Result, error) {
	if job.Settings.Method != recon.MethodDeepDeWedge {
		return recon.Run(ctx, job)
	}
	result, err := recon.Run(ctx, recon.Job{
		Series: job.Series, Settings: recon.Settings{Method: recon.MethodWBP, Filter: recon.FilterHamming},
	})
	if err == nil {
		job.OnEpoch(recon.Epoch{Number: 1, Total: 1, TrainingLoss: 2, ValidationLoss: 0.5, Preview: result.Volume})
	}
	return result, err
}

func (h *harness) checkNothingIsClipped(state string) {
	h.t.Helper()
	least := h.Content().MinSize()
	if h.dialogs.showing() {
		least = h.dialogs.open[0].popUp.Content.MinSize()
	}
	if least.Width > 1280 || least.Height > 690 { // The menu takes the rest.
		h.t.Errorf("%s needs %v", state, least)
	}
	for _, line := range showing[*text](h) {
		if line.measure(line.words).Width > line.Size().Width+0.5 {
			h.t.Errorf("%s cuts off %q", state, line.words)
		}
	}
}

func TestNothingIsClippedInASmallWindow(t *testing.T) {
	h := newHarness(t, sketch)
	check := h.checkNothingIsClipped
	check("the empty window")
	h.openSeries(1)
	check("a series")
	h.press("Refine")
	if h.sidebar.column.MinSize().Height > h.sidebar.scroll.Size().Height || h.sidebar.content.Size().Width > sidebarWidth {
		t.Errorf("the panel needs %v", h.sidebar.column.MinSize())
	}
	for _, label := range []string{"Plots", "Inferred", "Whole", "Points", "Points", "XZ", "Tilt series"} {
		h.press(label)
		check(label)
	}
	h.unfold()
	h.ui.sync()
	check("the unfolded panel")
	for _, label := range []string{"Prepare…", "Advanced…", "Region…", "Volume…", "Figure…", "Movie…", "Slices…", "Plots…", "Project…"} {
		h.press(label)
		check(label)
		h.press("Cancel")
	}
	h.ui.do(func() { h.enqueue(nil) })
	check("the queue")
}

func TestAnObstacleBecomesAQuestion(t *testing.T) {
	h := newHarness(t, recon.Run)
	h.openSeries(math.Pi / 180)
	if !h.dialogSays("radians") {
		t.Fatal("nothing was asked")
	}
	h.press("Open")
	if h.dialogs.showing() || h.session.Layers.Baseline() == nil {
		t.Fatal("the answer didn't open the series")
	}
}

func TestContradictedDataCanBeOpenedAnyway(t *testing.T) {
	h := newHarness(t, recon.Run)
	h.openSeries(1)
	h.fail(&session.Obstacle{Origin: h.session.Input.Origin, Cause: recon.ErrContradicted})
	h.press("Open anyway")
	if !strings.Contains(h.session.Training.Command(), "--insist") {
		t.Errorf("the command is %s", h.session.Training.Command())
	}
}

func TestAFormKeepsWhatWasTypedUntilItIsRight(t *testing.T) {
	h := newHarness(t, recon.Run)
	h.openSeries(1)
	h.press("Prepare…")
	fields := showing[*field](h)
	fields[0].SetText("1.5")
	fields[1].SetText("2,5")
	h.press("Open")
	if !h.dialogSays("Binning") {
		t.Fatal("a binning of 1.5 was taken")
	}
	h.press("Close")
	fields[0].SetText("2")
	h.press("Open")
	if h.dialogs.showing() || h.session.Layers.Baseline().Volume.VoxelSize != 5 {
		t.Errorf("the voxels are %g Å", h.session.Layers.Baseline().Volume.VoxelSize)
	}
}

func TestEveryExportWritesItsFiles(t *testing.T) {
	h := newHarness(t, sketch)
	folder := h.openSeries(1)
	h.press("Refine")
	h.unfold()
	for _, label := range []string{"Volume…", "Figure…", "Movie…", "Slices…", "Plots…"} {
		h.press(label)
		h.press("Save")
	}
	for _, name := range []string{
		"ddw.mrc", "ddw.json", "figure.png", "movie.gif", "ddw_xy.png", "plot_power.png", "plot_fsc.csv", "plot_loss.csv",
	} {
		if info, err := os.Stat(filepath.Join(folder, "TS_"+name)); err != nil || info.Size() == 0 {
			t.Errorf("%s: %v", name, err)
		}
	}
	h.press("Volume…")
	h.press("Save")
	if !h.dialogSays("already") {
		t.Error("a file was replaced unasked")
	}
}

func TestAFailedRunBecomesADialog(t *testing.T) {
	h := newHarness(t, func(ctx context.Context, job recon.Job) (*recon.Result, error) {
		if job.Settings.Method == recon.MethodDeepDeWedge {
			return nil, errors.New("it diverged")
		}
		return recon.Run(ctx, job)
	})
	h.openSeries(1)
	for range 2 {
		h.press("Refine")
		if !h.dialogSays("It diverged.") {
			t.Fatal("the failure wasn't shown")
		}
		h.press("Close")
	}
}

func TestAWholeNumberIsTakenExactlyOrRefused(t *testing.T) {
	for typed, want := range map[string]uint64{
		"": 0, "010": 10, "12345678901234567891": 12345678901234567891,
		"1,000": 7, "1.000": 7, "-1": 7, "99999999999999999999": 7,
	} {
		settings := recon.Settings{Seed: 7}
		o := settingOption("Seed", recon.Table(nil, &settings).Named("seed"), "")
		o.typing.Text = typed
		if err := o.read(); settings.Seed != want || (err != nil) != (want == 7) {
			t.Errorf("%q gives %d (%v), want %d", typed, settings.Seed, err, want)
		}
	}
}

func TestATypedPathMayBeQuotedOrStartAtHome(t *testing.T) {
	h := newHarness(t, recon.Run)
	home, _ := os.UserHomeDir()
	folder := t.TempDir()
	for typed, want := range map[string]string{
		"~/a.tlt": filepath.Join(home, "a.tlt"), `"a b.tlt"`: filepath.Join(folder, "a b.tlt"), "Ana's": filepath.Join(folder, "Ana's"),
		"": "",
	} {
		var path string
		o := h.dialogs.fileOption("Angles", setting.Setting{Value: setting.File(&path)}, "", folder)
		o.typing.Text = typed
		if err := o.read(); err != nil || path != want {
			t.Errorf("%q gives %q (%v), want %q", typed, path, err, want)
		}
	}
}

func TestADialogClosesWithTheDataThatItIsAbout(t *testing.T) {
	h := newHarness(t, sketch)
	h.openSeries(1)
	h.press("Refine")
	h.press("Volume…")
	h.press("Save")
	h.session.Open.Demo()
	h.exports.model() // The demo is still being read.
	h.settle()
	if h.dialogs.showing() || h.Canvas().Overlays().Top() != nil {
		t.Error("it still offers to save a model that has gone")
	}
}

func TestAnErrorOutlastsTheDataThatWereOpen(t *testing.T) {
	h := newHarness(t, recon.Run)
	h.session.Open.Demo()
	h.fail(os.ErrPermission)
	h.settle()
	if h.session.Input == nil || !h.dialogs.showing() {
		t.Error("the demo closed the message before it was read")
	}
}

func TestPrepareShowsWhatWasFoundAndWhere(t *testing.T) {
	h := newHarness(t, recon.Run)
	folder := h.openSeries(1)
	must(t, os.WriteFile(filepath.Join(folder, "tilt.com"), []byte("$tilt -StandardInput\nOFFSET 3\nXAXISTILT 2\nSHIFT 0 4\n"), 0o644))
	h.drop([]string{folder})
	h.settle()
	h.press("Prepare…")
	found := h.session.Input.Found()
	for name, want := range map[string]string{
		"tilt-offset": "3, from tilt.com", "x-axis-tilt": "-2, from tilt.com", "z-shift": "4, from tilt.com", "angles": "TS.tlt",
		"mdoc": "None was found",
	} {
		if found[name] != want {
			t.Errorf("%s is %q, want %q", name, found[name], want)
		}
	}
	if shown := showing[*field](h)[1].PlaceHolder; shown != "25, from TS.mrc" {
		t.Errorf("the pixel size is shown as %q", shown)
	}
}

// BenchmarkCallbacksInTraining reports the longest that the interface's goroutine is held by a worker's news or by a
// step through z, while a slab trains with its plots open. The test driver's painting is no part of it.
func BenchmarkCallbacksInTraining(b *testing.B) {
	h := newHarness(b, recon.Run)
	h.openSimulated(256, 128, 64, 1)
	h.press("Plots")
	h.session.Configure(func(settings *recon.Settings) { settings.Preset, settings.Steps = recon.PresetQuick, 60 })
	var times []float64
	for b.Loop() {
		h.session.Training.Outcome = nil
		h.session.Training.Refine()
		for scroll := time.Tick(100 * time.Millisecond); !h.pool.Idle(); {
			call := h.ui.act(func() { h.view.MoveTo(2, len(times)%64) })
			select {
			case call = <-h.calls:
			case <-scroll:
			}
			start := time.Now()
			call()
			times = append(times, time.Since(start).Seconds()*1000)
		}
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2], "median-ms")
	b.ReportMetric(times[len(times)*99/100], "99%-ms")
	b.ReportMetric(times[len(times)-1], "longest-ms")
}

func TestThePanelScrollsBackToTheNameOfNewData(t *testing.T) {
	h := newHarness(t, sketch)
	h.openSeries(1)
	h.unfold()
	h.ui.sync()
	h.sidebar.scroll.ScrollToBottom()
	scrolled := h.sidebar.scroll.Offset.Y
	h.openSeries(1)
	if now := h.sidebar.scroll.Offset.Y; scrolled == 0 || now != 0 {
		t.Errorf("the panel was scrolled by %g, and is now scrolled by %g", scrolled, now)
	}
}
