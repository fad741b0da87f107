package queue

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/recon/batch"
)

// Reviews holds the decisions and the notes of one folder of results, by the series' stacks, and saves each change there.
type Reviews struct {
	Unsaved error // why the latest change isn't on disk

	folder    string
	stored    map[string]batch.Review     // as the folder held them when the series were listed
	edited    batch.Edits                 // in this window
	unwritten batch.Edits                 // those of the edits that are not on disk yet
	undoing   []map[string]batch.Decision // the decisions that each step replaced, the latest step last
	lane      *worker.Lane
	changed   func()
}

func newReviews(folder string, lane *worker.Lane, changed func()) Reviews {
	return Reviews{folder: folder, edited: batch.NoEdits(), unwritten: batch.NoEdits(), lane: lane, changed: changed}
}

// decisions is what a worker has read of a folder's reviews.
type decisions struct {
	folder string
	stored map[string]batch.Review
}

func readDecisions(folder string, items []batch.Item) (decisions, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return decisions{}, err
	}
	stored, err := batch.ReadReviews(folder, items)
	return decisions{folder, stored}, err
}

func (q *Queue) adoptDecisions(read decisions, err error) {
	r := q.Reviews
	if read.folder != r.folder {
		*r = newReviews(read.folder, r.lane, r.changed)
	}
	r.stored = read.stored
	q.Problem = cmp.Or(q.Problem, err)
}

// DecisionOf returns what was decided about a series.
func (q *Queue) DecisionOf(item batch.Item) batch.Decision { return q.Reviews.of(item.Stack).Decision }

func (r *Reviews) of(stack string) batch.Review { return r.edited.Applied(stack, r.stored[stack]) }

// Decide keeps or rejects some series, or leaves them undecided, as one step. A run skips a rejected series that isn't done.
func (r *Reviews) Decide(decision batch.Decision, stacks ...string) {
	before := map[string]batch.Decision{}
	for _, stack := range stacks {
		before[stack] = r.of(stack).Decision
		r.setDecision(stack, decision)
	}
	r.undoing = append(r.undoing, before)
	r.save()
}

// CanUndo reports whether there is a step to take back.
func (r *Reviews) CanUndo() bool { return len(r.undoing) > 0 }

// Undo takes back the latest step's decisions, if there is a step, and returns its series. Their notes stay.
func (r *Reviews) Undo() (stacks []string) {
	if !r.CanUndo() {
		return nil
	}
	last := len(r.undoing) - 1
	for stack, decision := range r.undoing[last] {
		r.setDecision(stack, decision)
		stacks = append(stacks, stack)
	}
	r.undoing = r.undoing[:last]
	r.save()
	return stacks
}

// SetNote replaces a series' note.
func (r *Reviews) SetNote(stack, note string) {
	if r.of(stack).Note != note {
		r.edited.Notes[stack] = note
		r.unwritten.Notes[stack] = note
		r.save()
	}
}

func (r *Reviews) setDecision(stack string, decision batch.Decision) {
	r.edited.Decisions[stack] = decision
	r.unwritten.Decisions[stack] = decision
}

// save makes up for any earlier write that failed or never started. It repeats no other edit, which another window may have overruled.
func (r *Reviews) save() {
	folder := r.folder
	edits := batch.Edits{Decisions: maps.Clone(r.unwritten.Decisions), Notes: maps.Clone(r.unwritten.Notes)}
	r.lane.Submit(func(ctx context.Context) func() {
		err := batch.SaveReviews(folder, edits)
		return func() {
			if err == nil && ctx.Err() == nil { // Otherwise it failed, or later edits are waiting.
				r.unwritten = batch.NoEdits()
			}
			r.Unsaved = err
			r.changed()
		}
	})
	r.changed()
}
