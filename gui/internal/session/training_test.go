package session

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
)

func TestLosingWorkAsksFirst(t *testing.T) {
	for name, end := range map[string]func(context.Context) error{"running": neverFinish, "unsaved": finish} {
		h := opened(t, mockTraining(1, end))
		h.Training.Refine()
		h.until(func() bool { return h.Layers.Get(LayerRefined) != nil && h.Training.Running() == (name == "running") })
		h.declines = true
		h.Close()
		h.Open.Paths(writeSeries(t))
		h.until(func() bool { return len(h.questions) == 2 })
		if h.Layers.Get(LayerRefined) == nil {
			t.Errorf("%s: the work was lost though the user declined", name)
		}
	}
	h := opened(t, mockTraining(1, finish))
	h.Training.Refine()
	h.settle()
	h.save(VolumeExport(beside(h.Layers.CurrentFile(), "out.mrc"), h.Layers.Get(LayerRefined)))
	h.settle()
	h.Close()
	if len(h.questions) > 0 || h.Input != nil {
		t.Errorf("closing after an export asked %v", h.questions)
	}
}

func TestAFailedRunLeavesTheSessionUsable(t *testing.T) {
	for words, end := range map[string]func(context.Context) error{
		"diverged":       func(context.Context) error { return errors.New("it diverged") },
		"internal error": func(context.Context) error { panic("a bug") },
	} {
		h := opened(t, mockTraining(1, end))
		h.Training.Refine()
		h.expectFailure(words)
		h.Configure(func(settings *recon.Settings) { settings.Thickness = 8 })
		h.settle()
		if h.Training.Running() || h.Layers.Get(LayerWBP).Volume.NZ != 8 {
			t.Errorf("after %q the session is stuck", words)
		}
	}
}

func TestKeptEpochsSpanTheRun(t *testing.T) {
	h := opened(t, mockTraining(60, finish))
	h.Training.Refine()
	h.settle()
	count, previous := 0, 0
	for _, layer := range h.Layers.All {
		if layer.Epoch > previous+6 {
			t.Errorf("no epoch is kept between %d and %d", previous, layer.Epoch)
		}
		if layer.Epoch > 0 {
			count, previous = count+1, layer.Epoch
		}
	}
	if count != maxKeptEpochs || previous < 55 || len(h.Training.Epochs) != 60 {
		t.Errorf("%d of %d epochs are kept, up to %d", count, len(h.Training.Epochs), previous)
	}
}

func TestStartStopAndReopenInQuickSuccession(t *testing.T) {
	h := opened(t, mockTraining(3, neverFinish))
	for round := range 8 {
		h.Training.Refine()
		h.until(func() bool { return len(h.Training.Epochs) >= round%4 })
		h.Training.TogglePause()
		h.Training.Stop()
		before := h.Input
		h.Open.Paths(writeSeries(t))
		h.until(func() bool { return h.Input != before })
	}
	h.settle()
	if h.Training.Running() || len(h.Layers.All) != 1 || h.Layers.Get(LayerWBP) == nil {
		t.Errorf("old runs left %v, in phase %v", h.Layers.Choices(), h.Training.Phase)
	}
}

func TestRealRunsStopAndReopenInQuickSuccession(t *testing.T) {
	h := opened(t, recon.Run)
	h.Recovery.KeepIn(t.TempDir())
	h.Configure(func(settings *recon.Settings) { settings.Steps = 10000 })
	for _, stage := range []recon.Stage{recon.StagePrepare, recon.StageTrain} {
		h.Training.Refine()
		h.until(func() bool { return h.Training.Progress.Stage == stage })
		h.Training.Stop()
		before := h.Input
		h.Open.Paths(writeSeries(t))
		h.until(func() bool { return h.Input != before })
	}
	h.Training.Refine()
	h.Training.TogglePause()
	h.Training.Stop()
	h.settle()
	if h.Training.Result() == nil || h.Training.Result().Record.Steps >= 10000 {
		t.Errorf("stopping left %v, in phase %v", h.Layers.Choices(), h.Training.Phase)
	}
}

func TestASavedModelServesAnotherSeries(t *testing.T) {
	h := opened(t, recon.Run)
	h.Training.Refine()
	h.settle()
	path, steps := beside(h.Layers.CurrentFile(), "cell.model"), h.Training.Result().Record.Steps
	h.save(h.Training.ModelExport(path))
	h.settle()
	h.Open.Paths(writeSeries(t), path)
	h.settle()
	h.Training.Apply()
	h.settle()
	if len(h.Training.Epochs) > 0 || h.Training.Result().Record.Steps != steps || !strings.Contains(h.Training.Command(), " apply ") {
		t.Errorf("it trained for %d epochs, and the command is %s", len(h.Training.Epochs), h.Training.Command())
	}
}

func TestThePartsAddUpToTheWhole(t *testing.T) {
	h := opened(t, mockTraining(1, finish))
	h.Training.Refine()
	h.settle()
	var parts [3]*mrcio.Volume
	for part := range parts {
		h.Layers.ShowPart(Part(part))
		h.settle()
		parts[part] = h.Layers.Shown()[1].Volume
	}
	mean := parts[Measured].Stats().Mean
	for i, whole := range parts[Whole].Data {
		if sum := float64(parts[Measured].Data[i]+parts[Inferred].Data[i]) - mean; math.Abs(sum-float64(whole)) > 1e-3 {
			t.Fatalf("at %d the parts give %g, and the whole %g", i, sum, whole)
		}
	}
	// The mock's result is a WBP, whose wedge is all but empty.
	if spectrum := h.Layers.Shown()[1].Spectrum; slices.Max(spectrum.Data) > slices.Max(h.Training.Result().Spectrum.Data)-3 {
		t.Error("the inferred part holds measured power")
	}
}

func TestTheInstantPreviewIsNoEpoch(t *testing.T) {
	h := opened(t, func(ctx context.Context, job recon.Job) (*recon.Result, error) {
		if job.Settings.Method != recon.MethodDeepDeWedge {
			return recon.Run(ctx, job)
		}
		job.OnEpoch(recon.Epoch{Preview: mrcio.NewVolume(8, 8, 8)})
		return nil, neverFinish(ctx)
	})
	h.Training.Refine()
	h.until(func() bool { return h.Layers.Get(LayerRefined) != nil })
	if !h.Layers.Get(LayerRefined).Preview || len(h.Training.Epochs) > 0 || slices.Contains(h.Layers.Choices(), "Epoch 0") {
		t.Errorf("the epochs are %v, and the choices %v", h.Training.Epochs, h.Layers.Choices())
	}
}

func TestALargeVolumesPreviewIsWhatIsOnScreen(t *testing.T) {
	h := opened(t, func(ctx context.Context, job recon.Job) (*recon.Result, error) {
		if job.Settings.Method != recon.MethodDeepDeWedge {
			return recon.Run(ctx, job)
		}
		box := job.OnScreen()[0]
		job.OnEpoch(recon.Epoch{
			Number: 1, PreviewBlocks: []recon.Block{{X: box.X, Y: box.Y, Z: box.Z, Volume: mrcio.NewVolume(box.NX, box.NY, box.NZ)}},
		})
		return nil, neverFinish(ctx)
	})
	h.Training.LookAt([]recon.Box{{X: 2, Y: 3, Z: 9, NX: 8, NY: 8, NZ: 1}})
	h.Training.Refine()
	h.until(func() bool { return h.Layers.Get(LayerRefined) != nil })
	preview := h.Layers.Get(LayerRefined)
	inside, outside := preview.Blocks.At([3]int{9, 3, 9}), preview.Blocks.At([3]int{9, 3, 10})
	if inside != 0 || !math.IsNaN(float64(outside)) || slices.Contains(h.Layers.Exportable(), LayerRefined) {
		t.Errorf("the blocks are %v, and %v can be exported", preview.Blocks, h.Layers.Exportable())
	}
}
