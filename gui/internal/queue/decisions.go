package queue

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/batch"
)

// Decision says whether the user keeps or rejects a series. The zero value means undecided.
type Decision string

// The decisions.
const (
	Keep   Decision = "keep"
	Reject Decision = "reject"
)

// decisions holds the decisions of one folder of results. They are keyed by the stack's path, since a
// series' name can change with its batch.
type decisions struct {
	folder string                   // the folder of results; empty if its decisions couldn't be read
	paths  map[string]safefile.Path // the path of each listed stack, relative to the folder
	made   map[safefile.Path]Decision
}

// readDecisions reads the decisions in a folder of results. It runs on a worker.
func readDecisions(folder string, items []batch.Item) (decisions, error) {
	stored, err := readStored[batch.Decisions](filepath.Join(folder, batch.DecisionsFile), storeVersion)
	if err != nil {
		return decisions{}, err
	}
	d := decisions{folder, map[string]safefile.Path{}, map[safefile.Path]Decision{}}
	for _, item := range items {
		d.paths[item.Stack] = safefile.Path(safefile.Shareable(folder, item.Stack))
	}
	for decision, paths := range map[Decision][]safefile.Path{Keep: stored.Keep, Reject: stored.Reject} {
		for _, path := range paths {
			d.made[path] = decision
		}
	}
	return d, nil
}

func (q *Queue) adoptDecisions(read decisions, err error) {
	if read.folder == q.decisions.folder { // The file may lack the latest decisions.
		read.made = q.decisions.made
	}
	q.decisions = read
	q.Problem = cmp.Or(q.Problem, err)
}

// DecisionOf returns what was decided about a series.
func (q *Queue) DecisionOf(item batch.Item) Decision {
	return q.decisions.made[q.decisions.paths[item.Stack]]
}

// Decide keeps or rejects a series. Repeating a decision takes it back. A run skips a rejected series that isn't done.
func (q *Queue) Decide(item batch.Item, decision Decision) {
	stack, listed := q.decisions.paths[item.Stack]
	if !listed {
		return
	}
	made := q.decisions.made
	if made[stack] == decision {
		delete(made, stack)
	} else {
		made[stack] = decision
	}
	stored := batch.Decisions{Version: storeVersion, Keep: []safefile.Path{}, Reject: []safefile.Path{}}
	for _, stack := range slices.Sorted(maps.Keys(made)) {
		list := map[Decision]*[]safefile.Path{Keep: &stored.Keep, Reject: &stored.Reject}[made[stack]]
		*list = append(*list, stack)
	}
	path := filepath.Join(q.decisions.folder, batch.DecisionsFile)
	q.write(path, func() error { return safefile.WriteJSON(path, stored) })
	q.changed()
}
