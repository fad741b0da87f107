package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/unwedge/unwedge/recon"
)

// Watch is a batch that follows its inputs, which may hold no series yet. It takes each series once that is complete, and gives it an
// instant result. Whenever no series waits for that, it fits the model and refines.
//
// One goroutine looks at the inputs, so that a new series can interrupt the fit or a refinement, and another does the work.
type Watch struct {
	request Request
	batch   *Batch
	unlock  func()
	lookout *lookout
	board   *board

	failures  failures
	failedFit string // the states of the files that the fit last failed on
	fitErr    error
}

// NewWatch is [Plan] for a watch. Settle is the shortest time for which files must stay unchanged, or 0 for [DefaultSettle].
func NewWatch(request Request, settle time.Duration) (*Watch, error) {
	request.Follow = true
	w := &Watch{request: request}
	w.lookout = &lookout{request: request, arrivals: arrivals{settle: cmp.Or(settle, DefaultSettle)}}
	var first sight
	b, err := planFound(request, func(search *finder, _ Request) (stacks []string, err error) {
		first = w.lookout.look(search)
		for _, series := range first.series {
			if stack := search.folder.relative(series.stack); search.planned[stack] {
				stacks = append(stacks, stack)
			}
		}
		return stacks, first.err
	})
	if err != nil {
		return nil, err
	}
	w.unlock = b.Close
	w.failures = readFailures(b.plan.folder.failuresPath())
	w.board = &board{sight: first}
	w.adopt(b, first)
	return w, nil
}

// Run watches until the context ends, and returns its error. It then lets other batches use the folder.
// Whatever else goes wrong, such as a folder that is out of reach, is among the warnings of the batch that OnList gets.
func (w *Watch) Run(ctx context.Context, watcher Watcher) error {
	defer w.unlock()
	w.board.change(func() {
		w.board.onList = watcher.OnList
		w.board.listed = nil
	})
	var looking sync.WaitGroup
	defer looking.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	looked := make(chan struct{}, 1)
	looking.Go(func() { w.lookout.keepLooking(ctx, w.board, looked) })

	var hasNews bool
	for ctx.Err() == nil {
		worked, err := w.step(ctx, watcher)
		if !errors.Is(err, context.Canceled) {
			w.board.change(func() { w.board.problem = err })
		}
		hasNews = hasNews || worked
		if worked && err == nil {
			continue
		}
		if !worked && hasNews && len(looked) == 0 && watcher.OnIdle != nil {
			hasNews = false
			watcher.OnIdle(w.board.view())
		}
		select {
		case <-ctx.Done():
		case <-looked:
		}
	}
	return ctx.Err()
}

// step does the most urgent piece of work, and reports whether there was any.
func (w *Watch) step(ctx context.Context, watcher Watcher) (worked bool, err error) {
	seen := w.board.latest()
	if seen.err != nil {
		return false, nil
	}
	if slices.ContainsFunc(seen.series, func(series arrival) bool { return series.isComplete && w.board.isNew(series) }) {
		if err := w.replan(seen); err != nil {
			return false, err
		}
	}
	reviews, err := ReadReviews(w.batch.Folder, w.batch.Items)
	if err != nil {
		return false, err
	}
	var instant []Item
	unrefined := -1
	for index, item := range w.batch.Items {
		series, isThere := seen.of(item.Stack)
		switch {
		case !isThere || w.board.isNew(series) || w.failures.has(item, series) || reviews[item.Stack].Decision == Reject:
		case item.Status != Done && series.isComplete:
			return true, w.process(ctx, index, seen, watcher)
		case item.Instant:
			instant = append(instant, item)
			unrefined = index // The newest comes first, since a user at the microscope looks at that.
		}
	}
	switch {
	case unrefined < 0:
		return false, nil
	case !w.batch.NeedsFit():
		return true, w.process(ctx, unrefined, seen, watcher)
	case len(instant) < w.batch.plan.FitCount && w.board.view().Count(Arriving) > 0:
		return false, nil
	}
	return w.fit(ctx, instant, seen, watcher)
}

// replan adds the series that are complete to the plan, and judges all again.
func (w *Watch) replan(seen sight) error {
	folder := w.batch.plan.folder
	var stacks []string
	for _, item := range w.batch.Items {
		stacks = append(stacks, folder.relative(item.Stack))
	}
	for _, series := range seen.series {
		if stack := folder.relative(series.stack); series.isComplete && !slices.Contains(stacks, stack) {
			stacks = append(stacks, stack)
		}
	}
	earlier, err := readBatch(w.batch.Folder, len(w.batch.plan.Series) > 0)
	if err != nil {
		return err
	}
	b, err := earlier.followedBy(w.request, stacks)
	if err != nil {
		return err
	}
	b.Skipped = b.plan.listSkipped(seen.skipped, nil)
	if err := b.readItems(earlier.allItems()); err != nil {
		return err
	}
	b.judgeItems()
	if err := b.storePlan(); err != nil {
		return err
	}
	w.adopt(b, seen)
	return nil
}

// adopt goes on with a batch whose items were judged after their files had been seen.
func (w *Watch) adopt(b *Batch, seen sight) {
	w.batch = b
	judged := map[string]string{}
	for index, item := range b.Items {
		series, isThere := seen.of(item.Stack)
		judged[item.Stack] = series.state
		if isThere && item.Status == Failed && !w.failures.has(item, series) {
			b.Items[index].Outcome = Outcome{Status: Waiting}
		}
	}
	w.board.change(func() {
		w.board.batch = *b
		w.board.batch.Items = slices.Clone(b.Items)
		w.board.judged = judged
	})
}

// process gives a series its first result, or refines it.
func (w *Watch) process(ctx context.Context, index int, seen sight, watcher Watcher) error {
	item := &w.batch.Items[index]
	series, _ := seen.of(item.Stack)
	ctx, cancel := w.board.begin(ctx, task{stacks: []string{item.Stack}, seen: seen, canWait: item.Instant})
	defer cancel()
	work := attempt{isInstant: !item.Instant && methodOf(item.Settings) == recon.MethodDeepDeWedge, refusal: series.refusal}
	work.confirm = func() error {
		if w.lookout.filesOf(item.Stack).state != series.state {
			cancel()
		}
		return ctx.Err()
	}
	watcher.OnItem = func(index int, item Item) { w.board.change(func() { w.board.batch.Items[index] = item }) }
	err := w.batch.process(ctx, index, work, watcher)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil && !exists(w.batch.plan.folder.planPath()):
		return fmt.Errorf("%s: the output folder is out of reach", w.batch.Folder)
	case err == nil && item.Problem != "":
		return w.failures.add(w.batch.plan.folder.failuresPath(), *item, series)
	}
	return err
}

// fit fits the model on some of the series that have an instant result, unless it has failed on just those.
func (w *Watch) fit(ctx context.Context, items []Item, seen sight, watcher Watcher) (worked bool, err error) {
	work := task{seen: seen, canWait: true}
	var states strings.Builder
	for _, item := range items {
		series, _ := seen.of(item.Stack)
		work.stacks = append(work.stacks, item.Stack)
		states.WriteString(series.state)
	}
	if w.failedFit == states.String() {
		return false, w.fitErr
	}
	ctx, cancel := w.board.begin(ctx, work)
	defer cancel()
	some := Batch{Folder: w.batch.Folder, Items: items, plan: w.batch.plan, model: w.batch.model}
	if watcher.OnFit != nil { // It comes before the series are opened, which takes a while. They are known to open.
		var names []string
		for _, item := range some.fitCandidates() {
			names = append(names, item.Name)
		}
		watcher.OnFit(names[:min(len(names), some.plan.FitCount)])
		watcher.OnFit = nil
	}
	err = some.Fit(ctx, watcher)
	if err != nil && ctx.Err() == nil {
		w.failedFit, w.fitErr = states.String(), err
	}
	return true, cmp.Or(ctx.Err(), err)
}
