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

	folder  string
	stored  map[string]batch.Review     // as the folder held them when the series were listed
	edited  map[string]batch.Review     // in this window
	undoing []map[string]batch.Decision // the decisions that each step replaced, the latest step last
	lane    *worker.Lane
	changed func()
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
		*r = Reviews{folder: read.folder, lane: r.lane, changed: r.changed}
	}
	r.stored = read.stored
	q.Problem = cmp.Or(q.Problem, err)
}

// DecisionOf returns what was decided about a series.
func (q *Queue) DecisionOf(item batch.Item) batch.Decision { return q.Reviews.of(item.Stack).Decision }

func (r *Reviews) of(stack string) batch.Review {
	if review, isEdited := r.edited[stack]; isEdited {
		return review
	}
	return r.stored[stack]
}

// Decide keeps or rejects some series, or leaves them undecided, as one step. A run skips a rejected series that isn't done.
func (r *Reviews) Decide(decision batch.Decision, stacks ...string) {
	before := map[string]batch.Decision{}
	for _, stack := range stacks {
		before[stack] = r.of(stack).Decision
		r.edit(stack, batch.Review{Decision: decision, Note: r.of(stack).Note})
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
		r.edit(stack, batch.Review{Decision: decision, Note: r.of(stack).Note})
		stacks = append(stacks, stack)
	}
	r.undoing = r.undoing[:last]
	r.save()
	return stacks
}

// SetNote replaces a series' note.
func (r *Reviews) SetNote(stack, note string) {
	if review := r.of(stack); review.Note != note {
		r.edit(stack, batch.Review{Decision: review.Decision, Note: note})
		r.save()
	}
}

func (r *Reviews) edit(stack string, review batch.Review) {
	if r.edited == nil {
		r.edited = map[string]batch.Review{}
	}
	r.edited[stack] = review
}

// save writes all that was edited, so that it makes up for any earlier write that failed or never started.
func (r *Reviews) save() {
	folder := r.folder
	edited := maps.Clone(r.edited)
	r.lane.Submit(func(context.Context) func() {
		err := batch.SaveReviews(folder, edited)
		return func() {
			r.Unsaved = err
			r.changed()
		}
	})
	r.changed()
}
