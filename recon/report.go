package recon

import (
	"fmt"
	"math"
	"time"

	"github.com/unwedge/unwedge/recon/internal/clean"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// report passes the progress and the warnings of a run to the job's callbacks, and fills in its record.
type report struct {
	job        Job
	expected   stageSeconds
	tileVoxels int // the largest tile for the network that memory allows
	record     *Record

	started, stageStarted time.Time
	stage                 Stage
	paused                time.Duration
}

// newReport refuses a workload that doesn't fit in memory.
func newReport(w workload) (*report, error) {
	p := w.plans[0]
	tileVoxels, err := w.fitMemory(memoryLimit(p.Settings), nil)
	return &report{job: p.Job, expected: w.stageSeconds(), tileVoxels: tileVoxels, record: newRecord(p), started: time.Now()}, err
}

// begin starts a stage, whose share of the job follows from its expected time. The time that remains follows from the pace so far.
func (r *report) begin(stage Stage) ShareDone {
	r.endStage()
	r.stage = stage
	whole := ShareDone(func(done float64) {
		if r.job.OnProgress == nil {
			return
		}
		progress := Progress{Stage: stage, Fraction: min(1, done)}
		if progress.Fraction > 0.02 {
			progress.Remaining = time.Duration(float64(time.Since(r.started)-r.paused) * (1/progress.Fraction - 1))
		}
		r.job.OnProgress(progress)
	})
	progress := whole.Part(r.expected.span(stage))
	progress(0)
	return progress
}

func (r *report) endStage() {
	if r.stage != "" {
		r.record.StageSeconds[r.stage] += time.Since(r.stageStarted).Seconds()
	}
	r.stageStarted = time.Now()
}

// untimed keeps a pause from counting towards the time that remains.
func (r *report) untimed(wait func()) {
	started := time.Now()
	wait()
	r.paused += time.Since(started)
}

// close returns the finished record. The model may be nil.
func (r *report) close(model *Model) *Record {
	r.endStage()
	r.record.Seconds = time.Since(r.started).Seconds()
	if model != nil {
		r.record.Steps = model.Steps()
		r.record.Provenance.Stopped = r.job.Model == nil && r.job.Control.isFinished()
		r.record.Pretrained = model.header.Network.Pretrained != ""
	}
	return r.record
}

func (r *report) warn(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	r.record.Warnings = append(r.record.Warnings, text)
	if r.job.OnWarning != nil {
		r.job.OnWarning(text)
	}
}

// warnOf names the input that a warning is about.
func (r *report) warnOf(p plan, format string, args ...any) { r.warn("%v", p.errorf(format, args...)) }

// warnOfExtent warns of views that agree with no volume at all, or that show a specimen thicker than the volume.
func (r *report) warnOfExtent(p plan, extent clean.Extent) {
	thickness := p.layout.Thickness
	switch {
	case extent.Disagrees():
		r.warnOf(p, "the views' detail hardly agrees from one tilt to the next; "+
			"if they aren't mostly noise, check their alignment, the tilt axis and the angles")
	case extent.Margin > 0:
		r.warn("the specimen seems cut off in z: the views show detail above or below the %d voxels; "+
			"to see all of it, try a thickness of %d, or a z shift (--z-shift)", thickness, min(tomo.MaxSide, thickness+2*extent.Margin))
	}
}

func (r *report) noteBeads(p plan, voxels int) {
	r.record.BeadVoxels = voxels
	r.record.BeadsErased = p.Settings.EraseGold && voxels > 0
	if p.Settings.EraseGold && voxels == 0 {
		r.warnOf(p, "no gold was erased, since nothing in or near the volume is as dense as a bead; "+
			"if there are beads far above or below it, give a greater thickness")
	}
}

func (r *report) warnOfGain(p plan) {
	if p.reconciles() && r.record.Gain < 0.5 {
		r.warnOf(p, "held-out data bear out only %.0f%% of the network's estimate, so filters make up for it; "+
			"for more, check the alignment, bin the data more, or train longer on these data", 100*r.record.Gain)
	}
}

// warnOfMismatch compares a job's data with those that a model was trained on.
func (r *report) warnOfMismatch(p plan, m *Model) {
	const sizeTolerance = 0.1
	const degreesTolerance = 4
	size, known := p.layout.VoxelSize, m.header.VoxelSize
	if known > 0 && size > 0 && math.Abs(size/known-1) > sizeTolerance {
		r.warnOf(p, "the voxel size is %.3g Å, and the model's is %.3g Å; bin the data to match, or train a model on them",
			size, known)
	}
	// Training mirrors the wedge, so a mirrored range is no mismatch.
	low, high := m.Wedge()
	measured := p.layout.Measured
	off := max(math.Abs(low-measured.Low), math.Abs(high-measured.High))
	offMirrored := max(math.Abs(low+measured.High), math.Abs(high+measured.Low))
	if low != high && min(off, offMirrored) > degreesTolerance {
		r.warnOf(p, "the tilts cover %.1f° to %.1f°, and the model's %.1f° to %.1f°, so the missing wedge differs; "+
			"train a model on these data for the best result", measured.Low, measured.High, low, high)
	}
}
