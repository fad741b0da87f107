package gui

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
)

func (h *harness) shortcut(key fyne.KeyName) {
	wanted := desktop.CustomShortcut{KeyName: key, Modifier: fyne.KeyModifierShortcutDefault}
	for item := range h.menus.commands {
		if shortcut, has := item.Shortcut.(*desktop.CustomShortcut); has && *shortcut == wanted {
			item.Action()
		}
	}
}

func (h *harness) unfold() {
	for _, link := range showing[*link](h) {
		if link.words == "More" {
			link.tapped()
		}
	}
}

func (h *harness) tick(label string) {
	h.t.Helper()
	h.unfold()
	boxes := showing[*check](h)
	box := boxes[slices.IndexFunc(boxes, func(box *check) bool { return box.Text == label })]
	box.SetChecked(!box.Checked)
	h.settle()
}

// says reports whether some words are on screen, on however many lines.
func (h *harness) says(words string) bool {
	var lines []string
	for _, line := range showing[*text](h) {
		lines = append(lines, line.words)
	}
	return strings.Contains(strings.Join(lines, " "), words)
}

func exists(folder, name string) bool {
	_, err := os.Stat(filepath.Join(folder, name))
	return err == nil
}

func TestCtrlSSavesTheProjectWithWhatIsBeingTyped(t *testing.T) {
	h := newHarness(t, sketch)
	folder := h.openSeries(1)
	thickness := h.thicknessField()
	h.Canvas().Focus(thickness)
	test.Type(thickness, "17")
	h.shortcut(fyne.KeyS)
	h.press("Save")
	if text, err := os.ReadFile(filepath.Join(folder, "TS.unwedge")); err != nil || !strings.Contains(string(text), `"thickness": 17`) {
		t.Errorf("the project is %s (%v)", text, err)
	}
}

func TestTheQuestionAboutDiscardingOffersSave(t *testing.T) {
	h := newHarness(t, sketch)
	folder := h.openSeries(1)
	h.press("Refine")
	h.shortcut(fyne.KeyW)
	h.press("Save")
	h.press("Cancel")
	if h.session.Training.Result() == nil {
		t.Fatal("it closed though nothing was saved")
	}
	h.shortcut(fyne.KeyW)
	h.press("Save")
	h.press("Save")
	if h.hasData() || !exists(folder, "TS.unwedge.mrc") || h.session.Document.Path != "" {
		t.Error("it didn't save the result and then close")
	}
}

func TestARunIsFinishedAndSavedBeforeClosing(t *testing.T) {
	stopped := make(chan struct{})
	h := newHarness(t, func(ctx context.Context, job recon.Job) (*recon.Result, error) {
		if job.Control != nil {
			select {
			case <-stopped:
			case <-ctx.Done():
			}
		}
		return sketch(ctx, job)
	})
	folder := h.openSeries(1)
	h.shortcut(fyne.KeyR)
	h.shortcut(fyne.KeyW)
	close(stopped)
	h.press("Stop and save")
	h.press("Save")
	if h.hasData() || !exists(folder, "TS.unwedge.mrc") {
		t.Error("it didn't save the result and then close")
	}
}

func TestAnOutdatedResultIsExportedOnlyWithItsSettings(t *testing.T) {
	h := newHarness(t, sketch)
	folder := h.openSeries(1)
	h.press("Refine")
	h.tick("Flip the angles")
	if !h.says("out of date") {
		t.Error("the panel doesn't say that the result is out of date")
	}
	h.press("Volume…")
	h.press("Save")
	if exists(folder, "TS_ddw.mrc") {
		t.Fatal("the old hand was written")
	}
	h.press("Restore the result's settings")
	h.press("Save")
	if !exists(folder, "TS_ddw.mrc") || h.session.Settings.FlipAngles {
		t.Error("the result wasn't restored and written")
	}
}

func TestTrustShowsAllThatTheRunFound(t *testing.T) {
	var record *recon.Record
	h := newHarness(t, func(ctx context.Context, job recon.Job) (*recon.Result, error) {
		result, err := sketch(ctx, job)
		if err == nil && job.Control != nil {
			record = result.Record
			record.Wedge, record.HeldOut = &evidence.Wedge{Result: 0.6}, &evidence.HeldOut{Result: 0.4}
		}
		return result, err
	})
	h.openSeries(1)
	h.press("Refine")
	for _, line := range append(record.Summary(), record.HeldOut.String()) {
		for words := range strings.SplitSeq(line[1:], ". ") {
			if !h.says(words) {
				t.Errorf("the panel lacks %q", words)
			}
		}
	}
	if verdict := "Better than WBP on held-out views: 0.40 against 0.00. The missing wedge is partly filled"; !h.says(verdict) {
		t.Errorf("the panel lacks %q", verdict)
	}
	h.checkNothingIsClipped("the findings")
}

func TestTheStrengthSliderActsWhenItIsLetGo(t *testing.T) {
	h := newHarness(t, sketch)
	h.openSeries(1)
	sliders := showing[*widget.Slider](h)
	slider := sliders[slices.IndexFunc(sliders, func(slider *widget.Slider) bool { return slider.Step < 1 })]
	slider.Dragged(&fyne.DragEvent{})
	h.ui.sync()
	if h.session.Settings.Strength != nil || slider.Value != 0 {
		t.Fatalf("in the middle of a drag the slider is at %g, or has acted", slider.Value)
	}
	slider.DragEnd()
	if h.session.Settings.Strength == nil || *h.session.Settings.Strength != 0 {
		t.Error("the strength isn't 0")
	}
}

func TestQuestionsAboutSavingNeverStack(t *testing.T) {
	h := newHarness(t, sketch)
	h.openSeries(1)
	h.press("Refine")
	h.session.Open.Demo()
	h.shortcut(fyne.KeyW) // The question about the demo is still on its way.
	h.settle()
	if len(h.dialogs.open) != 1 {
		t.Fatalf("%d dialogs are open", len(h.dialogs.open))
	}
	h.press("Discard")
	if h.dialogs.showing() || h.session.Input == nil || h.session.Input.Origin.Name() != "Demo" {
		t.Error("one answer didn't open the demo")
	}
}
