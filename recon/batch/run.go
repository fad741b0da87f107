package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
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

// Run does all that isn't done, and keeps the table up to date. A series that
// fails says so in its [Item], and is no error.
func (b *Batch) Run(ctx context.Context, watcher Watcher) error {
	if err := b.Fit(ctx, watcher); err != nil {
		return err
	}
	for index, item := range b.Items {
		if item.Status == Done {
			continue
		}
		if err := cmp.Or(b.Process(ctx, index, watcher), b.WriteTable()); err != nil {
			return err
		}
	}
	return b.WriteTable()
}

func (b *Batch) fitsModel() bool {
	return methodOf(b.plan.Settings) == recon.MethodDeepDeWedge && b.plan.Model == ""
}

// NeedsFit tells whether there is work that waits for a model.
func (b *Batch) NeedsFit() bool {
	return b.fitsModel() && !exists(b.fittedPath()) && b.Count(Done) < len(b.Items)
}

// Fit fits and saves the model if that is needed, on series from all through the
// batch. After an interruption it carries on from its last epoch.
func (b *Batch) Fit(ctx context.Context, watcher Watcher) error {
	if !b.NeedsFit() {
		return nil
	}
	var jobs []recon.Job
	var names []string
	var firstProblem error
	for _, index := range spread(len(b.Items), b.plan.FitCount) {
		job, err := b.open(ctx, b.Items[index], watcher)
		if err == nil {
			_, err = recon.EstimateJob(job)
		}
		if err != nil {
			firstProblem = cmp.Or(firstProblem, err) // Each series reports its own in its turn.
			continue
		}
		job.Checkpoint, job.Resume = b.checkpointPath(), true
		if jobs, names = append(jobs, job), append(names, b.Items[index].Name); len(jobs) == b.plan.FitCount {
			break
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if len(jobs) == 0 {
		return fmt.Errorf("there is no series to fit a model on, since all fail; the first: %w", firstProblem)
	}
	if watcher.OnFit != nil {
		watcher.OnFit(names)
	}
	model, err := recon.Fit(ctx, jobs...)
	if errors.Is(err, recon.ErrCheckpoint) && remove(b.checkpointPath()) == nil { // The series or the settings have changed.
		model, err = recon.Fit(ctx, jobs...)
	}
	if err != nil {
		return fmt.Errorf("cannot fit a model on %s: %w", strings.Join(names, ", "), err)
	}
	if err := model.Save(b.fittedPath()); err != nil {
		return err
	}
	return remove(b.checkpointPath())
}

// spread orders the indices below count so that the first few lie evenly among them.
func spread(count, few int) []int {
	few = min(few, count)
	var order []int
	for i := range few {
		order = append(order, (2*i+1)*count/(2*few))
	}
	for index := range count {
		if !slices.Contains(order[:few], index) {
			order = append(order, index)
		}
	}
	return order
}

// Process reconstructs one item, after the fit. As with [Batch.Run], the series' failure is no error.
func (b *Batch) Process(ctx context.Context, index int, watcher Watcher) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	item, started := &b.Items[index], time.Now()
	stackBytes := sizeOf(item.Stack)
	tell := func(status Status) {
		if item.Status = status; watcher.OnItem != nil {
			watcher.OnItem(index, *item)
		}
	}
	// What stays on disk if the process is killed.
	item.Outcome = Outcome{Status: Interrupted}
	if err := b.store(*item, stackBytes); err != nil {
		return err
	}
	tell(Running)
	problem, status := b.reconstruct(ctx, item, watcher), Done
	debug.FreeOSMemory() // Or the next series' volumes would come on top of these.
	if problem != nil && ctx.Err() != nil {
		tell(Interrupted)
		return ctx.Err()
	}
	if problem != nil {
		item.Problem, status = problem.Error(), Failed
	}
	item.Status, item.Seconds = status, time.Since(started).Seconds()
	err := b.store(*item, stackBytes)
	tell(status)
	return err
}

func (b *Batch) reconstruct(ctx context.Context, item *Item, watcher Watcher) error {
	job, err := b.open(ctx, *item, watcher)
	if err != nil {
		return err
	}
	job.OnWarning = func(warning string) {
		if item.Warnings = append(item.Warnings, warning); watcher.OnWarning != nil {
			watcher.OnWarning(warning)
		}
	}
	for _, warning := range job.Series.Warnings {
		job.OnWarning(warning)
	}
	if job.Model, err = b.loadModel(); err != nil {
		return err
	}
	result, err := recon.Run(ctx, job)
	if err != nil {
		return err
	}
	if err := mrcio.Write(item.Output, result.Volume, result.Label); err != nil {
		return err
	}
	return result.Record.Save(recon.RecordPath(item.Output))
}

// loadModel returns nil for a method that uses none.
func (b *Batch) loadModel() (*recon.Model, error) {
	switch {
	case b.plan.Model != "":
		return recon.LoadModel(b.absolute(b.plan.Model))
	case b.fitsModel():
		return recon.LoadModel(b.fittedPath())
	}
	return nil, nil
}

// open loads an item's series, with the odd frames' stack if it is the even frames'.
func (b *Batch) open(ctx context.Context, item Item, watcher Watcher) (recon.Job, error) {
	options := b.plan.Options
	options.Threads, options.OnProgress, options.Interrupted = b.plan.Settings.Threads, nil, ctx.Err
	if even, odd, ok := recon.OtherHalf(item.Stack); ok && even == item.Stack {
		options.OddPath = odd
	}
	series, err := recon.Open(item.Stack, options)
	return recon.Job{
		Series: series, Settings: b.plan.Settings,
		OnProgress: watcher.OnProgress, OnEpoch: watcher.OnEpoch, OnWarning: watcher.OnWarning,
	}, err
}
