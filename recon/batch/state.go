package batch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
)

const stateVersion = 1

// Status is how far a series has come.
type Status string

// The statuses.
const (
	Waiting     Status = "waiting"
	Running     Status = "running"
	Interrupted Status = "interrupted" // begun by a process that was stopped, or by another that still runs
	Done        Status = "done"
	Failed      Status = "failed"
)

// Item is one series of a batch.
type Item struct {
	Name          string
	Stack, Output string // absolute
	Outcome
}

// Outcome is what became of an [Item].
type Outcome struct {
	Status   Status   `json:"status"`
	Problem  string   `json:"problem,omitempty"` // why it failed
	Warnings []string `json:"warnings,omitempty"`
	Seconds  float64  `json:"seconds,omitempty"`
}

// plan is a batch as its folder stores it. Paths are relative to that folder, so
// that the data and the results can move together.
type plan struct {
	Version  int               `json:"version"`
	Options  recon.OpenOptions `json:"options"`
	Settings recon.Settings    `json:"settings"`
	Model    string            `json:"model,omitempty"` // empty if the batch fits its own
	FitCount int               `json:"fitCount"`
	Stacks   []string          `json:"stacks"`
	Names    map[string]string `json:"names"` // by stack, for earlier plans' stacks too
}

// recipe is the part of a plan that decides what a tomogram looks like, in a form that compares.
func (p plan) recipe() string {
	o, s := p.Options, p.Settings
	o.Alignment = cmp.Or(o.Alignment, recon.AlignmentAuto)
	o.Counts, o.HotPixels, o.DarkViews = cmp.Or(o.Counts, recon.GuessAuto), cmp.Or(o.HotPixels, recon.GuessAuto), cmp.Or(o.DarkViews, recon.GuessAuto)
	s.Threads, s.Memory, s.Device = 0, 0, ""
	s.Method, s.Filter, s.Preset = methodOf(s), cmp.Or(s.Filter, recon.FilterIMOD), cmp.Or(s.Preset, recon.PresetStandard)
	text, _ := json.Marshal(plan{Options: o, Settings: s, Model: p.Model}) // Only NaN fails, which the checks refuse.
	return string(text)
}

// storedOutcome has a file of its own for each item, so that no two processes write to one.
type storedOutcome struct {
	Version int `json:"version"`
	Outcome
	StackBytes int64 `json:"stackBytes"` // A stack grows while it is being acquired.
}

// Refresh reads the items again, for what other processes have done.
func (b *Batch) Refresh() error {
	b.Items = make([]Item, len(b.plan.Stacks))
	for i, stack := range b.plan.Stacks {
		name := b.plan.Names[stack]
		if !filepath.IsLocal(name) {
			return fmt.Errorf("%s: the file is damaged, since %q is no name for a result; delete it", b.planPath(), name)
		}
		item := Item{Name: name, Stack: b.absolute(stack), Output: filepath.Join(b.Folder, fmt.Sprintf("%s_%s.mrc", name, methodOf(b.plan.Settings)))}
		var stored storedOutcome
		switch err := readState(b.outcomePath(item.Output), &stored); {
		case errors.Is(err, fs.ErrNotExist), stored.Status == Done && (!exists(item.Output) || sizeOf(item.Stack) > stored.StackBytes):
			item.Status = Waiting
		case err != nil:
			return err
		default:
			item.Outcome = stored.Outcome
		}
		b.Items[i] = item
	}
	return nil
}

func (b *Batch) store(item Item, stackBytes int64) error {
	return writeState(b.outcomePath(item.Output), storedOutcome{stateVersion, item.Outcome, stackBytes})
}

// TablePath is where [Batch.WriteTable] writes.
func (b *Batch) TablePath() string { return filepath.Join(b.Folder, "results.csv") }

// SheetPath is the place that is kept for a contact sheet.
func (b *Batch) SheetPath() string { return filepath.Join(b.Folder, "contact_sheet.png") }

func (b *Batch) statePath(name string) string { return filepath.Join(b.Folder, ".unwedge", name) }
func (b *Batch) planPath() string             { return b.statePath("plan.json") }
func (b *Batch) checkpointPath() string       { return b.statePath("fit.checkpoint") }
func (b *Batch) fittedPath() string           { return filepath.Join(b.Folder, "fitted.model") }

func (b *Batch) outcomePath(output string) string {
	return b.statePath(filepath.Base(output) + ".json")
}

func (b *Batch) relative(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if relative, err := filepath.Rel(b.Folder, path); err == nil { // Windows has none between drives.
		path = relative
	}
	return filepath.ToSlash(path)
}

func (b *Batch) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(b.Folder, path)
}

func readState[T plan | storedOutcome](path string, state *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var header struct{ Version int }
	if err = json.Unmarshal(data, &header); header.Version > stateVersion {
		return fmt.Errorf("%s: a newer Unwedge wrote this, in version %d of the format; upgrade, or choose another output folder", path, header.Version)
	}
	if err == nil {
		err = json.Unmarshal(data, state)
	}
	if err != nil {
		return fmt.Errorf("%s: the file is damaged (%w); delete it", path, err)
	}
	return nil
}

func writeState[T plan | storedOutcome](path string, state T) error {
	return safefile.Write(path, func(out io.Writer) error {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(state)
	})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// sizeOf is 0 for a file that is missing.
func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
