package session

import (
	"math"
	"os"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
)

// blanked gives a stack a fault that shows only when its views are read.
func blanked(t *testing.T, stack string) string {
	series, _ := simulated()
	blank := mrcio.NewVolume(series.Views.NX, series.Views.NY, series.Views.NZ)
	must(t, mrcio.Write(stack, blank, ""))
	return stack
}

func TestTheQuestionComesOnceAndBeforeTheViewsAreRead(t *testing.T) {
	project := refined(t, sketch).saveProject()
	for name, open := range map[string]func(h *harness, stack string){
		"drop":    func(h *harness, stack string) { h.Open.Paths(stack) },
		"sidecar": func(h *harness, stack string) { h.Open.Paths(beside(stack, "TS_01.tlt")) },
		"series":  func(h *harness, stack string) { h.Open.Input(Origin{Path: stack}) },
		"queue":   func(h *harness, stack string) { h.Open.Queued(batch.Item{Stack: stack}) },
	} {
		h := refined(t, sketch)
		result := h.Training.Result()
		blank := blanked(t, writeSeries(t))
		h.declines = true
		open(h, blank)
		h.settle() // Reading the views would have failed.
		h.declines = false
		open(h, blank)
		h.expectFailure("TS_01.mrc")
		if len(h.questions) != 2 || h.Training.Result() != result || !h.asksOnQuitting() {
			t.Errorf("%s: two tries asked %q, or the failure cost the result or its protection", name, h.questions)
		}
		h.questions = nil
		next := writeSeries(t)
		open(h, next)
		h.settle()
		if len(h.questions) != 1 || h.Input.Origin.Path != next {
			t.Errorf("%s: it asked %q, and %s is open", name, h.questions, h.Input.Origin.Path)
		}
	}
	h := refined(t, sketch)
	must(t, os.Remove(beside(project, "TS_01.mrc")))
	h.declines = true
	h.Open.Paths(project)
	h.settle()
	if len(h.questions) != 1 {
		t.Errorf("a project asked %q", h.questions)
	}
}

func TestNothingIsAskedForAFileThatKeepsTheWork(t *testing.T) {
	h := refined(t, sketch)
	h.Open.Paths(beside(writeSeries(t), "truth.mrc"))
	h.settle()
	h.Open.Paths(h.Input.Origin.Path)
	h.settle()
	radians := writeSeries(t)
	writeAngles(t, beside(radians, "TS_01.tlt"), h.Input.Series.Angles, math.Pi/180)
	h.Open.Paths(radians)
	h.expectFailure("radians")
	if len(h.questions) > 0 || h.Training.Result() == nil {
		t.Errorf("it asked %q, or lost the result", h.questions)
	}
}

func TestWorkDoneDuringTheReadingIsAskedAboutToo(t *testing.T) {
	h := refined(t, sketch)
	h.Open.Paths(writeSeries(t))
	h.until(func() bool { return len(h.questions) == 1 })
	h.declines = true
	h.ToggleView(3)
	h.settle()
	if len(h.questions) != 2 || len(h.Settings.Exclude) != 1 {
		t.Errorf("it asked %q, and the excluded views are %v", h.questions, h.Settings.Exclude)
	}
}

func TestOptionsThatEndARunAreAskedAboutFirst(t *testing.T) {
	h := opened(t, mockTraining(1, neverFinish))
	h.Training.Refine()
	h.declines = true
	h.Open.Input(Origin{Path: blanked(t, h.Input.Origin.Path), Options: recon.OpenOptions{Bin: 2}})
	h.until(func() bool { return !h.Open.lane.Busy() })
	if len(h.questions) != 1 || len(h.failures) > 0 || !h.Training.Running() { // Reading the views would have failed.
		t.Errorf("it asked %q and failed with %v, or ended the run", h.questions, h.failures)
	}
}
