package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

// train starts a run whose result is to replace the present one.
func (t *Training) train(job recon.Job) {
	t.reapplies = false
	t.layers.parts.Chosen = Whole
	note := t.recovery.prepare(&job, t.describe(), t.setup.Mask)
	t.launch(job, t.setup.refining(job.Model != nil), note)
	t.changed()
}

// launch starts a job on a worker, which first calls note to store the files that resuming needs.
func (t *Training) launch(job recon.Job, made recon.Provenance, note func() error) {
	job.Control = new(recon.Control)
	job.OnScreen = func() []recon.Box { return *cmp.Or(t.onScreen.Load(), new([]recon.Box)) }
	t.Phase = Working
	t.control = job.Control
	t.made = made
	t.Progress = recon.Progress{Stage: recon.StagePrepare}
	t.layers.showRefined()
	measured := t.setup.measuredRange()
	origin := t.setup.Input.Origin
	mask := t.setup.Mask
	opened := t.setup.Model
	t.lane.Submit(func(ctx context.Context) func() {
		job.Mask = mask.volume()
		outcome, err := t.work(ctx, job, &made, measured, note)
		return func() {
			switch {
			case ctx.Err() != nil:
			case err != nil:
				if !t.reapplies {
					t.recovery.offer(t.setup.Input.Origin)
				}
				t.abandonRun()
				t.fail(err)
			default:
				outcome.origin, outcome.mask, outcome.opened = origin, mask, opened
				t.finishRun(outcome)
			}
		}
	})
}

func (t *Training) finishRun(outcome *Outcome) {
	if t.reapplies {
		outcome.withTrainingOf(t.Outcome)
	} else {
		if t.Outcome != nil {
			t.layers.keepEarlier(t.Outcome.layer)
		}
		t.finished++
		outcome.training = t.finished
	}
	outcome.epochs = slices.Clip(t.Epochs)
	t.Phase = Idle
	t.Outcome = outcome
	t.recovery.earlier.discard()
	t.layers.put(outcome.layer)
	t.changed()
}

// work runs a job on a worker, and posts its progress, warnings and epochs to the interface.
func (t *Training) work(
	ctx context.Context, job recon.Job, made *recon.Provenance, measured render.TiltRange, note func() error,
) (outcome *Outcome, err error) {
	// The pool would catch a panic too, but could not end the phase.
	defer worker.Recover(&err, "DeepDeWedge")
	post := func(change func()) {
		t.pool.Post(ctx, func() {
			change()
			t.changed()
		})
	}
	var reported time.Time
	var stage recon.Stage
	job.OnProgress = func(progress recon.Progress) {
		if progress.Stage != stage || time.Since(reported) >= worker.ProgressInterval {
			reported, stage = time.Now(), progress.Stage
			post(func() { t.Progress = progress })
		}
	}
	job.OnWarning = func(warning string) { post(func() { t.warnings = append(t.warnings, warning) }) }
	job.OnEpoch = func(epoch recon.Epoch) {
		preview := previewLayer(epoch, made, measured)
		epoch.Preview, epoch.PreviewBlocks = nil, nil
		post(func() { t.addEpoch(epoch, preview) })
	}
	if err := note(); err != nil {
		job.Checkpoint = ""
		job.OnWarning("this run can't be resumed if it is interrupted: " + err.Error())
	}
	start := time.Now()
	result, err := t.run(ctx, job)
	if err != nil {
		return nil, err
	}
	outcome = &Outcome{Took: time.Since(start), Applied: job.Model != nil, model: result.Model}
	outcome.layer = refinedLayer(result, made, measured)
	return outcome, nil
}

// abandonRun goes back to the last finished result, if there is one.
func (t *Training) abandonRun() {
	t.Phase = Idle
	if t.reapplies {
		return
	}
	t.recovery.revert()
	if outcome := t.Outcome; outcome != nil {
		t.Epochs = outcome.epochs
		t.layers.put(outcome.layer)
	}
}

const (
	maxKeptEpochs = 24
	maxKeptVoxels = 1 << 27 // 512 MiB of earlier epochs
)

// LookAt records the boxes that the panes show, the most important first. A large volume's previews refine only those.
func (t *Training) LookAt(boxes []recon.Box) { t.onScreen.Store(&boxes) }

// previewLayer returns an epoch's preview, or nil if it has none. A preview of blocks gets its volume later, in addEpoch.
func previewLayer(epoch recon.Epoch, made *recon.Provenance, measured render.TiltRange) *Layer {
	volume := epoch.Preview
	blocks := render.Blocks(nil)
	for _, block := range epoch.PreviewBlocks {
		blocks = append(blocks, render.Block{Corner: [3]int{block.X, block.Y, block.Z}, Volume: block.Volume})
		// The spectrum needs an extent in both x and z.
		if volume == nil || min(block.Volume.NX, block.Volume.NZ) > min(volume.NX, volume.NZ) {
			volume = block.Volume
		}
	}
	if volume == nil {
		return nil
	}
	layer := newLayer(LayerRefined, volume, fmt.Sprintf("Unwedge DeepDeWedge preview after %d steps", epoch.Step), measured)
	layer.Refined = true
	layer.Preview = true
	layer.Epoch = epoch.Number
	layer.made = made
	if blocks != nil {
		layer.Volume = nil
		layer.Blocks = &blocks
	}
	return layer
}

func (t *Training) addEpoch(epoch recon.Epoch, preview *Layer) {
	if epoch.Number > 0 {
		t.Epochs = append(t.Epochs, epoch)
	}
	if preview == nil {
		return
	}
	if preview.Blocks != nil {
		if baseline := t.layers.Baseline(); baseline != nil && !t.baselines.projecting.Busy() {
			preview.Volume = baseline.Volume
			t.layers.put(preview)
		}
		return
	}
	t.layers.put(preview)
	if epoch.Number == 0 {
		return
	}
	kept := *preview
	kept.ID = fmt.Sprintf("Epoch %d", epoch.Number)
	t.layers.put(&kept)
	t.layers.thinEpochs(min(maxKeptEpochs, maxKeptVoxels/len(preview.Volume.Data)))
}
