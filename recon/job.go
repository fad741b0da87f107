// Package recon reconstructs a tomogram from a tilt series, by weighted
// back-projection (WBP) or by DeepDeWedge. [Open] loads a series and [Run] does
// the work.
//
// Volumes are [z][y][x] and stacks [view][y][x]. The tilt axis is y, and a voxel
// lands at u = x cos θ + z sin θ, about the centre (n-1)/2 of each axis.
package recon

import (
	"time"

	"github.com/unwedge/unwedge/mrcio"
)

// Job is one reconstruction. Its callbacks are optional; they are called one at
// a time, on the goroutine that called [Run], and the work waits for them.
type Job struct {
	Series   *Series
	Settings Settings

	// Control lets another goroutine pause training or end it early.
	Control *Control
	// Continue trains the network of an earlier [Result] further, with a fresh
	// warm-up and decay. Epochs and steps count on from where it ended.
	Continue *Model
	// Previews asks for a volume in each [Epoch], which takes a little time.
	Previews bool

	OnProgress func(Progress)
	OnEpoch    func(Epoch)
	OnWarning  func(string)
}

// Stage names a part of a job.
type Stage string

// The stages, in order. A WBP job has only the first.
const (
	StageBackProject Stage = "back-projecting"
	StagePrepare     Stage = "preparing"
	StageIterate     Stage = "iterating" // SIRT's last stage
	StageTrain       Stage = "training"
	StageApply       Stage = "applying the network"
	StageFit         Stage = "fitting to the views"
)

// Progress says how far a job has come. It is sent many times a second.
type Progress struct {
	Stage     Stage
	Fraction  float64       // of the whole job, from 0 to 1
	Remaining time.Duration // 0 until it can be estimated
}

// Epoch reports on training. The first comes after only a few steps, so that
// there is soon something to see.
type Epoch struct {
	Number, Total int // Number counts from 1
	Step          int // training steps so far

	// TrainingLoss is the mean over the epoch. Its targets move, so epochs don't compare.
	TrainingLoss float64
	// ValidationLoss is the mean squared error with which each half's estimate
	// predicts the other half's views, as a share of those views' variance.
	ValidationLoss float64

	// Preview is the current result with a cheap fit to the views, if the job
	// asked for previews. The receiver may keep it.
	Preview *mrcio.Volume
}

// Result is what a job made. Volumes are in the specimen's own units: summing
// one along a ray gives the view's value.
type Result struct {
	Volume *mrcio.Volume // by the chosen method
	Label  string        // how Volume was made, for its MRC header

	WBP      *mrcio.Volume // with the chosen filter; Volume itself for a WBP job
	WBPLabel string

	Model *Model // nil for a WBP job
}
