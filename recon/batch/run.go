package batch

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/record"
)

// Watcher follows a batch. Its callbacks are optional, and are called as those of
// a [recon.Job] are. What comes before the first OnItem is the fit's.
type Watcher struct {
	OnFit      func(names []string)       // the fit begins, on these series
	OnItem     func(index int, item Item) // a series begins or ends
	OnProgress func(recon.Progress)
	OnEpoch    func(recon.Epoch)
	OnWarning  func(string)
}

// A long table is rewritten only after each hundredth of its rows, or after a while.
const (
	tableWrites = 100
	tablePeriod = 10 * time.Second
)

// Run does all that isn't done, keeps the table up to date, and closes the batch. A series
// that fails says so in its [Item], and is no error.
func (b *Batch) Run(ctx context.Context, watcher Watcher) error {
	defer b.Close()
	if err := b.WriteTable(); err != nil {
		return err
	}
	err := b.Fit(ctx, watcher)
	unwritten, written := 0, time.Now()
	for index := 0; index < len(b.Items) && err == nil; index++ {
		if b.Items[index].Status == Done {
			continue
		}
		err = b.Process(ctx, index, watcher)
		unwritten++
		if err == nil && (unwritten*tableWrites >= len(b.plan.Series) || time.Since(written) > tablePeriod) {
			unwritten, written, err = 0, time.Now(), b.WriteTable()
		}
	}
	return cmp.Or(err, b.WriteTable())
}

// Process reconstructs one item, after the fit. As with [Batch.Run], the series' failure is no error.
func (b *Batch) Process(ctx context.Context, index int, watcher Watcher) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	item, started := &b.Items[index], time.Now()
	tell := func(status Status) {
		item.Status = status
		if watcher.OnItem != nil {
			watcher.OnItem(index, *item)
		}
	}
	unlock, err := safefile.Lock(item.Output)
	if err != nil {
		item.Outcome = Outcome{Problem: err.Error()}
		tell(Failed)
		return nil
	}
	defer unlock()
	// What stays on disk if the process is killed.
	item.Outcome = Outcome{Status: Interrupted}
	if err := b.storeAttempt(item); err != nil {
		return err
	}
	tell(Running)
	finished, problem := b.reconstruct(ctx, item, watcher)
	debug.FreeOSMemory() // Or the next series' volumes would come on top of these.
	if problem != nil && ctx.Err() != nil {
		tell(Interrupted)
		return ctx.Err()
	}
	item.Seconds = time.Since(started).Seconds()
	if problem != nil {
		item.Status, item.Problem = Failed, problem.Error()
	} else {
		finished.Warnings, finished.Seconds = b.shareableOutcome(item).Warnings, item.Seconds
		item.Status, item.stored.Made, item.stored.Replaceable = Done, finished, nil
	}
	err = b.storeAttempt(item)
	tell(item.Status)
	return err
}

func (b *Batch) storeAttempt(item *Item) error {
	item.stored.Outcome, item.stored.Round = b.shareableOutcome(item), b.plan.Round
	if item.Status == Done {
		item.stored.Outcome = Outcome{Status: Done} // The rest is in Made.
	}
	return b.store(item)
}

// shareableOutcome is the item's, with paths that lead from the folder.
func (b *Batch) shareableOutcome(item *Item) Outcome {
	outcome := item.Outcome
	if outcome.Problem == "" && len(outcome.Warnings) == 0 {
		return outcome
	}
	shareable := b.shareable(item.Stack)
	outcome.Problem, outcome.Warnings = shareable(outcome.Problem), slices.Clone(outcome.Warnings)
	for i, warning := range outcome.Warnings {
		outcome.Warnings[i] = shareable(warning)
	}
	return outcome
}

func (b *Batch) reconstruct(ctx context.Context, item *Item, watcher Watcher) (*made, error) {
	if err := checkOutput(item); err != nil {
		return nil, err
	}
	model, err := b.loadModel()
	if err != nil {
		return nil, err
	}
	job, err := b.open(ctx, item, &recon.Reservation{Job: recon.Job{Settings: item.Settings, Model: model}}, watcher)
	if err != nil {
		return nil, err
	}
	if model != nil {
		job.Model, job.ModelPath = model, b.absolute(cmp.Or(string(b.plan.Model), b.fittedPath()))
	}
	job.OnWarning = func(warning string) {
		item.Warnings = append(item.Warnings, warning)
		if watcher.OnWarning != nil {
			watcher.OnWarning(warning)
		}
	}
	for _, warning := range warningsOf(job) {
		job.OnWarning(warning)
	}
	job.VolumeOnly = true
	result, err := recon.Run(ctx, job)
	if err != nil {
		return nil, err
	}
	return b.save(item, result, findingsOf(job, result.Record))
}

func (b *Batch) save(item *Item, result *recon.Result, found findings) (*made, error) {
	itsRecord := result.Record
	staged, err := record.StageTomogram(item.Output, result.Volume, result.Label, itsRecord)
	if err != nil {
		return nil, err
	}
	if err := checkOutput(item); err != nil {
		return nil, fmt.Errorf("%w; the finished volume is kept as %s", err, staged.Keep())
	}
	file := safefile.IDOf(staged.Temporary)
	item.stored.Replaceable = append(item.stored.Replaceable, file)
	if err := b.store(item); err != nil {
		staged.Discard()
		return nil, err
	}
	return &made{
		Round: b.plan.Round, Shared: b.shared(), Provenance: b.kept(*itsRecord.Provenance),
		File: file, Digest: staged.Digest(), Size: itsRecord.Size, VoxelSize: result.Volume.VoxelSize, findings: found,
	}, staged.Commit()
}

func checkOutput(item *Item) error {
	if !mayReplace(item) {
		return fmt.Errorf("%s: this is not the tomogram that the batch wrote, so it is left alone; move it away, or force the batch", item.Output)
	}
	if path := record.PathFor(item.Output); item.stored.Made == nil && item.round == 0 && exists(path) && !record.Is(path) {
		return fmt.Errorf("%s: this is not a record that the batch wrote, so it is left alone; move it away, or force the batch", path)
	}
	return nil
}
