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

// fitState records which fit made the folder's model, and which fit its checkpoint belongs to.
type fitState struct {
	Version int     `json:"version"`
	Done    *fitRun `json:"done,omitempty"`
	Begun   *fitRun `json:"begun,omitempty"`
}

type fitRun struct {
	Round    int              `json:"round,omitempty"`
	Shared   recon.Provenance `json:"shared"`
	FitCount int              `json:"fitCount"`
	Names    []safefile.Path  `json:"names,omitempty"` // the series that it trains on
	Model    string           `json:"model,omitempty"` // the digest of the finished model
}

// batchModel tracks the model that a batch applies: the one that the user names, or the one that the batch fits.
type batchModel struct {
	folder outputFolder
	plan   *plan
	fit    fitState
	digest string // empty while there is no model
}

func (m *batchModel) readFit() error {
	m.fit = fitState{}
	err := readState(m.folder.fitPath(), &m.fit)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if m.plan.Version == 1 {
		m.migrateFit()
	}
	return nil
}

func (m *batchModel) storeFit() error {
	m.fit.Version = stateVersion
	return safefile.WriteJSON(m.folder.fitPath(), m.fit)
}

// identify sets the model's digest. A fitted model that was deleted keeps the digest that the fit recorded.
func (m *batchModel) identify() error {
	model, err := m.plan.loadModel()
	m.digest = model.Digest()
	if !m.plan.fitsModel() {
		return err
	}
	if err != nil && m.fit.Done != nil {
		m.digest = m.fit.Done.Model
	}
	return nil
}

// hasFitted reports whether the folder holds a fitted model that needn't be fitted again.
func (m *batchModel) hasFitted() bool {
	done := m.fit.Done
	// A fit may have been killed after it saved its model and before it updated the state.
	return done != nil && done.Round >= m.plan.Refit && exists(m.folder.fittedPath()) && (m.fit.Begun == nil || m.digest == done.Model)
}

// NeedsFit reports whether a model must be fitted before the remaining series can be done.
func (b *Batch) NeedsFit() bool {
	return b.plan.fitsModel() && !b.model.hasFitted() && b.CountDue() > 0
}

// fitMismatch returns how the plan's training settings differ from those of the model or checkpoint that it would use.
func (m *batchModel) fitMismatch() setting.Changes {
	run := m.fit.Done
	if !m.hasFitted() {
		run = m.fit.Begun
		if !exists(m.folder.checkpointPath()) {
			return nil
		}
	}
	if !m.plan.fitsModel() || run == nil || run.Round < m.plan.Refit {
		return nil
	}
	otherCount := fmt.Sprintf("the count of series to fit on was %d and is now %d", run.FitCount, m.plan.FitCount)
	changes := run.Shared.Changes(m.shared()).And(run.FitCount != m.plan.FitCount, otherCount)
	if changes.Reach() < setting.ReachTraining {
		return nil
	}
	return changes
}

// Fit fits and saves the model if it is needed, on series that are spread through the batch. After an interruption it resumes from its
// last epoch.
func (b *Batch) Fit(ctx context.Context, watcher Watcher) error {
	if !b.NeedsFit() {
		return nil
	}
	unlock, err := safefile.Lock(b.plan.folder.fittedPath())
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
	model, err := b.model.train(ctx, jobs, names)
	if err != nil {
		return fmt.Errorf("cannot fit a model on %s: %w", strings.Join(names, ", "), err)
	}
	if err := b.model.save(model); err != nil {
		return err
	}
	return b.Refresh()
}

// save stores a finished model, records the fit as done, and removes its checkpoint.
func (m *batchModel) save(model *recon.Model) error {
	if err := model.Save(m.folder.fittedPath()); err != nil {
		return err
	}
	m.fit.Begun.Model = model.Digest()
	m.fit = fitState{Done: m.fit.Begun}
	if err := m.storeFit(); err != nil {
		return err
	}
	return safefile.Remove(m.folder.checkpointPath())
}

func (m *batchModel) train(ctx context.Context, jobs []recon.Job, names []string) (*recon.Model, error) {
	if _, err := recon.EstimateFit(jobs...); err != nil {
		return nil, err
	}
	// Planning has refused other settings, so a checkpoint that doesn't match means that the series have changed.
	if err := recon.CheckCheckpoint(jobs...); err != nil {
		jobs[0].Resume = false
		if jobs[0].OnWarning != nil {
			jobs[0].OnWarning(fmt.Sprintf("the fit starts from the beginning: %v", err))
		}
	}
	m.fit.Begun = &fitRun{Round: m.plan.Round, Shared: m.shared(), FitCount: m.plan.FitCount}
	for _, name := range names {
		m.fit.Begun.Names = append(m.fit.Begun.Names, safefile.Path(name))
	}
	if err := m.storeFit(); err != nil {
		return nil, err
	}
	return recon.Fit(ctx, jobs...)
}

// openFit opens the first candidates that can be trained on, up to the plan's count.
func (b *Batch) openFit(ctx context.Context, watcher Watcher) (jobs []recon.Job, names []string, err error) {
	var firstProblem error
	reservation := &recon.Reservation{Job: recon.Job{Settings: b.plan.Settings}, OnlyFits: true}
	for _, item := range b.fitCandidates() {
		before := *reservation
		job, err := b.plan.open(ctx, &item, reservation, watcher)
		if err == nil {
			_, err = recon.EstimateFit(job)
		}
		if ctx.Err() != nil || errors.Is(err, recon.ErrTogether) {
			return nil, nil, cmp.Or(ctx.Err(), err)
		}
		if err != nil {
			*reservation = before
			firstProblem = cmp.Or(firstProblem, err) // The series reports this problem itself, when it is reconstructed.
			continue
		}
		job.Checkpoint, job.Resume = b.plan.folder.checkpointPath(), true
		jobs = append(jobs, job)
		names = append(names, item.Name)
		if len(jobs) == b.plan.FitCount {
			break
		}
	}
	if len(jobs) == 0 {
		return nil, nil, fmt.Errorf("there is no series to fit a model on, since all fail; the first: %w", firstProblem)
	}
	return jobs, names, nil
}

// fitCandidates returns the series of an interrupted fit, even if others have been added since. Otherwise it returns all series, in the
// order of [spread].
func (b *Batch) fitCandidates() (items []Item) {
	if begun := b.model.fit.Begun; begun != nil && begun.Round >= b.plan.Refit && exists(b.plan.folder.checkpointPath()) {
		all := b.allItems()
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
