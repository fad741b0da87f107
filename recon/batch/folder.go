package batch

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// outputFolder is the path of a batch's output folder. It knows where each file lies in it.
type outputFolder string

func (f outputFolder) statePath(name string) string {
	return filepath.Join(string(f), ".unwedge", name)
}
func (f outputFolder) planPath() string       { return f.statePath("plan.json") }
func (f outputFolder) fitPath() string        { return f.statePath("fit.json") }
func (f outputFolder) checkpointPath() string { return f.statePath("fit.checkpoint") }
func (f outputFolder) failuresPath() string   { return f.statePath("failures.json") }
func (f outputFolder) fittedPath() string     { return filepath.Join(string(f), "fitted.model") }
func (f outputFolder) outcomePath(output string) string {
	return f.statePath(filepath.Base(output) + ".json")
}

// wrote reports whether a file is one of the folder's own results.
func (f outputFolder) wrote(path string) bool {
	return f.relative(path) == filepath.Base(path) && exists(f.outcomePath(path))
}

// shareable returns a path that starts from the folder and doesn't show the name of the user's home.
func (f outputFolder) shareable(path string) string { return safefile.Shareable(string(f), path) }

// relative returns a path as the plan stores it. Outside the home folder it follows no link, so that absolute undoes it exactly.
func (f outputFolder) relative(path string) string {
	if shareable := f.shareable(path); strings.HasPrefix(strings.TrimPrefix(shareable, "./"), "~/") {
		return shareable
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if relative, err := filepath.Rel(string(f), path); err == nil { // Windows has no relative path between drives.
		path = relative
	}
	return filepath.ToSlash(path)
}

func (f outputFolder) absolute(path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, "~/") {
		return safefile.Absolute(string(f), path)
	}
	return filepath.Join(string(f), path)
}

func (f outputFolder) storeOutcome(item *Item) error {
	item.stored.Version = stateVersion
	item.unsaved = false
	return safefile.WriteJSON(f.outcomePath(item.Output), item.stored)
}

func readState[T plan | storedOutcome | fitState](path string, state *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var header struct{ Version int }
	err = json.Unmarshal(data, &header)
	if header.Version > stateVersion {
		return fmt.Errorf("%s: a newer Unwedge wrote this, in version %d of the format; upgrade, or choose another output folder",
			path, header.Version)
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
