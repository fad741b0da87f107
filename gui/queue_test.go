package gui

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2/test"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/record"
)

// queueTwo queues the open series and a copy of it, for WBP.
func (h *harness) queueTwo(folder string) {
	other := filepath.Join(h.t.TempDir(), "other")
	if err := os.CopyFS(other, os.DirFS(folder)); err != nil {
		h.t.Fatal(err)
	}
	h.ui.do(func() { h.enqueue([]string{folder, other}) })
	h.queuePage.settings.method.SetSelectedIndex(1)
	h.settle()
}

// records reads those of the queue's results, the open series' first.
func (h *harness) records() (records []*recon.Record) {
	h.t.Helper()
	for _, item := range h.queue.Items {
		record, err := record.Load(record.PathFor(item.Output))
		if err != nil {
			h.t.Fatal(err, h.queue.Problem, item.Problem)
		}
		records = append(records, record)
	}
	return records
}

func (h *harness) typeInto(index int, words string) {
	typing := showing[*field](h)[index]
	h.Canvas().Focus(typing)
	typing.SetText(words)
	h.Canvas().Unfocus()
	h.settle()
}

// viewPrepared views the queue's first series, which is done, beside its WBP.
func (h *harness) viewPrepared() {
	h.press("View")
	h.press(prepareLabel)
}

func (h *harness) showsResult() bool { return h.session.Layers.Shown()[1] != nil }

func TestWhatBelongsToOneSeriesStaysWithIt(t *testing.T) {
	h := newHarness(t, recon.Run)
	folder := h.openSeries(1)
	h.press("Prepare…")
	h.typeInto(0, "2")
	h.typeInto(1, "3")
	h.press("Open")
	h.session.ToggleView(4)
	h.session.Configure(func(settings *recon.Settings) { settings.Thickness, settings.Seed, settings.HoldOut = 10, 5, true })
	h.queueTwo(folder)
	if !h.says("Thickness 10, Excluded views 5, Pixel size 3, Binning 2") {
		t.Error("the queue doesn't show what the series has of its own")
	}
	h.press("Start")
	mine, other := h.records()[0], h.records()[1]
	if mine.VoxelSize != 6 || mine.Size != [3]int{12, 8, 10} || !slices.Equal(mine.Settings.Exclude, []int{4}) {
		t.Errorf("the open series has %v voxels of %g Å, without %v", mine.Size, mine.VoxelSize, mine.Settings.Exclude)
	}
	if other.VoxelSize != 25 || other.Size != [3]int{24, 16, 24} || other.Settings.Exclude != nil || other.Seed != 0 ||
		other.HeldOut != nil {
		t.Errorf("the other has %v voxels of %g Å, from %+v", other.Size, other.VoxelSize, other.Settings)
	}
	h.viewPrepared()
	if h.dialogs.showing() || !h.showsResult() || !h.session.Excluded(4) || h.session.Input.Samples().VoxelSize != 6 {
		t.Errorf("the series is viewed with %+v, or without its result", h.session.Settings)
	}
}

func TestAQueuedSeriesIsDoneAgainWithWhatWasSetInTheViewer(t *testing.T) {
	h := newHarness(t, recon.Run)
	h.queueTwo(h.openSeries(1))
	h.press("Start")
	before := h.records()
	h.viewPrepared()
	h.session.ToggleView(0)
	if h.showsResult() {
		t.Error("the old result lies beside the new WBP")
	}
	h.settle()
	h.press("Queue")
	h.press("Start")
	after := h.records()
	if !slices.Equal(after[0].Settings.Exclude, []int{0}) || !reflect.DeepEqual(after[1], before[1]) {
		t.Errorf("it was done without %v, or the other was done too", after[0].Settings.Exclude)
	}
	h.press("Do again")
	h.press("Start")
	if last := h.records(); last[0].Seconds == after[0].Seconds || !reflect.DeepEqual(last[1], before[1]) || h.queue.CanStart() {
		t.Error("it wasn't just that series that was done again, once")
	}
}

func TestOtherSettingsInTheQueueShowNoOldResultAndAskBeforeReplacing(t *testing.T) {
	h := newHarness(t, recon.Run)
	h.queueTwo(h.openSeries(1))
	h.press("Start")
	h.typeInto(0, "12")
	h.press("View")
	if h.showsResult() || h.session.Layers.Baseline().Volume.NZ != 12 {
		t.Error("the old result lies beside the new WBP")
	}
	h.press("Queue")
	h.press("Start")
	if !h.dialogSays("“Thickness” was") || h.records()[0].Size[2] != 24 {
		t.Fatal("it didn't ask first")
	}
	h.press("Do all again")
	for _, record := range h.records() {
		if record.Size[2] != 12 {
			t.Errorf("a result is still %d thick", record.Size[2])
		}
	}
	if slices.ContainsFunc(showing[*button](h), func(button *button) bool { return button.Text == "The settings differ" }) {
		t.Error("the settings are still said to differ")
	}
}

func TestTheQueueSortsKeepsRejectsAndOutlastsTheWindow(t *testing.T) {
	h := newHarness(t, recon.Run)
	series, night, stored := h.openSeries(1), t.TempDir(), filepath.Join(t.TempDir(), "queue.json")
	for _, name := range []string{"TS_10", "TS_9", "TS_2"} {
		for _, extension := range []string{".mrc", ".tlt"} {
			must(t, os.Link(filepath.Join(series, "TS"+extension), filepath.Join(night, name+extension)))
		}
	}
	h.queue.KeepIn(stored)
	h.ui.do(func() { h.enqueue([]string{night}) })
	h.queuePage.settings.method.SetSelectedIndex(1)
	h.settle()
	check := func(want string) {
		t.Helper()
		var got []string
		for _, entry := range h.queuePage.listed {
			got = append(got, fmt.Sprint(entry.Name, " ", entry.Status, " ", entry.Decision, " ", entry.Thumbnail != nil))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("it lists %q, want %s", got, want)
		}
	}
	row := func(name string) *queueRow {
		rows := showing[*queueRow](h)
		return rows[slices.IndexFunc(rows, func(row *queueRow) bool { return row.item.Name == name })]
	}
	test.Tap(row("TS_9").reject)
	test.Tap(row("TS_10").settings)
	h.typeInto(0, "10")
	h.press("Apply")
	h.press("Start")
	test.Tap(row("TS_2").keep)
	h.settle()
	check("TS_2 done keep true, TS_9 waiting reject false, TS_10 done  true")
	h.queuePage.titles["Thickness"].tapped()
	check("TS_10 done  true, TS_2 done keep true, TS_9 waiting reject false")
	h.queuePage.titles["Thickness"].tapped()
	check("TS_2 done keep true, TS_10 done  true, TS_9 waiting reject false")

	h = newHarness(t, recon.Run)
	h.queue.KeepIn(stored)
	h.settle()
	h.press("Queue")
	check("TS_2 done keep true, TS_9 waiting reject false, TS_10 done  true")
	if h.queue.CanStart() || !h.says("Thickness 10") {
		t.Error("the rejected series is due, or a series has lost its own settings")
	}
}
