// Package queue runs a batch of tilt series for a window. It imports no toolkit,
// and as with a session, a [Queue] belongs to the interface's goroutine.
package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/viewer"
)

const resultsFolder = "unwedge_results"

// Queue is a batch, before, during and after its run. Its fields are for reading.
type Queue struct {
	Request  batch.Request
	Items    []batch.Item
	Problem  error // why the request can't be listed or run
	Warnings []string
	Skipped  []batch.Skipped
	// Differs says how the settings differ from those of the results in the folder. While it is set, only [Queue.StartAnew] can run.
	Differs error
	results map[string]*Result // for each finished series, by the path of its output
	Reviews *Reviews
	Order   Order
	entries Entries // nil after each change

	Running  bool
	Fitting  []string // the series that the model is being fitted on
	Progress recon.Progress

	pool                      *worker.Pool
	listing, running, reading *worker.Lane
	// claiming is held while a worker locks the results' folder, so that a listing never makes a run fail to lock it.
	claiming sync.Mutex
	store    store
	changed  func()
	settle   time.Duration // of a watch; tests shorten it
}

// New returns an empty queue, which calls changed after each change.
func New(pool *worker.Pool, changed func()) *Queue {
	q := &Queue{
		pool: pool, listing: pool.NewLane(), running: pool.NewLane(), reading: pool.NewLane(), store: store{lane: pool.NewLane()},
		Order: Order{Title: NameTitle},
	}
	q.changed = func() {
		q.entries = nil
		changed()
	}
	q.Reviews = new(newReviews("", pool.NewLane(), q.changed))
	return q
}

// Add takes more stacks or folders. The first also suggests where the results go.
func (q *Queue) Add(paths ...string) {
	q.Configure(func(request *batch.Request) {
		for _, path := range paths {
			if !slices.Contains(request.Inputs, path) {
				request.Inputs = append(request.Inputs, path)
			}
		}
		if request.Folder == "" {
			request.Folder = filepath.Join(paths[0], resultsFolder)
			if info, err := os.Stat(paths[0]); len(paths) > 1 || err != nil || !info.IsDir() {
				request.Folder = filepath.Join(filepath.Dir(paths[0]), resultsFolder)
			}
		}
	})
}

// Clear forgets the series, and leaves their results on disk.
func (q *Queue) Clear() {
	q.Configure(func(request *batch.Request) {
		request.Inputs, request.Folder, request.Own, request.Again = nil, "", nil, nil
	})
}

// SetOwn replaces the settings of one series, and reports whether it did. It refuses if the queue lacks the series or is running.
func (q *Queue) SetOwn(stack string, own batch.Own) (accepted bool) {
	if q.Running || !slices.ContainsFunc(q.Items, func(item batch.Item) bool { return item.Stack == stack }) {
		return false
	}
	q.Configure(func(request *batch.Request) {
		all := map[string]batch.Own{} // This is a copy, since a worker may be reading the old map.
		maps.Copy(all, request.Own)
		all[stack] = own
		request.Own = all
	})
	return true
}

// ToggleAgain marks a finished series to be done again in the next run, or removes that mark.
func (q *Queue) ToggleAgain(stack string) {
	q.Configure(func(request *batch.Request) {
		others := slices.DeleteFunc(slices.Clone(request.Again), func(other string) bool { return other == stack })
		if len(others) == len(request.Again) {
			others = append(others, stack)
		}
		request.Again = others
	})
}

// Refresh lists the series again, since their files may have changed.
func (q *Queue) Refresh() { q.Configure(func(*batch.Request) {}) }

// Configure changes the request and lists its series again, unless it is running.
func (q *Queue) Configure(change func(*batch.Request)) {
	if q.Running {
		return
	}
	q.Request.Inputs = slices.Clone(q.Request.Inputs)
	change(&q.Request)
	q.keep()
	defer q.changed()
	if len(q.Request.Inputs) == 0 {
		q.listing.Cancel()
		q.Items, q.Problem, q.Warnings, q.Skipped, q.Differs = nil, nil, nil, nil, nil
		return
	}
	request := q.request()
	q.listing.Submit(func(ctx context.Context) func() {
		listed, err := batch.Preview(request)
		var differs error
		if errors.Is(err, batch.ErrOtherSettings) {
			differs = err
			request.Redo = true
			listed, err = batch.Preview(request)
		}
		if err == nil && differs == nil {
			q.updateTable(ctx, listed)
		}
		decided, decidedErr := readDecisions(request.Folder, cmp.Or(listed, new(batch.Batch)).Items)
		return func() {
			if ctx.Err() == nil {
				q.Items = nil
				q.Warnings = nil
				q.Skipped = nil
				q.Problem = err
				q.Differs = differs
				if err == nil {
					q.Items, q.Warnings, q.Skipped = listed.Items, listed.Warnings, listed.Skipped
				}
				q.adoptDecisions(decided, decidedErr)
				q.readResults()
			}
			q.changed()
		}
	})
}

// updateTable brings results.csv up to date with a listing. It runs on a worker.
func (q *Queue) updateTable(ctx context.Context, listed *batch.Batch) {
	q.claiming.Lock()
	defer q.claiming.Unlock()
	if ctx.Err() != nil {
		return
	}
	if err := listed.UpdateTable(); err != nil {
		listed.Warnings = append(listed.Warnings, fmt.Sprintf("the table of results is out of date: %v", err))
	}
}

// request returns the request to run, without the model if the method uses none.
func (q *Queue) request() batch.Request {
	request := q.Request
	if method := request.Settings.Method; method != "" && method != recon.MethodDeepDeWedge {
		request.ModelPath = ""
	}
	return request
}

// Count returns how many series have a status.
func (q *Queue) Count(status batch.Status) int { return (&batch.Batch{Items: q.Items}).Count(status) }

// CanStart reports whether there is work to do.
func (q *Queue) CanStart() bool {
	isDue := func(item batch.Item) bool { return item.Due() && !q.skips(item) }
	return !q.Running && (q.Request.Follow && len(q.Request.Inputs) > 0 || slices.ContainsFunc(q.Items, isDue))
}

// skips reports whether a series was rejected before it was done, or refined.
func (q *Queue) skips(item batch.Item) bool {
	return item.Due() && q.DecisionOf(item) == batch.Reject
}

// update replaces or adds series with their latest state from a run.
func (q *Queue) update(items ...batch.Item) {
	at := map[string]int{}
	for i, item := range q.Items {
		at[item.Stack] = i
	}
	for _, item := range items {
		if i, listed := at[item.Stack]; listed {
			q.Items[i] = item
		} else {
			q.Items = append(q.Items, item)
		}
	}
	q.readResults()
}

// Start processes the series that aren't done. If the request says so, it then follows their folders until it is stopped.
func (q *Queue) Start() { q.start(false) }

// StartAnew does everything again, the fit included, and replaces what the folder holds.
func (q *Queue) StartAnew() { q.start(true) }

func (q *Queue) start(redo bool) {
	if !q.CanStart() {
		return
	}
	q.Running = true
	q.Problem = nil
	q.Progress = recon.Progress{}
	request := q.request()
	request.Redo = redo
	if !request.Follow && slices.ContainsFunc(q.Items, q.skips) { // A watch reads the decisions itself.
		request.Inputs = nil
		for _, item := range slices.DeleteFunc(slices.Clone(q.Items), q.skips) {
			request.Inputs = append(request.Inputs, item.Stack)
		}
	}
	q.listing.Cancel()
	q.running.Submit(func(ctx context.Context) func() {
		items, err := q.run(ctx, request)
		return func() {
			q.Running = false
			q.Fitting = nil
			if items != nil { // The batch was planned, so the folder now records the new settings.
				q.Request.Again = nil
				q.Differs = nil
				q.update(items...)
				q.keep()
			}
			if errors.Is(err, batch.ErrOtherSettings) {
				q.Refresh()
			} else if ctx.Err() == nil {
				q.Problem = err
			}
			// A run doesn't update the table's rows for skipped series, and after a watch no series counts as arriving.
			if err == nil && slices.ContainsFunc(q.Items, q.skips) || request.Follow && items != nil {
				q.Refresh()
			}
			q.changed()
		}
	})
	q.changed()
}

// Stop ends the run. Start carries on from there, in this window or a later one.
func (q *Queue) Stop() { q.running.Cancel() }

// run plans and runs a batch, and returns the final state of its series. It runs on a worker.
func (q *Queue) run(ctx context.Context, request batch.Request) (items []batch.Item, err error) {
	// The pool would catch a panic too, but could not end the run.
	defer worker.Recover(&err, "the queue")
	post := func(change func()) {
		q.pool.Post(ctx, func() {
			change()
			q.changed()
		})
	}
	var reported time.Time
	watcher := batch.Watcher{
		OnFit: func(names []string) {
			post(func() {
				q.Fitting = names
				q.Progress = recon.Progress{}
			})
		},
		OnItem: func(_ int, item batch.Item) {
			post(func() {
				q.Fitting = nil
				q.Progress = recon.Progress{}
				q.update(item)
			})
		},
		OnProgress: func(progress recon.Progress) {
			if time.Since(reported) >= worker.ProgressInterval {
				reported = time.Now()
				post(func() { q.Progress = progress })
			}
		},
	}
	if request.Follow {
		return q.follow(ctx, request, watcher, post)
	}
	q.claiming.Lock()
	planned, err := batch.Plan(request)
	q.claiming.Unlock()
	if err != nil {
		return nil, err
	}
	defer planned.Close()
	listed, warnings, skipped := slices.Clone(planned.Items), slices.Clone(planned.Warnings), slices.Clone(planned.Skipped)
	post(func() {
		q.Warnings = warnings
		q.Skipped = skipped
		q.Differs = nil
		q.Items = slices.DeleteFunc(q.Items, func(item batch.Item) bool { return !q.skips(item) })
		q.update(listed...)
	})
	err = planned.Run(ctx, watcher)
	if err == nil {
		err = viewer.WriteContactSheet(planned.WithEarlier())
	}
	return planned.Items, err
}
