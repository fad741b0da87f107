// Package batch reconstructs many tilt series with one model. All that it knows
// is kept in the output folder, so a batch can be stopped and run again, and its
// steps can run on different machines.
package batch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
)

// Status is how far a series has come.
type Status string

// The statuses. A series is due unless it is Done.
const (
	Waiting     Status = "waiting"
	Running     Status = "running"
	Interrupted Status = "interrupted" // begun by a process that was stopped, or by another that still runs
	Done        Status = "done"
	Failed      Status = "failed"
	Outdated    Status = "outdated" // its tomogram is no longer what its inputs would give
)

// Item is one series of a batch.
type Item struct {
	Name          string
	Stack, Output string // absolute
	Own           Own
	// Options and Settings are what the series is opened and run with.
	Options  recon.OpenOptions
	Settings recon.Settings
	Outcome

	round  int // as in its entry
	stored storedOutcome
	unkept bool // stored has news that its file lacks
}

// Outcome is what became of an [Item].
type Outcome struct {
	Status   Status   `json:"status"`
	Problem  string   `json:"problem,omitempty"` // why it failed, or is outdated
	Warnings []string `json:"warnings,omitempty"`
	Seconds  float64  `json:"seconds,omitempty"`
}

// Skipped is a stack that a batch passes over.
type Skipped struct{ Stack, Reason string }

// Batch is a planned [Request].
type Batch struct {
	Folder   string // absolute
	Items    []Item
	Earlier  []Item // of earlier batches into the folder, which this one leaves as they are
	Skipped  []Skipped
	Warnings []string

	plan   plan
	fit    fitState
	model  string // the digest of the model to apply, if there is one yet
	unlock func()
}

// Plan finds the series, names their results, and stores the plan in the output folder.
// No other batch can use the folder until [Batch.Run] ends or [Batch.Close] is called.
func Plan(request Request) (b *Batch, err error) {
	place := Batch{Folder: request.Folder}
	if !exists(place.statePath("")) {
		// A request that is refused leaves no folder behind.
		b, err = Preview(request)
		if err != nil {
			return nil, err
		}
		if err := b.checkOutputs(request.Redo); err != nil {
			return nil, err
		}
		if err := os.MkdirAll(b.statePath(""), 0o777); err != nil {
			return nil, fmt.Errorf("%s: cannot make the output folder: %w; choose a place that lets you write", b.Folder, err)
		}
	}
	unlock, err := safefile.Lock(place.planPath())
	if err != nil {
		return nil, safefile.Reworded(err, request.Folder+": another batch is at work in this folder; wait for it to end, or choose another output folder")
	}
	if b == nil || exists(place.planPath()) {
		b, err = Preview(request)
		if err == nil {
			err = b.checkOutputs(request.Redo)
		}
	}
	if err == nil {
		err = b.keepPlan()
	}
	if err != nil {
		unlock()
		return nil, err
	}
	b.unlock = unlock
	return b, nil
}

// Close lets other batches use the folder.
func (b *Batch) Close() {
	if b.unlock != nil {
		b.unlock()
		b.unlock = nil
	}
}

// Preview is [Plan] without a change to any file. Its batch can be read and estimated, but not run.
func Preview(request Request) (*Batch, error) {
	if err := request.check(); err != nil {
		return nil, err
	}
	earlier, err := readBatch(request.Folder, false)
	if err != nil {
		return nil, err
	}
	b := &Batch{Folder: earlier.Folder, fit: earlier.fit}
	find := b.find
	if request.Options.Wedge > 0 {
		find = b.findHalves
	}
	stacks, err := find(request.Inputs)
	if err != nil {
		return nil, err
	}
	b.plan = plan{
		Version: stateVersion, Options: request.Options, Settings: request.Settings,
		FitCount: cmp.Or(request.FitCount, DefaultFitCount), Round: earlier.plan.Round, Refit: earlier.plan.Refit,
	}
	if request.ModelPath != "" {
		b.plan.Model = safefile.Path(b.relative(request.ModelPath))
	}
	if err := cmp.Or(b.identifyModel(), earlier.readItems(nil)); err != nil {
		return nil, err
	}
	b.listSeries(stacks, request, earlier)
	b.listSkipped(earlier.plan.Skipped)
	b.order(request, earlier)
	if err := b.readItems(earlier); err != nil {
		return nil, err
	}
	if err := b.checkSettings(earlier); err != nil {
		return nil, err
	}
	b.judgeItems()
	return b, nil
}

// Load reopens the batch that was last planned in a folder. Given names, it has only those items,
// and its cost doesn't grow with the others.
func Load(folder string, names ...string) (*Batch, error) {
	b, err := readBatch(folder, true)
	if err != nil {
		return nil, err
	}
	if len(names) > 0 {
		b.plan.Series = slices.DeleteFunc(b.plan.Series, func(e entry) bool { return !slices.Contains(names, string(e.Name)) })
	}
	b.listSkipped(b.plan.Skipped)
	return b, b.Refresh()
}

// readBatch reads a folder's plan and the state of its fit, but no items.
func readBatch(folder string, mustExist bool) (*Batch, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	b := &Batch{Folder: folder}
	if !mustExist && !exists(b.planPath()) {
		return b, nil
	}
	if err := b.readPlan(); err != nil {
		return nil, err
	}
	return b, b.readFit()
}

// Refresh reads the items again, for what other processes have done.
func (b *Batch) Refresh() error {
	if err := errors.Join(b.readFit(), b.identifyModel()); err != nil {
		return err
	}
	if err := b.readItems(nil); err != nil {
		return err
	}
	b.judgeItems()
	return nil
}

// UseThreads overrules the plan's threads in this process, and returns the settings that then hold.
func (b *Batch) UseThreads(threads int) recon.Settings {
	b.plan.Settings.Threads = cmp.Or(threads, b.plan.Settings.Threads)
	return b.plan.Settings
}

// Count is how many items have a status.
func (b *Batch) Count(status Status) (count int) {
	for i := range b.Items {
		if b.Items[i].Status == status {
			count++
		}
	}
	return count
}

// WithEarlier returns the batch with the earlier batches' items before its own, to show the whole folder.
func (b *Batch) WithEarlier() *Batch {
	return &Batch{Folder: b.Folder, Items: slices.Concat(b.Earlier, b.Items), Skipped: b.Skipped, plan: b.plan}
}
