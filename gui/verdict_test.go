package gui

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/record"
)

// scored is [sketch] with a record whose result predicts 0.1 more than its strength, and whose filter predicts 0.4.
func scored(ctx context.Context, job recon.Job) (*recon.Result, error) {
	result, err := sketch(ctx, job)
	if err != nil || job.Settings.Method != recon.MethodDeepDeWedge {
		return result, err
	}
	strength := recon.DefaultStrength
	if job.Settings.Strength != nil {
		strength = *job.Settings.Strength
	}
	record := result.Record
	record.Settings.Strength, record.ScoredStrength = job.Settings.Strength, &strength
	record.Scales = []evidence.Scale{{Network: 1, ResultPredicts: strength + 0.1, FilterPredicts: 0.4}}
	record.Wedge = &evidence.Wedge{Result: 1.07}
	result.Model, err = recon.LoadModel("internal/session/testdata/version1/TS.unwedge.model")
	return result, err
}

func TestTheVerdictIsOfTheVolumeOnScreen(t *testing.T) {
	h := newHarness(t, func(ctx context.Context, job recon.Job) (*recon.Result, error) {
		if job.OnEpoch == nil {
			job.OnEpoch = func(recon.Epoch) {}
		}
		return scored(ctx, job)
	})
	check := func(state, want string, unwanted ...string) {
		t.Helper()
		h.ui.sync()
		if !h.says(want) {
			t.Errorf("%s, the window lacks %q", state, want)
		}
		for _, words := range unwanted {
			if h.says(words) {
				t.Errorf("%s, the window says %q", state, words)
			}
		}
	}
	h.openSeries(1)
	h.press("Refine")
	check("at first", "Better than the best filtered WBP on unseen data: 0.60 against 0.40. The missing wedge is filled: "+
		"the detail inferred there is about as strong as the measured detail.", "107")
	h.session.Strengths.SetLive(true)
	h.settle()
	h.session.Strengths.Try(new(0.0))
	check("while the panes follow the slider", "The verdict follows", "Better than")
	h.session.Strengths.Try(nil)
	h.configure(func(settings *recon.Settings) { settings.Strength = new(0.0) })
	check("at a strength of 0", "At a strength of 0, worse than the best filtered WBP on unseen data: 0.10 against 0.40.")
	h.press("Inferred")
	check("with a part on show", "For the whole volume")
	h.press("Whole")
	h.session.Layers.Show(1, "Epoch 1")
	check("beside an earlier epoch", "Preview", "than the best")

	old := h.session.Training.Result().Record
	old.ScoredStrength = nil
	if words := record.VerdictOf(old).String(); strings.Contains(words, "than the best") {
		t.Errorf("a record that holds the default strength's figures says %q", words)
	}
}

func TestTheTableSaysOutdatedWhenTheQueueDoes(t *testing.T) {
	h := newHarness(t, recon.Run)
	folder := h.openSeries(1)
	h.queueTwo(folder)
	h.press("Start")
	table := func() string {
		text, err := os.ReadFile(filepath.Join(h.queue.Request.Folder, "results.csv"))
		must(t, err)
		return string(text)
	}
	h.viewPrepared()
	for _, outdated := range []int{1, 0} {
		h.session.ToggleView(0)
		h.settle()
		if text := table(); strings.Count(text, ",outdated,") != outdated || strings.Count(text, ",done,") != 2-outdated {
			t.Errorf("with %d series outdated, the table is %s", outdated, text)
		}
	}
	must(t, os.WriteFile(filepath.Join(folder, "tilt.com"), []byte("$tilt -StandardInput\nOFFSET 3\n"), 0o644))
	h.press("Queue")
	if text := table(); !h.says("Outdated") || !strings.Contains(text, ",outdated,") {
		t.Errorf("after a sidecar was added, the table is %s", text)
	}
}
