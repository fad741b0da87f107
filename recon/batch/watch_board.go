package batch

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// board holds what the two goroutines of a watch share, and keeps the table and the user up to date with it.
type board struct {
	mutex   sync.Mutex
	sight   sight
	batch   Batch             // a copy of the one at work
	judged  map[string]string // by stack, the state of the files that each item's status is about
	task    task
	problem error // of the last piece of work

	onList func(*Batch)
	listed *Batch     // what onList last got
	table  [][]string // as it was last written
}

// task is the piece of work that is under way, or was last.
type task struct {
	stacks  []string // the series that it reads
	seen    sight    // from when it was chosen
	canWait bool     // it gives way to a series with no result
	cancel  func()
}

// begin returns the context for a task, which ends if its files change or it must give way.
func (b *board) begin(ctx context.Context, t task) (context.Context, func()) {
	ctx, t.cancel = context.WithCancel(ctx)
	b.change(func() { b.task = t })
	return ctx, t.cancel
}

// see takes a new sight, and ends the task if that calls for it.
func (b *board) see(now sight) {
	b.change(func() {
		b.sight = now
		t := b.task
		for _, item := range b.items() {
			was, _ := t.seen.of(item.Stack)
			is, _ := now.of(item.Stack)
			isSpoilt := slices.Contains(t.stacks, item.Stack) && is.state != was.state
			hasCome := !hasOutcome(item) && is.isComplete && (!was.isComplete || is.state != was.state)
			if isSpoilt || hasCome && t.canWait {
				t.cancel()
			}
		}
	})
}

func hasOutcome(item Item) bool { return item.Status == Done || item.Status == Failed }

func (b *board) latest() sight {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.sight
}

func (b *board) plan() *plan {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.batch.plan
}

// view returns the batch as users last saw it.
func (b *board) view() *Batch {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.listed
}

// isNew reports whether a series has come or changed since the items were judged. Only the goroutine that sets judged may call it
// without the lock.
func (b *board) isNew(series arrival) bool { return b.judged[series.stack] != series.state }

// change makes a change, and passes on its effects.
func (b *board) change(change func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	change()
	view := b.batch
	view.Items = b.items()
	view.Earlier = slices.DeleteFunc(slices.Clone(view.Earlier), func(item Item) bool {
		_, isThere := b.sight.of(item.Stack)
		return isThere
	})
	view.Skipped = b.sight.skipped
	view.Warnings = slices.Clone(b.sight.warnings)
	// A table with no plan beside it would count as another program's.
	var tableErr error
	if len(view.plan.Series) > 0 && b.sight.err == nil {
		tableErr = b.writeTable(&view)
	}
	for _, err := range []error{b.sight.err, b.problem, tableErr} {
		if err != nil {
			view.Warnings = append(view.Warnings, fmt.Sprintf("%v; the watch goes on", err))
		}
	}
	before := b.listed
	b.listed = &view
	if b.onList != nil && (before == nil || !reflect.DeepEqual(before.Items, view.Items) ||
		!slices.Equal(before.Skipped, view.Skipped) || !slices.Equal(before.Warnings, view.Warnings)) {
		b.onList(&view)
	}
}

// writeTable rewrites the table if it has changed.
func (b *board) writeTable(view *Batch) error {
	rows := view.table()
	if reflect.DeepEqual(rows, b.table) {
		return nil
	}
	if err := view.WriteTable(); err != nil {
		return fmt.Errorf("%s can't be written", view.TablePath()) // The cause may name a new temporary file each time.
	}
	b.table = rows
	return nil
}

// items returns the batch's items as the latest sight shows them, and then the series that aren't in the plan yet.
func (b *board) items() []Item {
	p := b.batch.plan
	items := slices.Clone(b.batch.Items)
	names := map[string]string{}
	for _, item := range b.batch.allItems() {
		names[p.folder.relative(item.Stack)] = item.Name
	}
	var stacks []string
	for _, series := range b.sight.series {
		stacks = append(stacks, p.folder.relative(series.stack))
	}
	names = p.folder.nameAll(stacks, names)
	for i, series := range b.sight.series {
		index := slices.IndexFunc(items, func(item Item) bool { return item.Stack == series.stack })
		if index < 0 {
			index = len(items)
			items = append(items, p.newItem(entry{Stack: safefile.Path(stacks[i]), Name: safefile.Path(names[stacks[i]])}))
		}
		switch item := &items[index]; {
		case !series.isComplete && (b.isNew(series) || !hasOutcome(*item)):
			item.Outcome = Outcome{Status: Arriving, Problem: series.why}
		case b.isNew(series):
			item.Outcome = Outcome{Status: Waiting}
		}
	}
	return items
}
