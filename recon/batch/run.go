package batch

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/record"
)

// Watcher follows a batch. Its callbacks are optional, and are called like those of a [recon.Job]. Calls before the first OnItem are
// about the fit.
type Watcher struct {
	OnFit      func(names []string)       // the fit begins, on these series
	OnItem     func(index int, item Item) // a series begins or ends
	OnProgress func(recon.Progress)
	OnEpoch    func(recon.Epoch)
	OnWarning  func(string)

	// A [Watch] calls OnList in place of OnItem, from any goroutine, with a copy of the whole batch whenever that changes.
	OnList func(*Batch)
	OnIdle func(*Batch) // a watch has done all that it can for now
}

// A long table is rewritten only after each hundredth of the series, or when tablePeriod has passed.
const (
	tableWrites = 100
	tablePeriod = 10 * time.Second
)

// Run does all the remaining work, keeps the table up to date, and closes the batch. A series that fails is not an error: its [Item]
// holds the problem.
func (b *Batch) Run(ctx context.Context, watcher Watcher) error {
	defer b.Close()
	if err := b.WriteTable(); err != nil {
		return err
	}
	err := b.Fit(ctx, watcher)
	unwritten := 0
	written := time.Now()
	for index := 0; index < len(b.Items) && err == nil; index++ {
		if !b.Items[index].Due() {
			continue
		}
		err = b.Process(ctx, index, watcher)
		unwritten++
		if err == nil && (unwritten*tableWrites >= len(b.plan.Series) || time.Since(written) > tablePeriod) {
			err = b.WriteTable()
			unwritten = 0
			written = time.Now()
		}
	}
	return cmp.Or(err, b.WriteTable())
}

// Process reconstructs one item, once the model is fitted. As in [Batch.Run], a series that fails is not an error.
func (b *Batch) Process(ctx context.Context, index int, watcher Watcher) error {
	return b.process(ctx, index, attempt{confirm: ctx.Err}, watcher)
}

func (b *Batch) process(ctx context.Context, index int, work attempt, watcher Watcher) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	item := &b.Items[index]
	work.plan, work.item = b.plan, item
	work.shared = b.model.shared()
	before := item.Outcome
	defer func() { item.Outcome = before.during(item.Outcome) }()
	started := time.Now()
	tell := func(status Status) {
		item.Status = status
		if watcher.OnItem != nil {
			told := *item
			told.Outcome = before.during(item.Outcome)
			watcher.OnItem(index, told)
		}
	}
	unlock, err := safefile.Lock(item.Output)
	if err != nil {
		item.Outcome = Outcome{Problem: err.Error()}
		tell(Failed)
		return nil
	}
	defer unlock()
	// This status stays on disk if the process is killed.
	item.Outcome = Outcome{Status: Interrupted}
	if err := work.store(); err != nil {
		return err
	}
	tell(Running)
	finished, problem := work.reconstruct(ctx, watcher)
	debug.FreeOSMemory() // Otherwise the next series' volumes would be allocated on top of these.
	if problem != nil && work.confirm() != nil {
		tell(Interrupted)
		return ctx.Err()
	}
	item.Seconds = time.Since(started).Seconds()
	if problem != nil {
		item.Status, item.Problem = Failed, problem.Error()
	} else {
		finished.Warnings = b.plan.shareableOutcome(item.Stack, item.Outcome).Warnings
		finished.Seconds = item.Seconds
		item.Status = Done
		item.Instant = work.isInstant && b.plan.refines()
		item.stored.Made = finished
		item.stored.Replaceable = nil
	}
	err = work.store()
	tell(item.Status)
	return err
}

// attempt is one try at making an item's tomogram.
type attempt struct {
	plan   *plan
	shared recon.Provenance // the settings and the model that all series of the batch share
	item   *Item

	isInstant bool  // it makes a watch's first result
	refusal   error // why the series must fail, whatever opening it finds
	// confirm returns the context's error. In a watch, it first ends the context if the series' files have changed.
	confirm func() error
}

func (a attempt) store() error {
	item := a.item
	item.stored.Round = a.plan.Round
	item.stored.Outcome = Outcome{Status: Done} // The warnings and the time of a finished series are in Made.
	if item.Status != Done {
		item.stored.Outcome = a.plan.shareableOutcome(item.Stack, item.Outcome)
	}
	return a.plan.folder.storeOutcome(item)
}

func (a attempt) reconstruct(ctx context.Context, watcher Watcher) (*made, error) {
	item := a.item
	if err := cmp.Or(a.refusal, checkOutput(item)); err != nil {
		return nil, err
	}
	job, err := a.open(ctx, watcher)
	if err != nil {
		return nil, err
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
	if err := cmp.Or(err, a.confirm()); err != nil {
		return nil, err
	}
	finished, err := a.save(result, findingsOf(job, result.Record))
	if err != nil {
		return nil, err
	}
	return finished, a.plan.folder.storeGeometry(item, job, finished.Digest)
}

// open returns the item's job, with its model.
func (a attempt) open(ctx context.Context, watcher Watcher) (job recon.Job, err error) {
	item := *a.item
	var model *recon.Model
	var modelPath string
	if a.isInstant {
		item.Settings = instantSettings(item.Settings)
	} else {
		modelPath = a.plan.modelPath()
		if model, err = a.plan.loadModel(); err != nil {
			return job, err
		}
	}
	job, err = a.plan.open(ctx, &item, &recon.Reservation{Job: recon.Job{Settings: item.Settings, Model: model}}, watcher)
	job.Model, job.ModelPath = model, modelPath
	return job, err
}

// save writes the tomogram and its record, and returns their description.
func (a attempt) save(result *recon.Result, found findings) (*made, error) {
	item := a.item
	staged, err := record.StageTomogram(item.Output, result.Volume, result.Label, result.Record)
	if err != nil {
		return nil, err
	}
	if err := checkOutput(item); err != nil {
		return nil, fmt.Errorf("%w; the finished volume is kept as %s", err, staged.Keep())
	}
	file := safefile.IDOf(staged.Temporary)
	item.stored.Replaceable = append(item.stored.Replaceable, file)
	if err := a.plan.folder.storeOutcome(item); err != nil {
		staged.Discard()
		return nil, err
	}
	return &made{
		Round: a.plan.Round, Shared: a.shared, Provenance: result.Record.Provenance.Renamed(a.plan.folder.shareable),
		File: file, Digest: staged.Digest(), Size: result.Record.Size, VoxelSize: result.Volume.VoxelSize, findings: found,
	}, staged.Commit()
}

func checkOutput(item *Item) error {
	if !mayReplace(item) {
		return fmt.Errorf("%s: this is not the tomogram that the batch wrote, so it is left alone; move it away, or force the batch",
			item.Output)
	}
	if path := record.PathFor(item.Output); item.stored.Made == nil && item.round == 0 && exists(path) && !record.Is(path) {
		return fmt.Errorf("%s: this is not a record that the batch wrote, so it is left alone; move it away, or force the batch", path)
	}
	return nil
}
