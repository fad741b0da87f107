package gui

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/viewer"
)

// queueNight queues some copies of the open series, in folders that are numbered from 1, and closes it.
func (h *harness) queueNight(series string, count int, settings recon.Settings) (night string) {
	night = h.t.TempDir()
	for i := range count {
		if err := os.CopyFS(filepath.Join(night, fmt.Sprint(i+1)), os.DirFS(series)); err != nil {
			h.t.Fatal(err)
		}
	}
	h.session.Close()
	h.ui.do(func() { h.enqueue([]string{night}) })
	h.queue.Configure(func(request *batch.Request) { request.Settings = settings })
	h.settle()
	return night
}

func (h *harness) letters(letters string) {
	for _, letter := range letters {
		h.Canvas().OnTypedRune()(letter)
	}
	h.settle()
}

// checkTable compares the decisions and the notes in results.csv.
func (h *harness) checkTable(want string) {
	h.t.Helper()
	text, _ := os.ReadFile(filepath.Join(h.queue.Request.Folder, "results.csv"))
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		h.t.Fatal(err)
	}
	at := slices.Index(rows[0], "decision")
	if got := strings.Join(mapped(rows[1:], func(row []string) string { return row[at] + ":" + row[at+1] }), " "); got != want {
		h.t.Errorf("the table has %q, want %q", got, want)
	}
}

func TestANightIsSortedByKeyboard(t *testing.T) {
	h := newHarness(t, recon.Run)
	night := h.queueNight(h.openSeries(1), 5, recon.Settings{Method: recon.MethodWBP})
	must(t, os.Truncate(filepath.Join(night, "2", "TS.mrc"), 2000))
	h.press("Start")
	h.press("View one by one")
	expect := func(letters, place string) {
		t.Helper()
		if h.letters(letters); h.sorter.bar.place.words != place || h.dialogs.showing() || h.session.Input != nil {
			t.Fatalf("after %q it is at %q, want %q, with no dialog and no tilt series", letters, h.sorter.bar.place.words, place)
		}
	}
	expect("]]=", "1 of 5, undecided")
	h.press("XZ")
	h.key(fyne.KeyLeft)
	h.checkNothingIsClipped("sorting")
	expect("k", "3 of 5, undecided")
	if v := h.view; v.Slab < 3 || v.Zoom != zoomStep || v.Only != viewer.XZ || v.Voxel() != [3]int{12, 8, 12} {
		t.Errorf("the next series has a slab of %d, a zoom of %g and %v, at %v", v.Slab, v.Zoom, v.Only, v.Voxel())
	}
	h.key(fyne.KeyReturn)
	test.Type(h.Canvas().Focused(), "junk")
	h.key(fyne.KeyReturn)
	expect("jj", "4 of 5, undecided") // The second comes before the next series can be seen.
	h.checkTable("keep: : reject:junk : :")
	expect("u", "3 of 5, undecided")
	h.checkTable("keep: : :junk : :")
	expect("..", "5 of 5, undecided")
	expect("j", "5 of 5, rejected")
	h.queue.SortBy("Name")
	expect(".", "2 of 5, undecided")
	if h.session.Stored.Item.Stack != filepath.Join(night, "4", "TS.mrc") {
		t.Errorf("in the reversed order, %s follows the fifth", h.session.Stored.Item.Stack)
	}
	must(t, os.Remove(h.sorter.beside(1).Output))
	h.letters(".")
	h.press("Close")
	expect(".", "5 of 5, kept")
}

func TestNoKeyHasTwoMeanings(t *testing.T) {
	taken := map[string]string{}
	for _, b := range (&keyboard{}).bindings() {
		keys := mapped(b.keys, func(name fyne.KeyName) string { return string(name) })
		for _, key := range append(keys, strings.Split(b.letters, "")...) {
			if other, isTaken := taken[key]; isTaken {
				t.Errorf("%q means %q and %q", key, other, b.meaning)
			}
			taken[key] = b.meaning
		}
	}
}

func TestThePlotRejectsByAThresholdAndLeadsToASeries(t *testing.T) {
	h := newHarness(t, recon.Run)
	h.queueNight(h.openSeries(1), 3, recon.Settings{Method: recon.MethodWBP})
	h.queue.SetOwn(h.queue.Items[1].Stack, batch.Own{Thickness: 10})
	h.press("Start")
	h.queue.Reviews.Decide(batch.Keep, h.queue.Items[0].Stack)
	h.press("Plot and reject")
	plot := h.queuePage.plot
	h.ui.do(func() { plot.choose(3) }) // Thickness
	plot.limit.SetText("20,5")
	if !h.says("1 of the 2 undecided series would be rejected. 1 that you kept") {
		t.Errorf("it says %q", plot.outcome.paragraphs)
	}
	h.press("Reject 1 series")
	h.checkTable("keep: : reject:")
	h.press("Undo")
	h.checkTable("keep: : :")
	test.TapAt(plot.dots, plot.dots.PositionOf(1))
	h.settle()
	if h.showQueue || h.session.Layers.Shown()[0].Volume.NZ != 10 {
		t.Error("a click on the second point didn't show its series")
	}
}

func TestPointsStayWithAQueuedSeriesWhetherOrNotItIsPrepared(t *testing.T) {
	h := newHarness(t, recon.Run)
	h.session.Points.KeepIn(t.TempDir())
	settings := recon.Settings{Method: recon.MethodWBP, FlipAngles: true}
	h.queueNight(h.openBead(), 2, settings)
	h.queue.Configure(func(request *batch.Request) {
		request.Options = recon.OpenOptions{Insist: true, Alignment: recon.AlignmentNone}
	})
	h.settle()
	h.press("Start")
	h.press("View one by one")
	h.session.Points.Place(h.bead())
	if h.letters("."); h.session.Points.Count() != 0 || h.dialogs.showing() {
		t.Fatal("the next series has the point too, or something was asked")
	}
	h.letters(",")
	h.checkLastPointIsOnTheBead("coming back")
	h.press(prepareLabel)
	h.configure(func(settings *recon.Settings) { settings.FlipAngles = false })
	h.checkLastPointIsOnTheBead("preparing it in the other hand")

	stored, err := filepath.Glob(filepath.Join(h.queue.Request.Folder, ".unwedge", "*.geometry"))
	must(t, err)
	must(t, os.Remove(stored[1]))
	h.stage.expanded = &cell{side: 1}
	if h.letters("."); h.session.Points.Ready() || !h.stage.panes[0][viewer.XY].Visible() {
		t.Error("points can be picked with no geometry, or an empty side fills the window")
	}
	if h.letters("p"); h.session.Input == nil || !h.picking || !h.session.Points.Ready() {
		t.Error("picking didn't prepare the series that has no geometry")
	}
}

func TestQuittingAsksAboutDecisionsThatCouldNotBeSaved(t *testing.T) {
	h := newHarness(t, recon.Run)
	h.queueNight(h.openSeries(1), 1, recon.Settings{Method: recon.MethodWBP})
	must(t, os.MkdirAll(filepath.Join(h.queue.Request.Folder, "decisions.json"), 0o700))
	h.queue.Reviews.Decide(batch.Reject, h.queue.Items[0].Stack)
	h.settle()
	if h.quit(); !h.dialogs.showing() {
		t.Error("it quit without asking")
	}
}

func TestAnExportsDialogDoesNotPassToTheNextSeries(t *testing.T) {
	h := newHarness(t, recon.Run)
	h.queueNight(h.openSeries(1), 2, recon.Settings{Method: recon.MethodWBP})
	h.press("Start")
	h.press("View one by one")
	h.sorter.step(1)
	h.ui.do(h.exports.volume) // The next series is still being read, so the file is named after this one.
	if h.settle(); h.dialogs.showing() {
		t.Error("it would save the next series under this one's name")
	}
}
