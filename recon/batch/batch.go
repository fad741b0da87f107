// Package batch reconstructs many tilt series with one model. All that it knows
// is kept in the output folder, so a batch can be stopped and run again, and its
// steps can run on different machines.
package batch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
)

// DefaultFitCount is how many series a model is fitted on, unless a [Request] says.
const DefaultFitCount = 3

// Request says what to reconstruct, and how.
type Request struct {
	Inputs   []string // stacks, and folders to search in depth
	Folder   string   // for the results; made if it is missing
	Options  recon.OpenOptions
	Settings recon.Settings

	ModelPath string // a model to apply; without one, a model is fitted and kept in Folder
	FitCount  int    // default: DefaultFitCount
	Redo      bool   // do again what is done, the fit included, and replace files that exist
}

// Batch is a planned [Request].
type Batch struct {
	Folder   string // absolute
	Items    []Item
	Skipped  []Skipped
	Warnings []string

	plan plan
}

// Skipped is a stack that a batch passes over.
type Skipped struct{ Stack, Reason string }

// Plan finds the series, names their results, and stores the plan in the output folder.
func Plan(request Request) (*Batch, error) {
	b, err := Preview(request)
	if err != nil {
		return nil, err
	}
	if err := b.claimOutputs(request.Redo); err != nil {
		return nil, err
	}
	if request.Redo {
		if err := b.forget(); err != nil {
			return nil, err
		}
	}
	return b, writeState(b.planPath(), b.plan)
}

// Preview is [Plan] without a change to any file. Its batch can be read and estimated, but not run.
func Preview(request Request) (*Batch, error) {
	if err := request.check(); err != nil {
		return nil, err
	}
	folder, err := filepath.Abs(request.Folder)
	if err != nil {
		return nil, err
	}
	b := &Batch{Folder: folder}
	var earlier plan
	if exists(b.planPath()) {
		if err := readState(b.planPath(), &earlier); err != nil {
			return nil, err
		}
	}
	stacks, err := b.find(request.Inputs)
	if err != nil {
		return nil, err
	}
	b.plan = plan{
		Version: stateVersion, Options: request.Options, Settings: request.Settings,
		FitCount: cmp.Or(request.FitCount, DefaultFitCount), Stacks: stacks, Names: nameAll(stacks, earlier.Names),
	}
	if request.ModelPath != "" {
		b.plan.Model = b.relative(request.ModelPath)
	}
	if err := b.Refresh(); err != nil {
		return nil, err
	}
	keepsWork := !request.Redo && (b.Count(Done) > 0 || b.fitsModel() && exists(b.fittedPath()))
	if keepsWork && earlier.Version != 0 && earlier.recipe() != b.plan.recipe() {
		b.Warnings = append(b.Warnings, folder+": the settings differ from the last run's; what it finished is kept, its model included")
	}
	return b, nil
}

// Load reopens the batch that was last planned in a folder.
func Load(folder string) (*Batch, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	b := &Batch{Folder: folder}
	if err := readState(b.planPath(), &b.plan); err != nil {
		return nil, err
	}
	if len(b.plan.Stacks) == 0 || b.plan.FitCount < 1 {
		return nil, fmt.Errorf("%s: the file is damaged, since it plans no work; delete it", b.planPath())
	}
	return b, b.Refresh()
}

// Count is how many items have a status.
func (b *Batch) Count(status Status) (count int) {
	for _, item := range b.Items {
		if item.Status == status {
			count++
		}
	}
	return count
}

func (r Request) check() error {
	options := r.Options
	switch {
	case r.Folder == "":
		return errors.New("the batch has no output folder; give one")
	case r.FitCount < 0:
		return fmt.Errorf("a model can't be fitted on %d series; give 1 or more", r.FitCount)
	case cmp.Or(options.AnglesPath, options.AlignmentPath, options.MdocPath, options.TiltComPath, options.OddPath) != "":
		return errors.New("a batch takes each series' sidecars from beside its stack; name none")
	}
	if err := cmp.Or(options.Check(), r.Settings.Check()); err != nil || r.ModelPath == "" {
		return err
	}
	if method := methodOf(r.Settings); method != recon.MethodDeepDeWedge {
		return fmt.Errorf("%s: the method %s uses no model; leave out one or the other", r.ModelPath, method)
	}
	_, err := recon.LoadModel(r.ModelPath)
	return err
}

func methodOf(settings recon.Settings) recon.Method {
	return cmp.Or(settings.Method, recon.MethodDeepDeWedge)
}

// claimOutputs makes the folder, and refuses to replace an input, or unasked a file that no batch wrote.
func (b *Batch) claimOutputs(replace bool) error {
	var foreign, inputs []string
	if !exists(b.planPath()) {
		foreign = []string{b.TablePath(), b.SheetPath()}
		if b.fitsModel() {
			foreign = append(foreign, b.fittedPath())
		}
	}
	for _, item := range b.Items {
		inputs = append(inputs, item.Stack)
		if !exists(b.outcomePath(item.Output)) {
			foreign = append(foreign, item.Output, recon.RecordPath(item.Output))
		}
	}
	for _, path := range foreign {
		if !exists(path) {
			continue
		}
		if !replace {
			return fmt.Errorf("%s: %w, and no batch made it; move it, or choose another output folder", path, fs.ErrExist)
		}
		if err := safefile.Check(path, inputs...); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(b.statePath(""), 0o777); err != nil {
		return fmt.Errorf("%s: cannot make the output folder: %w; choose a place that lets you write", b.Folder, err)
	}
	return safefile.Check(b.planPath())
}

// forget makes all the work due again. Each tomogram stays until its successor is whole.
func (b *Batch) forget() error {
	for i := range b.Items {
		b.Items[i].Outcome = Outcome{Status: Waiting}
		if err := b.store(b.Items[i], 0); err != nil {
			return err
		}
	}
	if !b.fitsModel() {
		return nil
	}
	return errors.Join(remove(b.fittedPath()), remove(b.checkpointPath()))
}
