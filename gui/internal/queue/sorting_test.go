package queue

import (
	"math"
	"slices"
	"testing"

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
