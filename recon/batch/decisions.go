package batch

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

const (
	decisionsVersion  = 2
	maxDecisionsBytes = 1 << 26
)

// Decision says whether the user keeps or rejects a series. The zero value means undecided.
type Decision string

// The decisions.
const (
	Keep   Decision = "keep"
	Reject Decision = "reject"
)

// Review is what the user has said about a series.
type Review struct {
	Decision Decision
	Note     string
}

// Edits holds new decisions and new notes, by their series' stacks. They are kept apart, so that a decision made in one window leaves
// the note that was written in another.
type Edits struct {
	Decisions map[string]Decision
	Notes     map[string]string
}

// NoEdits returns edits that are ready to be added to.
func NoEdits() Edits { return Edits{map[string]Decision{}, map[string]string{}} }

// Applied returns a stack's review after the edits.
func (e Edits) Applied(stack string, review Review) Review {
	if decision, isEdited := e.Decisions[stack]; isEdited {
		review.Decision = decision
	}
	if note, isEdited := e.Notes[stack]; isEdited {
		review.Note = note
	}
	return review
}

// reviews holds a folder's reviews by the path that leads from the folder to the stack, since a series' name can change with its batch.
type reviews map[safefile.Path]Review

// storedReviews is the contents of decisions.json.
type storedReviews struct {
	Version int                `json:"version"`
	Keep    []safefile.Path    `json:"keep"`
	Reject  []safefile.Path    `json:"reject"`
	Notes   map[pathKey]string `json:"notes,omitempty"` // Version 1 has none.
}

// pathKey is a path as the key of a JSON object. A key that is a string would be written without the path's escapes.
type pathKey struct{ safefile.Path }

func (f outputFolder) decisionsPath() string { return filepath.Join(string(f), "decisions.json") }

func (f outputFolder) readReviews() (reviews, error) {
	all := reviews{}
	text, err := safefile.Read(f.decisionsPath(), maxDecisionsBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return all, nil
	} else if err != nil {
		return nil, err
	}
	var stored storedReviews
	switch err := json.Unmarshal(text, &stored); {
	case stored.Version > decisionsVersion:
		return nil, fmt.Errorf("%s: a newer Unwedge wrote this, in version %d of the format; upgrade", f.decisionsPath(), stored.Version)
	case err != nil || stored.Version < 1:
		return nil, fmt.Errorf("%s: it is damaged, so the rejected series are unknown; mend it or delete it", f.decisionsPath())
	}
	for stack, note := range stored.Notes {
		all[stack.Path] = Review{Note: note}
	}
	for _, stack := range stored.Keep {
		all[stack] = Review{Keep, all[stack].Note}
	}
	for _, stack := range stored.Reject {
		all[stack] = Review{Reject, all[stack].Note}
	}
	return all, nil
}

func (f outputFolder) storeReviews(all reviews) error {
	stored := storedReviews{
		Version: decisionsVersion, Keep: []safefile.Path{}, Reject: []safefile.Path{}, Notes: map[pathKey]string{},
	}
	for _, stack := range slices.Sorted(maps.Keys(all)) {
		review := all[stack]
		switch review.Decision {
		case Keep:
			stored.Keep = append(stored.Keep, stack)
		case Reject:
			stored.Reject = append(stored.Reject, stack)
		}
		if review.Note != "" {
			stored.Notes[pathKey{stack}] = review.Note
		}
	}
	return safefile.WriteJSON(f.decisionsPath(), stored)
}

// ReadReviews returns the reviews that a batch's folder holds for some series, by their stacks.
func ReadReviews(folder string, items []Item) (map[string]Review, error) {
	all, err := outputFolder(folder).readReviews()
	if len(all) == 0 { // This spares following each stack's links.
		return nil, err
	}
	byStack := map[string]Review{}
	for _, item := range items {
		byStack[item.Stack] = all[safefile.Path(outputFolder(folder).shareable(item.Stack))]
	}
	return byStack, nil
}

// SaveReviews makes some edits in a batch's folder, and in its table. It may be called while a batch is at work there.
func SaveReviews(folder string, edits Edits) error {
	f := outputFolder(folder)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	defer safefile.AwaitLock(f.tablePath())()
	all, err := f.readReviews()
	if err != nil {
		return err
	}
	for _, stack := range slices.AppendSeq(slices.Collect(maps.Keys(edits.Decisions)), maps.Keys(edits.Notes)) {
		path := safefile.Path(f.shareable(stack))
		all[path] = edits.Applied(stack, all[path])
	}
	// A table with no plan beside it is another program's.
	if err := f.storeReviews(all); err != nil || !exists(f.planPath()) {
		return err
	}
	rows, err := f.readTable()
	if err != nil || rows == nil {
		return err
	}
	return safefile.WriteCSV(f.tablePath(), all.fill(rows))
}

// fill writes the decisions and the notes into a table's rows, and returns them. It adds those columns to a table that lacks them.
func (all reviews) fill(rows [][]string) [][]string {
	byCell := map[string]Review{}
	for stack, review := range all {
		byCell[asPath(string(stack))] = review
	}
	column := func(title string) int {
		if !slices.Contains(rows[0], title) {
			for i := range rows {
				rows[i] = append(rows[i], "")
			}
			rows[0][len(rows[0])-1] = title
		}
		return slices.Index(rows[0], title)
	}
	stack, decision, note := column("stack"), column("decision"), column("note")
	for _, row := range rows[1:] {
		review := byCell[row[stack]]
		row[decision] = string(review.Decision)
		row[note] = safefile.AsText(review.Note)
	}
	return rows
}

// KeptResults returns the tomograms in a batch's folder that are done and not rejected, and the series that it leaves out.
func KeptResults(folder string) (results []string, left []Skipped, err error) {
	b, err := Load(folder)
	if err != nil {
		return nil, nil, err
	}
	reviews, err := ReadReviews(b.Folder, b.allItems())
	if err != nil {
		return nil, nil, err
	}
	for _, item := range b.allItems() {
		switch {
		case reviews[item.Stack].Decision == Reject:
			left = append(left, Skipped{item.Stack, "it was rejected"})
		case item.Status != Done:
			left = append(left, Skipped{item.Stack, "its status is " + string(item.Status)})
		default:
			results = append(results, item.Output)
		}
	}
	return results, left, nil
}
