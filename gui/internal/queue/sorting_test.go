package queue

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/recon/evidence"
)

func TestAThresholdRejectsOnlyUndecidedSeriesThatHaveTheFigure(t *testing.T) {
	entry := func(stack string, residual float64, decision batch.Decision) Entry {
		made := &recon.Record{Evidence: evidence.Evidence{Alignment: &evidence.Alignment{Residual: residual}}}
		return Entry{Item: batch.Item{Stack: stack}, Review: batch.Review{Decision: decision}, Result: Result{Record: made}}
	}
	entries := Entries{
		entry("good", 0.3, ""), entry("on the limit", 1, ""), entry("bad", 2, ""), entry("kept", 3, batch.Keep),
		entry("rejected", 4, batch.Reject), entry("unmeasured", 0, ""), {Item: batch.Item{Stack: "unfinished"}},
	}
	residual := Figures[slices.IndexFunc(Figures, func(figure *Figure) bool { return figure.Title == "Residual" })]
	for _, c := range []struct {
		Threshold
		going []string
		kept  int
	}{
		{Threshold{residual, 1, true}, []string{"bad"}, 1},
		{Threshold{residual, 1, false}, []string{"good"}, 0},
		{Threshold{residual, math.NaN(), true}, nil, 0},
	} {
		if going, kept := c.Rejects(entries); !slices.Equal(going, c.going) || kept != c.kept {
			t.Errorf("%+v rejects %q, and spares %d", c.Threshold, going, kept)
		}
	}
}

func TestTwoWindowsKeepEachOthersDecisionsAndNotes(t *testing.T) {
	calls := make(chan func(), 1<<10)
	pool := worker.NewPool(func(call func()) { calls <- call }, func(err error) { t.Error(err) })
	folder := t.TempDir()
	a, b := filepath.Join(folder, "a.mrc"), filepath.Join(folder, "b.mrc")
	open := func() *Reviews {
		q := New(pool, func() {})
		q.adoptDecisions(readDecisions(folder, nil))
		return q.Reviews
	}
	first, second := open(), open()
	for _, step := range []func(){
		func() { first.Decide(batch.Reject, a) },
		func() { second.Decide(batch.Keep, a) },
		func() { second.SetNote(b, "ice") },
		func() { first.Decide(batch.Reject, b) },
	} {
		for step(); !pool.Idle(); {
			(<-calls)()
		}
	}
	read, err := batch.ReadReviews(folder, []batch.Item{{Stack: a}, {Stack: b}})
	if read[a] != (batch.Review{Decision: batch.Keep}) || read[b] != (batch.Review{Decision: batch.Reject, Note: "ice"}) {
		t.Errorf("the folder holds %v (%v)", read, err)
	}
}
