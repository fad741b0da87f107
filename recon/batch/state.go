package batch

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/record"
)

const stateVersion = 2

// plan is a batch as its folder stores it. Paths are relative to that folder, so
// that the data and the results can move together.
type plan struct {
	Version  int               `json:"version"`
	Options  recon.OpenOptions `json:"options"`
	Settings recon.Settings    `json:"settings"`
	Model    safefile.Path     `json:"model,omitempty"` // empty if the batch fits its own
	FitCount int               `json:"fitCount"`
	Series   []entry           `json:"series"`
	Skipped  []storedSkip      `json:"skipped,omitempty"`

	// Round counts the orders to do work again. Work of a round before the one that is asked of it is due.
	Round int `json:"round,omitempty"`
	Refit int `json:"refit,omitempty"` // the round that is asked of the fit

	planVersion1
}

type entry struct {
	Stack   safefile.Path `json:"stack"`
	Name    safefile.Path `json:"name"`
	Own     Own           `json:"own,omitzero"`
	Round   int           `json:"round,omitempty"`   // that is asked of it
	Earlier bool          `json:"earlier,omitempty"` // only an earlier batch had it
}

type storedSkip struct {
	Stack  safefile.Path `json:"stack"`
	Reason string        `json:"reason"`
}

// storedOutcome has a file of its own for each item, so that no two processes write to one.
type storedOutcome struct {
	Version int `json:"version"`
	Outcome     // of the last attempt
	Round   int `json:"round,omitempty"`
	// Made is the last tomogram that was finished. A later attempt that fails leaves it.
	Made *made `json:"made,omitempty"`
	// Replaceable is a tomogram that an attempt left, or was about to, without being able to say so.
	Replaceable []safefile.ID `json:"replaceable,omitempty"`

	StackBytes int64 `json:"stackBytes,omitempty"` // only in version 1
}

// made describes a finished tomogram.
type made struct {
	Round      int              `json:"round,omitempty"`
	Shared     recon.Provenance `json:"shared"` // what its batch gave every series
	Provenance recon.Provenance `json:"provenance"`
	File       safefile.ID      `json:"file"`
	Digest     string           `json:"digest,omitempty"` // of its samples; version 1 kept none
	Size       [3]int           `json:"size"`
	VoxelSize  float64          `json:"voxelSize,omitempty"`
	Warnings   []string         `json:"warnings,omitempty"`
	Seconds    float64          `json:"seconds,omitempty"`
	findings
}

func (b *Batch) readPlan() error {
	if err := readState(b.planPath(), &b.plan); err != nil {
		return err
	}
	b.plan.migrate()
	if len(b.plan.Series) == 0 || b.plan.FitCount < 1 {
		return fmt.Errorf("%s: the file is damaged, since it plans no work; delete it", b.planPath())
	}
	for _, e := range b.plan.Series {
		if name := string(e.Name); !filepath.IsLocal(name) || name != filepath.Base(name) {
			return fmt.Errorf("%s: the file is damaged, since %q is no name for a result; delete it", b.planPath(), name)
		}
	}
	return nil
}

// readItems reads what is stored of each series, but doesn't judge it. It takes what an earlier batch, if any, has read.
func (b *Batch) readItems(earlier *Batch) error {
	read := map[string]Item{}
	if earlier != nil {
		for _, item := range earlier.WithEarlier().Items {
			read[item.Output] = item
		}
	}
	b.Items, b.Earlier = nil, nil
	for _, e := range b.plan.Series {
		item := Item{Name: string(e.Name), Stack: b.absolute(string(e.Stack)), Output: b.outputPath(e), Own: e.Own.renamed(b.absolute), round: e.Round}
		item.Options, item.Settings = b.request().For(item.Own)
		if known, ok := read[item.Output]; ok {
			item.stored, item.unkept = known.stored, known.unkept
		} else if err := b.readOutcome(&item); err != nil {
			return err
		}
		if e.Earlier {
			b.Earlier = append(b.Earlier, item)
		} else {
			b.Items = append(b.Items, item)
		}
	}
	return nil
}

func (b *Batch) readOutcome(item *Item) error {
	item.stored = storedOutcome{}
	switch err := readState(b.outcomePath(item.Output), &item.stored); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case item.stored.Version < stateVersion:
		b.migrateOutcome(item)
	}
	return nil
}

func (b *Batch) store(item *Item) error {
	item.stored.Version, item.unkept = stateVersion, false
	return safefile.WriteJSON(b.outcomePath(item.Output), item.stored)
}

func (b *Batch) request() Request { return Request{Options: b.plan.Options, Settings: b.plan.Settings} }

// TablePath is where [Batch.WriteTable] writes.
func (b *Batch) TablePath() string { return filepath.Join(b.Folder, "results.csv") }

// SheetPath is the place that is kept for a contact sheet.
func (b *Batch) SheetPath() string { return filepath.Join(b.Folder, "contact_sheet.png") }

func (b *Batch) statePath(name string) string { return filepath.Join(b.Folder, ".unwedge", name) }
func (b *Batch) planPath() string             { return b.statePath("plan.json") }
func (b *Batch) fitPath() string              { return b.statePath("fit.json") }
func (b *Batch) checkpointPath() string       { return b.statePath("fit.checkpoint") }
func (b *Batch) fittedPath() string           { return filepath.Join(b.Folder, "fitted.model") }

func (b *Batch) outputPath(e entry) string {
	return filepath.Join(b.Folder, fmt.Sprintf("%s_%s.mrc", e.Name, methodOf(b.plan.Settings)))
}

func (b *Batch) outcomePath(output string) string {
	return b.statePath(filepath.Base(output) + ".json")
}

// relative is a path as the plan holds it. Outside the home folder no link is followed, so that absolute gives it back as it was.
func (b *Batch) relative(path string) string {
	if shareable := safefile.Shareable(b.Folder, path); strings.HasPrefix(strings.TrimPrefix(shareable, "./"), "~/") {
		return shareable
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if relative, err := filepath.Rel(b.Folder, path); err == nil { // Windows has none between drives.
		path = relative
	}
	return filepath.ToSlash(path)
}

func (b *Batch) absolute(path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, "~/") {
		return safefile.Absolute(b.Folder, path)
	}
	return filepath.Join(b.Folder, path)
}

// shareable returns a function that makes the paths in a message about a stack lead from the folder.
func (b *Batch) shareable(stack string) func(message string) string {
	paths := []string{stack, b.TablePath(), b.absolute(string(b.plan.Model))}
	if home, err := os.UserHomeDir(); err == nil {
		paths = append(paths, filepath.Join(home, "file"))
	}
	return record.RenamePaths(paths, func(path string) string { return safefile.Shareable(b.Folder, path) })
}

func readState[T plan | storedOutcome | fitState](path string, state *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var header struct{ Version int }
	err = json.Unmarshal(data, &header)
	if header.Version > stateVersion {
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

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// sizeOf is 0 for a file that is missing.
func sizeOf(path string) int64 { return safefile.IDOf(path).Bytes }

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
