package session

import (
	"context"
	"errors"
	"testing"

	"github.com/unwedge/unwedge/recon"
)

func TestLosingWorkAsksFirst(t *testing.T) {
	for name, end := range map[string]func(context.Context) error{"running": neverFinish, "unsaved": finish} {
		h := opened(t, mockTraining(1, end))
		h.Refine()
		h.until(func() bool { return h.Layer(NameRefined) != nil && h.Training.Running() == (name == "running") })
		h.declines = true
		h.Close()
		h.Open(writeSeries(t))
		if h.until(func() bool { return len(h.questions) == 2 }); h.Layer(NameRefined) == nil {
			t.Errorf("%s: the work was lost though the user declined", name)
		}
	}
	h := opened(t, mockTraining(1, finish))
	h.Refine()
	h.settle()
	h.save(h.VolumeExport(beside(h.CurrentFile(), "out.mrc"), h.Layer(NameRefined)))
	h.settle()
	if h.Close(); len(h.questions) > 0 || h.Input != nil {
		t.Errorf("closing after an export asked %v", h.questions)
	}
}

func TestAFailedRunLeavesTheSessionUsable(t *testing.T) {
	for words, end := range map[string]func(context.Context) error{
		"diverged":       func(context.Context) error { return errors.New("it diverged") },
		"internal error": func(context.Context) error { panic("a bug") },
	} {
		h := opened(t, mockTraining(1, end))
		h.Refine()
		h.expectFailure(words)
		h.Configure(func(settings *recon.Settings) { settings.Thickness = 8 })
		if h.settle(); h.Training.Running() || h.Layer(NameWBP).Volume.NZ != 8 {
			t.Errorf("after %q the session is stuck", words)
		}
	}
}

func TestKeptEpochsSpanTheRun(t *testing.T) {
	h := opened(t, mockTraining(100, finish))
	h.Refine()
	h.settle()
	count, previous := 0, 0
	for _, layer := range h.Layers {
		if layer.Epoch > previous+10 {
			t.Errorf("no epoch is kept between %d and %d", previous, layer.Epoch)
		}
		if layer.Epoch > 0 {
			count, previous = count+1, layer.Epoch
		}
	}
	if count != maxKeptEpochs || previous < 90 || len(h.Training.Epochs) != 100 {
		t.Errorf("%d of %d epochs are kept, up to %d", count, len(h.Training.Epochs), previous)
	}
}

func TestStartStopAndReopenInQuickSuccession(t *testing.T) {
	h, stack := opened(t, mockTraining(3, neverFinish)), writeSeries(t)
	for round := range 20 {
		h.Refine()
		h.until(func() bool { return len(h.Training.Epochs) >= round%4 })
		h.TogglePause()
		h.Stop()
		before := h.Input
		h.Open(stack)
		h.until(func() bool { return h.Input != before })
	}
	if h.settle(); h.Training.Running() || len(h.Layers) != 1 || h.Layer(NameWBP) == nil {
		t.Errorf("old runs left %v, in phase %v", h.Choices(), h.Training.Phase)
	}
}
