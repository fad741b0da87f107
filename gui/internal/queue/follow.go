package queue

import (
	"cmp"
	"context"
	"log"
	"os"
	"slices"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/viewer"
)

// IsAtWork reports whether a series is being reconstructed or refined.
func IsAtWork(item batch.Item) bool { return item.Status == batch.Running || item.Refining }

// follow watches the request's folders until the context ends. It runs on a worker, and returns the series as it last listed them,
// which are nil only if the watch was refused.
func (q *Queue) follow(ctx context.Context, request batch.Request, watcher batch.Watcher, post func(func())) ([]batch.Item, error) {
	q.claiming.Lock()
	watch, err := batch.NewWatch(request, q.settle)
	q.claiming.Unlock()
	if err != nil {
		return nil, err
	}
	items := []batch.Item{}
	var atWork string // the stack
	watcher.OnList = func(b *batch.Batch) {
		items = append(items[:0], b.Items...)
		decided, err := readDecisions(b.Folder, b.Items)
		_, unreachable := os.Stat(b.Folder) // Its decisions would then seem to be gone.
		before := atWork
		atWork = ""
		if index := slices.IndexFunc(items, IsAtWork); index >= 0 {
			atWork = items[index].Stack
		}
		hasBegun := cmp.Or(atWork, before) != before
		post(func() {
			if hasBegun {
				q.Fitting = nil
				q.Progress = recon.Progress{}
			}
			q.Items, q.Warnings, q.Skipped = slices.Clone(b.Items), b.Warnings, b.Skipped
			q.Differs, q.Problem = nil, nil
			if unreachable == nil {
				q.adoptDecisions(decided, err)
			}
			q.readResults()
		})
	}
	watcher.OnIdle = func(b *batch.Batch) {
		post(func() {
			q.Fitting = nil
			q.Progress = recon.Progress{}
		})
		if err := viewer.WriteContactSheet(b.WithEarlier()); err != nil {
			log.Println("the contact sheet is out of date:", err) // The watch itself warns of a folder that can't be written to.
		}
	}
	err = watch.Run(ctx, watcher)
	return items, err
}
