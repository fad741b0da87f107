package session

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/recon"
)

func TestAProjectReopensAfterItsFolderHasMoved(t *testing.T) {
	h := opened(t, recon.Run)
	h.Open.Paths(beside(h.Layers.CurrentFile(), "truth.mrc"))
	h.ToggleView(3)
	h.settle()
	h.Training.Refine()
	h.settle()
	h.save(h.Document.Export(beside(h.Layers.CurrentFile(), "work.unwedge")))
	h.settle()
	if h.Document.AtRisk() != "" {
		t.Errorf("after saving: %s", h.Document.AtRisk())
	}
	moved := filepath.Join(t.TempDir(), "moved")
	must(t, os.Rename(filepath.Dir(h.Layers.CurrentFile()), moved))

	later := newHarness(t, recon.Run)
	later.Open.Paths(filepath.Join(moved, "work.unwedge"))
	later.settle()
	if !slices.Equal(later.Training.Result().Volume.Data, h.Training.Result().Volume.Data) ||
		!slices.Equal(later.Layers.Baseline().Volume.Data, h.Layers.Baseline().Volume.Data) {
		t.Error("the volumes differ")
	}
	if !later.Excluded(3) || later.Layers.Truth != "truth.mrc" || later.Training.Stale() || later.Layers.Get(LayerDisagreement) == nil ||
		len(later.Training.Epochs) != len(h.Training.Epochs) {
		t.Errorf("it reopened with %+v, the truth %q and %v", later.Settings, later.Layers.Truth, later.Layers.Choices())
	}
	later.Training.Continue()
	later.settle()
	if later.Training.Result().Record.Steps != 2*h.Training.Result().Record.Steps {
		t.Errorf("training further gave %d steps", later.Training.Result().Record.Steps)
	}

	must(t, os.Remove(filepath.Join(moved, "truth.mrc")))
	later.Open.Paths(filepath.Join(moved, "work.unwedge"))
	later.expectFailure("truth.mrc")
	if later.Training.Result() == nil {
		t.Error("a missing truth kept the result from opening")
	}
}

func TestAnInterruptedRunIsOfferedUntilItIsSaved(t *testing.T) {
	folder, checkpointed := t.TempDir(), make(chan struct{})
	var resumed bool
	run := func(ctx context.Context, job recon.Job) (*recon.Result, error) {
		if job.Settings.Method != recon.MethodDeepDeWedge || job.Resume {
			if job.Resume {
				resumed = exists(job.Checkpoint)
			}
			return recon.Run(ctx, job)
		}
		_, err := recon.Run(ctx, job)
		close(checkpointed)
		<-ctx.Done()
		return nil, err
	}
	killed := opened(t, run)
	killed.Recovery.KeepIn(folder)
	killed.ToggleView(3)
	killed.settle()
	killed.Training.Refine()
	<-checkpointed
	<-killed.pool.Close()
	killed.Recovery.current.release() // as the system would

	h := newHarness(t, run)
	h.Recovery.KeepIn(folder)
	h.settle()
	if len(h.Recovery.Interrupted) != 1 {
		t.Fatalf("the offers are %v", h.Recovery.Interrupted)
	}
	h.Open.Interrupted(h.Recovery.Interrupted[0])
	h.settle()
	if !resumed || h.Training.Result() == nil || !h.Excluded(3) || len(h.Recovery.Interrupted) > 0 {
		t.Fatalf("it resumed (%v) with %+v, and still offers %v", resumed, h.Settings, h.Recovery.Interrupted)
	}
	h.save(VolumeExport(beside(h.Layers.CurrentFile(), "out.mrc"), h.Training.Result()))
	h.settle()
	if len(entriesOf(folder)) != 1 {
		t.Error("the only copy of the network was deleted")
	}
	h.save(h.Training.ModelExport(beside(h.Layers.CurrentFile(), "out.model")))
	h.settle()
	if len(entriesOf(folder)) > 0 || !exists(beside(h.Layers.CurrentFile(), "out.json")) {
		t.Errorf("the export left %v, or wrote no record", entriesOf(folder))
	}
}

func TestARunInAnotherWindowIsLeftAlone(t *testing.T) {
	folder := t.TempDir()
	window := func(checkpointed chan<- struct{}) *harness {
		h := opened(t, func(ctx context.Context, job recon.Job) (*recon.Result, error) {
			if job.Settings.Method != recon.MethodDeepDeWedge {
				return recon.Run(ctx, job)
			}
			err := os.WriteFile(job.Checkpoint, nil, 0o600)
			close(checkpointed)
			return nil, errors.Join(err, neverFinish(ctx))
		})
		h.Recovery.KeepIn(folder)
		h.settle()
		return h
	}
	checkpointed := make(chan struct{})
	first := window(checkpointed)
	first.Training.Refine()
	<-checkpointed
	second := window(make(chan struct{}))
	if len(second.Recovery.Interrupted) > 0 {
		t.Errorf("it offers %v", second.Recovery.Interrupted)
	}
	// Both windows may have listed the run before one of them resumed it.
	run, _ := readInterrupted(entriesOf(folder)[0])
	second.Recovery.Forget(run)
	if len(entriesOf(folder)) != 1 {
		t.Fatal("it deleted the other window's checkpoint")
	}
	second.Open.Interrupted(run)
	second.expectFailure("another window")
	if second.Training.Running() {
		t.Error("two windows share a checkpoint")
	}
}

func TestAProjectKeepsItsRunsWarnings(t *testing.T) {
	const warning = "held-out data bear out little of the estimate"
	h := opened(t, func(ctx context.Context, job recon.Job) (*recon.Result, error) {
		result, err := sketch(ctx, job)
		if err == nil && job.Control != nil {
			result.Record.Warnings = []string{warning}
		}
		return result, err
	})
	h.Training.Refine()
	h.settle()
	path := beside(h.Layers.CurrentFile(), "work.unwedge")
	h.save(h.Document.Export(path))
	h.settle()
	later := newHarness(t, sketch)
	later.Open.Paths(path)
	later.settle()
	if !slices.Contains(later.Warnings(), warning) {
		t.Errorf("it reopened with %q", later.Warnings())
	}
	left := warningsBeyond([]string{"/old/a.mrc: no axis", warning}, []string{"/new/a.mrc: no axis"})
	if !slices.Equal(left, []string{warning}) {
		t.Errorf("after a move, the run's warnings are %q", left)
	}
}
