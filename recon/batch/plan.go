package batch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/record"
)

const stateVersion = 2

// plan is a batch as its folder stores it. Paths are relative to that folder, so
// that the data and the results can move together.
type plan struct {
	folder   outputFolder
	Version  int               `json:"version"`
	Options  recon.OpenOptions `json:"options"`
	Settings recon.Settings    `json:"settings"`
	Model    safefile.Path     `json:"model,omitempty"` // empty if the batch fits its own
	FitCount int               `json:"fitCount"`
	Series   []entry           `json:"series"`
	Skipped  []storedSkip      `json:"skipped,omitempty"`

	// Round counts the requests to do work again. A model or a tomogram is due if it was made in
	// an earlier round than the one that the plan asks of it.
	Round int `json:"round,omitempty"`
	Refit int `json:"refit,omitempty"` // the round that is asked of the model

	planVersion1

	cellsRead map[*made][]string // the table's cells from each tomogram's record
}

// entry is a series in the plan.
type entry struct {
	Stack   safefile.Path `json:"stack"`
	Name    safefile.Path `json:"name"`
	Own     Own           `json:"own,omitzero"`
	Round   int           `json:"round,omitempty"`   // the round that is asked of its tomogram
	Earlier bool          `json:"earlier,omitempty"` // only an earlier batch had it
}

type storedSkip struct {
	Stack  safefile.Path `json:"stack"`
	Reason string        `json:"reason"`
}

func (p *plan) read() error {
	if err := readState(p.folder.planPath(), p); err != nil {
		return err
	}
	p.migrate()
	if len(p.Series) == 0 || p.FitCount < 1 {
		return fmt.Errorf("%s: the file is damaged, since it plans no work; delete it", p.folder.planPath())
	}
	for _, e := range p.Series {
		if name := string(e.Name); !filepath.IsLocal(name) || name != filepath.Base(name) {
			return fmt.Errorf("%s: the file is damaged, since %q is no name for a result; delete it", p.folder.planPath(), name)
		}
	}
	return nil
}

func (p *plan) request() Request { return Request{Options: p.Options, Settings: p.Settings} }

func (p *plan) outputPath(e entry) string {
	return filepath.Join(string(p.folder), fmt.Sprintf("%s_%s.mrc", e.Name, methodOf(p.Settings)))
}

// fitsModel reports whether the batch fits a model of its own.
func (p *plan) fitsModel() bool {
	return methodOf(p.Settings) == recon.MethodDeepDeWedge && p.Model == ""
}

// modelPath returns the file of the model to apply, or "" for a method that uses none.
func (p *plan) modelPath() string {
	switch {
	case p.Model != "":
		return p.folder.absolute(string(p.Model))
	case p.fitsModel():
		return p.folder.fittedPath()
	}
	return ""
}

// loadModel returns nil for a method that uses no model.
func (p *plan) loadModel() (*recon.Model, error) {
	if p.modelPath() == "" {
		return nil, nil
	}
	return recon.LoadModel(p.modelPath())
}

// shareableOutcome returns the outcome of a stack, with the paths in its messages made relative to the folder.
func (p *plan) shareableOutcome(stack string, outcome Outcome) Outcome {
	if outcome.Problem == "" && len(outcome.Warnings) == 0 {
		return outcome
	}
	paths := []string{stack, p.folder.fittedPath(), p.folder.absolute(string(p.Model))}
	if home, err := os.UserHomeDir(); err == nil {
		paths = append(paths, filepath.Join(home, "file"))
	}
	shareable := record.RenamePaths(paths, p.folder.shareable)
	outcome.Problem = shareable(outcome.Problem)
	outcome.Warnings = slices.Clone(outcome.Warnings)
	for i, warning := range outcome.Warnings {
		outcome.Warnings[i] = shareable(warning)
	}
	return outcome
}

// storePlan saves all state that has changed. The plan comes last, since state of version 1 is understood only beside its own plan.
func (b *Batch) storePlan() error {
	if len(b.plan.Series) == 0 { // A watch has had no series yet.
		return nil
	}
	if fit := b.model.fit; fit.Version == 0 && (fit.Done != nil || fit.Begun != nil) {
		if err := b.model.storeFit(); err != nil {
			return err
		}
	}
	for _, item := range b.itemPointers() {
		if !item.unsaved {
			continue
		}
		if err := b.plan.folder.storeOutcome(item); err != nil {
			return err
		}
	}
	return safefile.WriteJSON(b.plan.folder.planPath(), b.plan)
}
