// Package recon reconstructs a tomogram from a tilt series, by weighted
// back-projection (WBP) or by DeepDeWedge. [Open] loads a series and [Run] does
// the work.
//
// Volumes are [z][y][x] and stacks [view][y][x]. The tilt axis is y, and a voxel
// lands at u = x cos θ + z sin θ, about the centre (n-1)/2 of each axis.
package recon

import (
	"context"
	"sync"
	"time"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Job describes one reconstruction. Its callbacks are optional; they are called one at
// a time, on the goroutine that called [Run], and the work waits for them.
type Job struct {
	// The input is a series, or else tomograms, which only DeepDeWedge takes.
	Series    *Series
	Tomograms *Tomograms
	Settings  Settings
	// Mask, if set, confines training to the voxels where it isn't 0. It has the size of a result of the whole field.
	Mask *mrcio.Volume

	// Model is applied as it is, with no training.
	Model *Model
	// Checkpoint names a file that is rewritten after each epoch, and never removed.
	Checkpoint string
	// Resume makes training carry on from the checkpoint, if that file exists.
	Resume bool
	// Disagreement asks for [Result.Disagreement], which takes three more runs of the network.
	Disagreement bool
	// VolumeOnly spares the time and the memory of [Result.WBP] and [Result.Halves], which may then be nil.
	VolumeOnly bool

	// Control lets another goroutine pause training or end it early.
	Control *Control
	// Continue is the model of an earlier [Result], to be trained further with a fresh
	// warm-up and decay. Epochs and steps count on from where it ended.
	Continue *Model
	// ModelPath and MaskPath tell the record which files Model or Continue, and Mask, came from.
	ModelPath, MaskPath string
	// Earlier is the provenance of the run that trained Continue. It replaces ModelPath if that model is in no file.
	Earlier *Provenance
	// Previews asks for a volume in each [Epoch], which takes a little time.
	Previews bool
	// OnScreen says which parts of the result a preview should show, if it is too
	// large to refine whole after each epoch. The most wanted come first.
	OnScreen func() []Box

	OnProgress func(Progress)
	OnEpoch    func(Epoch)
	OnWarning  func(string)
}

// Stage names a part of a job.
type Stage string

// A job has only the stages that its method needs.
const (
	StagePrepare     Stage = "preparing"
	StageIterate     Stage = "iterating" // SIRT
	StageTrain       Stage = "training"
	StageApply       Stage = "applying the network"
	StageReconcile   Stage = "fitting to the views"
	StageBackProject Stage = "back-projecting"
)

// stages are in the order that a job takes them.
var stages = []Stage{StagePrepare, StageIterate, StageTrain, StageApply, StageReconcile, StageBackProject}

// ShareDone receives the share of a step that is done, from 0 to 1. It may be nil.
type ShareDone = parallel.Progress

// Progress says how far a job has come. It is sent many times a second.
type Progress struct {
	Stage     Stage
	Fraction  float64       // of the whole job, from 0 to 1
	Remaining time.Duration // 0 until it can be estimated
}

// Epoch reports on training. The first comes after only a few steps, so that
// there is soon something to see. A job with previews first gets an epoch 0, which has
// no losses and shows the pretrained network as it is.
type Epoch struct {
	Number, Total int // training counts from 1
	Step          int // training steps so far

	// TrainingLoss is the mean over the epoch. Its targets change during training, so epochs can't be compared by it.
	TrainingLoss float64
	// ValidationLoss is the share of each half's WBP, by energy, that the other
	// half's estimate fails to predict, in a few lines that training doesn't
	// learn from. Noise keeps it well above 0.
	ValidationLoss float64

	// Preview is the current result with a cheap fit to the views, if the job
	// asked for previews. The receiver may keep it.
	Preview *mrcio.Volume
	// PreviewBlocks take its place for a result of more than two million voxels.
	// They are the network's quick estimate of the boxes on screen, or of the
	// middle of those that are too large.
	PreviewBlocks []Block
}

// Box is a part of a result, in voxels counted from 0.
type Box struct{ X, Y, Z, NX, NY, NZ int }

// Block holds a part of a result, and the place of its first voxel.
type Block struct {
	X, Y, Z int
	Volume  *mrcio.Volume
}

// Result holds the volumes of a job, and its record. Volumes are in the specimen's own units: summing
// one along a ray gives the view's value.
type Result struct {
	Volume *mrcio.Volume // by the chosen method
	Label  string        // how Volume was made, for its MRC header

	// WBP has the chosen filter. It is Volume itself for a WBP job, and the mean of the input for tomograms.
	WBP      *mrcio.Volume
	WBPLabel string
	Record   *Record

	// Only DeepDeWedge sets the remaining fields.
	Model *Model
	// Halves are the network's estimates from each half of the data: of the whole
	// volume if it is small, or else of a band across its middle. They share a
	// network, so their FSC is no gold-standard resolution.
	Halves [2]*mrcio.Volume
	// Disagreement is there if the job asked for it. For each voxel it gives the root mean square
	// difference between the estimate from all of the data and estimates from parts of them, pooled with voxels of like density.
	Disagreement *mrcio.Volume
}

// Control steers a running [Job] from any goroutine. The zero value is ready to
// use, and serves one job. To abandon a job, cancel its context instead.
type Control struct {
	mutex    sync.Mutex
	resumed  chan struct{} // is open while the job is paused, and otherwise nil
	finished bool
}

// Pause holds the job at its next step, using no CPU, until Resume or Finish.
func (c *Control) Pause() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.resumed == nil && !c.finished {
		c.resumed = make(chan struct{})
	}
}

// Resume undoes Pause.
func (c *Control) Resume() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.resumed != nil {
		close(c.resumed)
		c.resumed = nil
	}
}

// Finish ends training early. The job still applies the network, fits to the
// views and returns a result.
func (c *Control) Finish() {
	c.mutex.Lock()
	c.finished = true
	c.mutex.Unlock()
	c.Resume()
}

// await blocks while the job is paused, and reports whether Finish was called.
func (c *Control) await(ctx context.Context) (finished bool) {
	if c == nil {
		return false
	}
	c.mutex.Lock()
	resumed := c.resumed
	c.mutex.Unlock()
	if resumed != nil {
		select {
		case <-resumed:
		case <-ctx.Done():
		}
	}
	return c.isFinished()
}

func (c *Control) isFinished() bool {
	if c == nil {
		return false
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.finished
}
