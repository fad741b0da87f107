package setting

import (
	"cmp"
	"fmt"
	"strings"
)

// Reach is how much of a result a change outdates. Each includes those before it.
type Reach int

// These are the reaches, from the least.
const (
	ReachNothing  Reach = iota // the result is current
	ReachHeader                // the voxels are current, but their size or origin isn't
	ReachVolume                // the trained network is current, but must be applied again
	ReachTraining              // everything must be made again
)

// Change is one difference between the provenance of a result and the one that it would have now.
type Change struct {
	What  string // for the user, as in "TS_01.xf has changed"
	Reach Reach
}

// Changes is empty for a result that is current.
type Changes []Change

// Changes lists the rows that hold other values now. Giving a default explicitly is no change.
func (t Table) Changes(now Table) (changes Changes) {
	for i, row := range now {
		old, present := t[i].state(), row.state()
		if old != present && row.Outdates != ReachNothing {
			changes = append(changes, Change{fmt.Sprintf("%s was %s and is now %s", row.Flag(), old, present), row.Outdates})
		}
	}
	return changes
}

// state returns a setting's value for a sentence.
func (s Setting) state() string {
	switch value := cmp.Or(s.String(), s.Default); {
	case s.Kind == "" && value == "":
		return "off"
	case s.Kind == "":
		return "on"
	case value != "":
		return value
	case s.Unset == "none":
		return s.Unset
	}
	return "automatic"
}

// And adds a change that outdates everything, if it has happened.
func (c Changes) And(happened bool, what string) Changes {
	if !happened {
		return c
	}
	return append(c, Change{what, ReachTraining})
}

// Reach returns the greatest reach among the changes.
func (c Changes) Reach() (reach Reach) {
	for _, change := range c {
		reach = max(reach, change.Reach)
	}
	return reach
}

// String lists the first few changes for the user.
func (c Changes) String() string {
	const most = 4
	var texts []string
	for _, change := range c[:min(len(c), most)] {
		texts = append(texts, change.What)
	}
	if len(c) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(c)-most))
	}
	return strings.Join(texts, ", ")
}
