package batch

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// DecisionsFile is the name of the file in a batch's folder that holds its [Decisions].
const DecisionsFile = "decisions.json"

// Decisions lists the stacks that the user kept or rejected, each as it is reached from the batch's folder.
type Decisions struct {
	Version int             `json:"version"`
	Keep    []safefile.Path `json:"keep"`
	Reject  []safefile.Path `json:"reject"`
}

func readDecisions(folder string) (decisions Decisions, err error) {
	const largestDecisions = 1 << 24
	path := filepath.Join(folder, DecisionsFile)
	text, err := safefile.Read(path, largestDecisions)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return decisions, err
	case json.Unmarshal(text, &decisions) != nil:
		return decisions, fmt.Errorf("%s: it is damaged, so the rejected series are unknown; mend it or delete it", path)
	}
	return decisions, nil
}

func (d Decisions) rejects(folder string, item Item) bool {
	return slices.Contains(d.Reject, safefile.Path(safefile.Shareable(folder, item.Stack)))
}

// KeptResults returns the tomograms in a batch's folder that are done and not rejected, and the series that it leaves out.
func KeptResults(folder string) (results []string, left []Skipped, err error) {
	b, err := Load(folder)
	if err != nil {
		return nil, nil, err
	}
	decisions, err := readDecisions(folder)
	if err != nil {
		return nil, nil, err
	}
	for _, item := range slices.Concat(b.Earlier, b.Items) {
		switch {
		case decisions.rejects(b.Folder, item):
			left = append(left, Skipped{item.Stack, "it was rejected"})
		case item.Status != Done:
			left = append(left, Skipped{item.Stack, "its status is " + string(item.Status)})
		default:
			results = append(results, item.Output)
		}
	}
	return results, left, nil
}
