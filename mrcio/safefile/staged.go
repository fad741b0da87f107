package safefile

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// Staged is a file that is whole and on disk, but doesn't have its name yet. Files that belong
// together are all staged before any is committed.
type Staged struct {
	Temporary    string
	path, target string
	obstacle     error // why the file can't be given its name, if that is already known
}

// Stage calls write to make a file under a temporary name beside path. It does so even if path itself can no longer be written, since
// long work would otherwise be lost.
func Stage(path string, write func(temporary string) error) (Staged, error) {
	file, target, obstacle := createBeside(path)
	if obstacle != nil {
		var err error
		file, _, err = createBeside(filepath.Join(filepath.Dir(path), temporaryName()))
		if err != nil {
			return Staged{}, obstacle
		}
		target = path
	}
	staged := Staged{Temporary: file.Name(), path: path, target: target, obstacle: obstacle}
	if err := errors.Join(file.Close(), write(staged.Temporary)); err != nil {
		staged.Discard()
		return Staged{}, Reworded(err, strings.ReplaceAll(err.Error(), staged.Temporary, path))
	}
	return staged, nil
}

// SetAside moves a file to a temporary name. Commit puts it back, and Discard removes it.
func SetAside(path string) (Staged, error) {
	target := Resolve(path)
	staged := Staged{Temporary: filepath.Join(filepath.Dir(target), temporaryName()), path: path, target: target}
	if err := os.Rename(target, staged.Temporary); err != nil {
		return Staged{}, fmt.Errorf("%s: cannot replace: %w", path, errors.Unwrap(err))
	}
	return staged, nil
}

// Commit gives the file its name. If that fails the file is kept, and the error says where.
func (s Staged) Commit() error {
	if s.obstacle != nil {
		return fmt.Errorf("%w; the finished file is kept as %s", s.obstacle, s.Keep())
	}
	err := os.Rename(s.Temporary, s.target)
	if err == nil {
		syncFolder(filepath.Dir(s.target))
		return nil
	}
	return fmt.Errorf("%s: cannot give the finished file this name: %w; it is kept as %s, so rename that",
		s.path, errors.Unwrap(err), s.Keep())
}

// Keep gives the file a new name of its own, so that it isn't swept away as a temporary file, and returns that name.
func (s Staged) Keep() string {
	ending := filepath.Ext(s.target)
	kept := fmt.Sprintf("%s.kept-%08x%s", strings.TrimSuffix(s.target, ending), rand.Uint32(), ending)
	if os.Rename(s.Temporary, kept) != nil && os.Link(s.Temporary, kept) != nil {
		return s.Temporary
	}
	return kept
}

// Discard removes the file.
func (s Staged) Discard() {
	_ = os.Remove(s.Temporary) // If this fails, a later sweep removes the file.
}

// syncFolder makes a rename outlast a power cut. Windows and some network file systems can't, and needn't.
var syncFolder = func(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

// Reworded returns an error that wraps cause but has another text, for a cause that names a temporary or hidden file.
func Reworded(cause error, text string) error { return reworded{cause, text} }

type reworded struct {
	cause error
	text  string
}

func (r reworded) Error() string { return r.text }
func (r reworded) Unwrap() error { return r.cause }
