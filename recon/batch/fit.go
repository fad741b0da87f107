package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
)

// fitState says what made the folder's model, and what its checkpoint is for.
type fitState struct {
	Version int     `json:"version"`
	Done    *fitRun `json:"done,omitempty"`
	Begun   *fitRun `json:"begun,omitempty"`
}

type fitRun struct {
	Round    int              `json:"round,omitempty"`
	Shared   recon.Provenance `json:"shared"`
	FitCount int              `json:"fitCount"`
	Names    []safefile.Path  `json:"names,omitempty"` // of its series
	Model    string           `json:"model,omitempty"` // its digest
}

func (b *Batch) readFit() error {
	b.fit = fitState{}
	err := readState(b.fitPath(), &b.fit)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if b.plan.Version == 1 {
		b.migrateFit()
	}
	return nil
}

func (b *Batch) storeFit() error {
	b.fit.Version = stateVersion
	return safefile.WriteJSON(b.fitPath(), b.fit)
}

func (b *Batch) fitsModel() bool {
	return methodOf(b.plan.Settings) == recon.MethodDeepDeWedge && b.plan.Model == ""
}

// identifyModel notes the digest of the model that the batch applies.
func (b *Batch) identifyModel() error {
	model, err := b.loadModel()
	b.model = model.Digest()
	if !b.fitsModel() {
		return err
	}
	if err != nil && b.fit.Done != nil {
		b.model = b.fit.Done.Model
	}
	return nil
}

// loadModel returns nil for a method that uses none.
func (b *Batch) loadModel() (*recon.Model, error) {
	switch {
	case b.plan.Model != "":
		return recon.LoadModel(b.absolute(string(b.plan.Model)))
	case b.fitsModel():
		return recon.LoadModel(b.fittedPath())
	}
	return nil, nil
}

// hasFitted tells whether the folder has a model that needn't be fitted again.
func (b *Batch) hasFitted() bool {
	done := b.fit.Done
	// A fit may be killed between saving its model and saying so.
	return done != nil && done.Round >= b.plan.Refit && exists(b.fittedPath()) && (b.fit.Begun == nil || b.model == done.Model)
}

// NeedsFit tells whether there is work that waits for a model.
func (b *Batch) NeedsFit() bool {
	return b.fitsModel() && !b.hasFitted() && b.Count(Done) < len(b.Items)
}

// fitMismatch says how the plan's settings differ from those of a model or a checkpoint that it would use.
func (b *Batch) fitMismatch() setting.Changes {
	run := b.fit.Done
	if !b.hasFitted() {
		run = b.fit.Begun
		if !exists(b.checkpointPath()) {
			return nil
		}
	}
	if !b.fitsModel() || run == nil || run.Round < b.plan.Refit {
		return nil
	}
	changes := run.Shared.Changes(b.shared()).
		And(run.FitCount != b.plan.FitCount, fmt.Sprintf("the count of series to fit on was %d and is now %d", run.FitCount, b.plan.FitCount))
	if changes.Reach() < setting.ReachTraining {
		return nil
	}
	return changes
}

// Fit fits and saves the model if that is needed, on series from all through the
// batch. After an interruption it carries on from its last epoch.
func (b *Batch) Fit(ctx context.Context, watcher Watcher) error {
	if !b.NeedsFit() {
		return nil
	}
	unlock, err := safefile.Lock(b.fittedPath())
	if err != nil {
		return err
	}
	defer unlock()
	jobs, names, err := b.openFit(ctx, watcher)
	if err != nil {
		return err
	}
	if watcher.OnFit != nil {
		watcher.OnFit(names)
	}
	model, err := b.train(ctx, jobs, names)
	if err != nil {
		return fmt.Errorf("cannot fit a model on %s: %w", strings.Join(names, ", "), err)
	}
	if err := model.Save(b.fittedPath()); err != nil {
		return err
	}
	b.fit.Begun.Model = model.Digest()
	b.fit.Done, b.fit.Begun = b.fit.Begun, nil
	if err := b.storeFit(); err != nil {
		return err
	}
	return cmp.Or(remove(b.checkpointPath()), b.Refresh())
}

func (b *Batch) train(ctx context.Context, jobs []recon.Job, names []string) (*recon.Model, error) {
	if _, err := recon.EstimateFit(jobs...); err != nil {
		return nil, err
	}
	// Other settings were refused when the batch was planned, so its series have changed.
	if err := recon.CheckCheckpoint(jobs...); err != nil {
		jobs[0].Resume = false
		if jobs[0].OnWarning != nil {
			jobs[0].OnWarning(fmt.Sprintf("the fit starts from the beginning: %v", err))
		}
	}
	b.fit.Begun = &fitRun{Round: b.plan.Round, Shared: b.shared(), FitCount: b.plan.FitCount}
	for _, name := range names {
		b.fit.Begun.Names = append(b.fit.Begun.Names, safefile.Path(name))
	}
	if err := b.storeFit(); err != nil {
		return nil, err
	}
	return recon.Fit(ctx, jobs...)
}

// openFit opens the first series that can be fitted on.
func (b *Batch) openFit(ctx context.Context, watcher Watcher) (jobs []recon.Job, names []string, err error) {
	var firstProblem error
	reservation := &recon.Reservation{Job: recon.Job{Settings: b.plan.Settings}, OnlyFits: true}
	for _, item := range b.fitCandidates() {
		before := *reservation
		job, err := b.open(ctx, &item, reservation, watcher)
		if err == nil {
			_, err = recon.EstimateFit(job)
		}
		if ctx.Err() != nil || errors.Is(err, recon.ErrTogether) {
			return nil, nil, cmp.Or(ctx.Err(), err)
		}
		if err != nil {
			*reservation = before
			firstProblem = cmp.Or(firstProblem, err) // Each series reports its own in its turn.
			continue
		}
		job.Checkpoint, job.Resume = b.checkpointPath(), true
		jobs, names = append(jobs, job), append(names, item.Name)
		if len(jobs) == b.plan.FitCount {
			break
		}
	}
	if len(jobs) == 0 {
		return nil, nil, fmt.Errorf("there is no series to fit a model on, since all fail; the first: %w", firstProblem)
	}
	return jobs, names, nil
}

// fitCandidates are those of an interrupted fit, whatever has arrived since, or else all in the order of [spread].
func (b *Batch) fitCandidates() (items []Item) {
	if begun := b.fit.Begun; begun != nil && begun.Round >= b.plan.Refit && exists(b.checkpointPath()) {
		all := b.WithEarlier().Items
		for _, name := range begun.Names {
			if i := slices.IndexFunc(all, func(item Item) bool { return item.Name == string(name) }); i >= 0 && exists(all[i].Stack) {
				items = append(items, all[i])
			}
		}
		if len(items) > 0 && len(items) == len(begun.Names) {
			return items
		}
	}
	items = nil
	for _, index := range spread(len(b.Items), b.plan.FitCount) {
		items = append(items, b.Items[index])
	}
	return items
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
