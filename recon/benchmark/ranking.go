package benchmark

import (
	"fmt"

	"github.com/unwedge/unwedge/recon/evidence"
)

// ranking counts the pairs of methods that each held-out score puts in the same order as the truth does.
type ranking struct{ pairs, byDetail, byVariance int }

// add takes the methods' results on one case, and returns their held-out scores of detail as cells of a row.
func (r *ranking) add(truths [3]float64, held [3]*evidence.HeldOut) (cells string) {
	for i, one := range held {
		cells += fmt.Sprintf(" | %.3f", one.Detail.Result.All)
		for j, other := range held[:i] {
			r.pairs++
			if (one.Detail.Result.All > other.Detail.Result.All) == (truths[i] > truths[j]) {
				r.byDetail++
			}
			if (one.Result > other.Result) == (truths[i] > truths[j]) {
				r.byVariance++
			}
		}
	}
	return cells
}

func (r *ranking) String() string {
	return fmt.Sprintf("Of %d pairs of results, held-out detail orders %d as the truth does, and held-out variance %d.", r.pairs, r.byDetail, r.byVariance)
}
