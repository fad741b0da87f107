package exchange

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/locate"
)

// stage holds an export's files in hidden folders until all are whole. Each such folder is laid out as the export's own.
type stage struct {
	folder    string
	hidden    []string
	protected map[string]bool // the inputs, with their links resolved
	isNew     bool            // the folder was made for this export
	unlock    func()
}

func newStage(folder string) (*stage, error) {
	_, missing := os.Stat(folder)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, fmt.Errorf("%s: cannot make the folder: %w; choose a place that lets you write", folder, err)
	}
	unlock, err := safefile.Lock(filepath.Join(folder, locate.ExportMark))
	if err != nil {
		return nil, safefile.Reworded(err, folder+": another export is writing this folder; wait for it to end, or choose another")
	}
	return &stage{folder: folder, protected: map[string]bool{}, isNew: missing != nil, unlock: unlock}, nil
}

// close removes what was not committed.
func (s *stage) close() {
	for _, hidden := range s.hidden {
		_ = os.RemoveAll(hidden) // One that stays is swept later.
	}
	s.unlock()
	if s.isNew {
		_ = os.Remove(s.folder) // This fails, as it should, unless the folder is empty.
	}
}

func (s *stage) protect(inputs ...string) {
	for _, input := range inputs {
		s.protected[safefile.Resolve(input)] = true
	}
}

// fill has write put files in a new hidden folder. If that fails, none of them is kept.
func (s *stage) fill(write func(folder string) error) error {
	hidden, err := safefile.NewHiddenFolder(s.folder)
	if err != nil {
		return err
	}
	if err := write(hidden); err != nil {
		_ = os.RemoveAll(hidden) // The first error is the one worth reporting.
		return safefile.Reworded(err, strings.ReplaceAll(err.Error(), hidden, filepath.Clean(s.folder)))
	}
	s.hidden = append(s.hidden, hidden)
	return nil
}

// commit gives the files their names, in the order in which they were staged. It first checks that all can have them.
func (s *stage) commit() error {
	if err := s.each(s.check); err != nil {
		return err
	}
	// A folder that was there before may hold the user's own series too, which a batch must still find.
	if entries, _ := os.ReadDir(s.folder); s.isNew || len(entries) <= len(s.hidden)+1 {
		if err := os.WriteFile(filepath.Join(s.folder, locate.ExportMark), nil, 0o666); err != nil {
			return err
		}
	}
	return s.each(func(staged, target string) error {
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		if mrcio.IsZarr(target) {
			return safefile.ReplaceFolder(staged, target)
		}
		return os.Rename(staged, target)
	})
}

func (s *stage) check(_, target string) error {
	info, err := os.Lstat(target)
	switch {
	case err != nil:
		return nil
	case s.protected[safefile.Resolve(target)]:
		return fmt.Errorf("%s: this is an input, and inputs are never overwritten; choose another folder", target)
	case mrcio.IsZarr(target):
		return mrcio.CheckOutput(target)
	case info.IsDir():
		return fmt.Errorf("%s: cannot write: this is a folder; move it, or choose another folder for the export", target)
	}
	return nil
}

// each visits the staged files with the names that they are to have. A Zarr volume counts as one file.
func (s *stage) each(visit func(staged, target string) error) error {
	for _, hidden := range s.hidden {
		err := fs.WalkDir(os.DirFS(hidden), ".", func(name string, entry fs.DirEntry, err error) error {
			isVolume := filepath.Dir(name) == string(Zarr)
			if err != nil || entry.IsDir() && !isVolume {
				return err
			}
			if err := visit(filepath.Join(hidden, name), filepath.Join(s.folder, name)); err != nil || !isVolume {
				return err
			}
			return fs.SkipDir
		})
		if err != nil {
			return err
		}
	}
	return nil
}
