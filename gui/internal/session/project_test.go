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
	h.Open(beside(h.CurrentFile(), "truth.mrc"))
	h.ToggleView(3)
	h.settle()
	h.Refine()
	h.settle()
	h.save(h.ProjectExport(beside(h.CurrentFile(), "work.unwedge")))
	if h.settle(); h.AtRisk() != "" {
		t.Errorf("after saving: %s", h.AtRisk())
	}
	moved := filepath.Join(t.TempDir(), "moved")
	must(t, os.Rename(filepath.Dir(h.CurrentFile()), moved))

	later := newHarness(t, recon.Run)
	later.Open(filepath.Join(moved, "work.unwedge"))
	later.settle()
	if !slices.Equal(later.Result().Volume.Data, h.Result().Volume.Data) || !slices.Equal(later.Baseline().Volume.Data, h.Baseline().Volume.Data) {
		t.Error("the volumes differ")
	}
	if !later.Excluded(3) || later.Truth != "truth.mrc" || later.Stale() || later.Layer(NameDisagreement) == nil || len(later.Training.Epochs) != len(h.Training.Epochs) {
		t.Errorf("it reopened with %+v, the truth %q and %v", later.Settings, later.Truth, later.Choices())
	}
	later.Continue()
	if later.settle(); later.Result().Record.Steps != 2*h.Result().Record.Steps {
		t.Errorf("training further gave %d steps", later.Result().Record.Steps)
	}

	must(t, os.Remove(filepath.Join(moved, "truth.mrc")))
	later.Open(filepath.Join(moved, "work.unwedge"))
	if later.expectFailure("truth.mrc"); later.Result() == nil {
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
	killed.KeepRecoveries(folder)
	killed.ToggleView(3)
	killed.settle()
	killed.Refine()
	<-checkpointed
	<-killed.pool.Close()
	killed.Training.recovery.release() // as the system would

	h := newHarness(t, run)
	h.KeepRecoveries(folder)
	if h.settle(); len(h.Interrupted) != 1 {
		t.Fatalf("the offers are %v", h.Interrupted)
	}
	h.Resume(h.Interrupted[0])
	if h.settle(); !resumed || h.Result() == nil || !h.Excluded(3) || len(h.Interrupted) > 0 {
		t.Fatalf("it resumed (%v) with %+v, and still offers %v", resumed, h.Settings, h.Interrupted)
	}
	h.save(VolumeExport(beside(h.CurrentFile(), "out.mrc"), h.Result()))
	if h.settle(); len(entriesOf(folder)) != 1 {
		t.Error("the only copy of the network was deleted")
	}
	h.save(h.ModelExport(beside(h.CurrentFile(), "out.model")))
	if h.settle(); len(entriesOf(folder)) > 0 || !exists(beside(h.CurrentFile(), "out.json")) {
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
		h.KeepRecoveries(folder)
		h.settle()
		return h
	}
	checkpointed := make(chan struct{})
	first := window(checkpointed)
	first.Refine()
	<-checkpointed
	second := window(make(chan struct{}))
	if len(second.Interrupted) > 0 {
		t.Errorf("it offers %v", second.Interrupted)
	}
	// Both windows may have listed the run before one of them resumed it.
	run, _ := readInterrupted(entriesOf(folder)[0])
	if second.Forget(run); len(entriesOf(folder)) != 1 {
		t.Fatal("it deleted the other window's checkpoint")
	}
	second.Resume(run)
	if second.expectFailure("another window"); second.Training.Running() {
		t.Error("two windows share a checkpoint")
	}
}
