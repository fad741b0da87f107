// Package batch reconstructs many tilt series with one model. It keeps all its state in the output folder, so a batch can be stopped
// and run again, and its steps can run on different machines.
//
// A [Request] becomes a plan, which lists the series and their settings. Each series is an [Item], whose status follows from comparing
// its tomogram's provenance with the plan, the model and the files as they are now.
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

// The statuses.
const (
	Arriving    Status = "arriving" // a watch waits for its files to be complete
	Waiting     Status = "waiting"
	Running     Status = "running"
	Interrupted Status = "interrupted" // its process was stopped, or is another process that still runs
	Done        Status = "done"
	Failed      Status = "failed"
	Outdated    Status = "outdated" // its inputs would now give another tomogram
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

	round   int // the round of work that the plan asks of it
	stored  storedOutcome
	unsaved bool // stored has changed since it was read from its file
}

// Outcome is the state of an [Item] after the latest attempt to reconstruct it.
type Outcome struct {
	Status   Status   `json:"status"`
	Problem  string   `json:"problem,omitempty"` // why it failed, is outdated or counts as arriving
	Warnings []string `json:"warnings,omitempty"`
	Seconds  float64  `json:"seconds,omitempty"`
	// Instant says that a series is Done, but only with the first result that a watch gives it. It stays Done while it is Refining,
	// and if that fails, since its tomogram can be used until the refined one replaces it.
	Instant  bool `json:"-"`
	Refining bool `json:"-"`
}

// Due reports whether there is work left to do on a series.
func (o Outcome) Due() bool { return o.Status != Done || o.Instant }

// StatusWord returns the status as users see it, which is "instant" or "refining" for a series that has only its first result.
func (o Outcome) StatusWord() string {
	switch {
	case o.Refining:
		return "refining"
	case o.Instant:
		return "instant"
	}
	return string(o.Status)
}

// Skipped is a file that a batch leaves out, with the reason.
type Skipped struct{ Stack, Reason string }

// Batch is a planned [Request].
type Batch struct {
	Folder   string // absolute
	Items    []Item
	Earlier  []Item // the series that only earlier batches in this folder had; they are left as they are
	Skipped  []Skipped
	Warnings []string

	plan   *plan
	model  *batchModel
	unlock func()
}

// newBatch returns a batch with an empty plan, for a folder with an absolute path.
func newBatch(folder outputFolder) *Batch {
	p := &plan{folder: folder}
	return &Batch{Folder: string(folder), plan: p, model: &batchModel{folder: folder, plan: p}}
}

// Plan finds the series, names their results, and stores the plan in the output folder.
// No other batch can use the folder until [Batch.Run] ends or [Batch.Close] is called.
func Plan(request Request) (*Batch, error) { return planFound(request, (*finder).find) }

// findFunc lists the stacks that a plan is to hold.
type findFunc func(*finder, Request) ([]string, error)

func planFound(request Request, find findFunc) (b *Batch, err error) {
	folder := outputFolder(request.Folder)
	if !exists(folder.statePath("")) {
		// The request is checked first, so that a refusal leaves no folder behind.
		if b, err = previewAndCheck(request, find); err != nil {
			return nil, err
		}
		if err := os.MkdirAll(folder.statePath(""), 0o777); err != nil {
			return nil, fmt.Errorf("%s: cannot make the output folder: %w; choose a place that lets you write", b.Folder, err)
		}
	}
	unlock, err := safefile.Lock(folder.planPath())
	if err != nil {
		const busy = ": another batch is at work in this folder; wait for it to end, or choose another output folder"
		return nil, safefile.Reworded(err, request.Folder+busy)
	}
	if b == nil || exists(folder.planPath()) { // Another batch may have stored a plan before the lock was taken.
		b, err = previewAndCheck(request, find)
	}
	if err == nil {
		err = b.storePlan()
	}
	if err != nil {
		unlock()
		return nil, err
	}
	b.unlock = unlock
	return b, nil
}

func previewAndCheck(request Request, find findFunc) (*Batch, error) {
	b, err := previewFound(request, find)
	if err != nil {
		return nil, err
	}
	return b, b.checkOutputs(request.Redo)
}

// Close lets other batches use the folder.
func (b *Batch) Close() {
	if b.unlock != nil {
		b.unlock()
		b.unlock = nil
	}
}

// Preview is [Plan] without a change to any file. Its batch can be read and estimated, but not run.
func Preview(request Request) (*Batch, error) { return previewFound(request, (*finder).find) }

func previewFound(request Request, find findFunc) (*Batch, error) {
	if err := request.check(); err != nil {
		return nil, err
	}
	earlier, err := readBatch(request.Folder, false)
	if err != nil {
		return nil, err
	}
	search := newFinder(earlier.plan)
	stacks, err := find(search, request)
	if err != nil {
		return nil, err
	}
	b, err := earlier.followedBy(request, stacks)
	if err != nil {
		return nil, err
	}
	b.Warnings = search.warnings
	b.Skipped = b.plan.listSkipped(search.skipped, earlier.plan.Skipped)
	b.orderRedo(request, earlier)
	if err := b.readItems(earlier.allItems()); err != nil {
		return nil, err
	}
	if err := b.checkSettings(earlier); err != nil {
		return nil, err
	}
	b.judgeItems()
	return b, nil
}

// followedBy returns the folder's next batch, with its plan and its model but no items yet. It reads this batch's items.
func (b *Batch) followedBy(request Request, stacks []string) (*Batch, error) {
	folder := b.plan.folder
	next := newBatch(folder)
	next.model.fit = b.model.fit
	*next.plan = plan{
		folder: folder, Version: stateVersion, Options: request.Options, Settings: request.Settings,
		FitCount: cmp.Or(request.FitCount, DefaultFitCount), Round: b.plan.Round, Refit: b.plan.Refit,
	}
	if request.ModelPath != "" {
		next.plan.Model = safefile.Path(folder.relative(request.ModelPath))
	}
	if err := cmp.Or(next.model.identify(), b.readItems(nil)); err != nil {
		return nil, err
	}
	next.plan.listSeries(stacks, request, b)
	return next, nil
}

// Load reopens the batch that was last planned in a folder. If names are given, it reads only those series, so that its cost doesn't
// grow with the size of the batch.
func Load(folder string, names ...string) (*Batch, error) {
	b, err := readBatch(folder, true)
	if err != nil {
		return nil, err
	}
	if len(names) > 0 {
		b.plan.Series = slices.DeleteFunc(b.plan.Series, func(e entry) bool { return !slices.Contains(names, string(e.Name)) })
	}
	b.Skipped = b.plan.listSkipped(nil, b.plan.Skipped)
	return b, b.Refresh()
}

// readBatch reads a folder's plan and the state of its fit, but no items.
func readBatch(folder string, mustExist bool) (*Batch, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	b := newBatch(outputFolder(folder))
	if !mustExist && !exists(b.plan.folder.planPath()) {
		return b, nil
	}
	if err := b.plan.read(); err != nil {
		return nil, err
	}
	return b, b.model.readFit()
}

// Refresh reads the items again, to see the work of other processes.
func (b *Batch) Refresh() error {
	if err := errors.Join(b.model.readFit(), b.model.identify()); err != nil {
		return err
	}
	if err := b.readItems(nil); err != nil {
		return err
	}
	b.judgeItems()
	return nil
}

// UseThreads overrides the plan's thread count in this process, unless threads is 0. It returns the resulting settings.
func (b *Batch) UseThreads(threads int) recon.Settings {
	b.plan.Settings.Threads = cmp.Or(threads, b.plan.Settings.Threads)
	return b.plan.Settings
}

// Count returns the number of items with a status.
func (b *Batch) Count(status Status) (count int) {
	for i := range b.Items {
		if b.Items[i].Status == status {
			count++
		}
	}
	return count
}

// CountDue returns the number of items with work left to do.
func (b *Batch) CountDue() int {
	return len(slices.DeleteFunc(slices.Clone(b.Items), func(item Item) bool { return !item.Due() }))
}

// WithEarlier returns the batch with the earlier batches' items before its own, to show the whole folder.
func (b *Batch) WithEarlier() *Batch {
	return &Batch{Folder: b.Folder, Items: b.allItems(), Skipped: b.Skipped, plan: b.plan, model: b.model}
}

func (b *Batch) allItems() []Item { return slices.Concat(b.Earlier, b.Items) }
