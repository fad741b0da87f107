package picks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"sync"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/locate"
)

const (
	keptPointsVersion  = 1
	maxKeptPointsBytes = 256 << 20
)

// keptPoints is the file in which the points of a stack, a volume or a project are kept as they are picked.
type keptPoints struct {
	Version int           `json:"version"`
	Of      safefile.Path `json:"of"`
	// Project identifies the version of the project file that these points add to. Saving the project again makes them obsolete.
	Project safefile.ID `json:"project,omitzero"`
	Saved
}

// pointsFile reads and writes a file of kept points. A worker and the interface may both use it.
type pointsFile struct {
	path      string
	of        string // the file whose points it keeps
	isProject bool

	mutex sync.Mutex
	id    safefile.ID // the file's identity when this window last read or wrote it
	edits int         // the count of edits in the points that the file holds
}

func newPointsFile(folder, of string, isProject bool) *pointsFile {
	return &pointsFile{path: filepath.Join(folder, locate.DigestOfText(safefile.Resolve(of))+".json"), of: of, isProject: isProject}
}

func (f *pointsFile) projectID() safefile.ID {
	if f.isProject {
		return safefile.IDOf(f.of)
	}
	return safefile.ID{}
}

// read returns the kept points, or nil if there are none. A file that it refuses is never overwritten.
func (f *pointsFile) read() (*Saved, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	id := safefile.IDOf(f.path)
	text, err := safefile.Read(f.path, maxKeptPointsBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var kept keptPoints
	if json.Unmarshal(text, &kept) != nil || kept.Version != keptPointsVersion || kept.Check() != nil {
		return nil, fmt.Errorf("%s: the points kept for %s are damaged, or a newer Unwedge wrote them; upgrade, or delete that file",
			f.path, filepath.Base(f.of))
	}
	f.id = id
	if kept.Project != f.projectID() {
		return nil, nil
	}
	return &kept.Saved, nil
}

// write stores the points as they are after a number of edits, unless the file already holds those edits.
func (f *pointsFile) write(edits int, saved Saved) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if edits <= f.edits {
		return nil
	}
	if id := safefile.IDOf(f.path); id != f.id && id != (safefile.ID{}) {
		return errors.New("another window keeps points for the same data")
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	kept := keptPoints{Version: keptPointsVersion, Of: safefile.Path(f.of), Project: f.projectID(), Saved: saved}
	if err := safefile.Write(f.path, func(file io.Writer) error { return json.NewEncoder(file).Encode(kept) }); err != nil {
		return err
	}
	f.id, f.edits = safefile.IDOf(f.path), edits
	return nil
}

// discard deletes the file if this window wrote it, and keeps any pending write from creating it again.
func (f *pointsFile) discard(edits int) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.edits = edits
	if f.id == (safefile.ID{}) || safefile.IDOf(f.path) != f.id {
		return
	}
	if err := os.Remove(f.path); err != nil {
		log.Println("discarded points remain:", safefile.Printable(err.Error()))
	}
}

// KeepIn names the folder in which points are saved as they are picked. They come back when their data are opened again.
func (p *Points) KeepIn(folder string) { p.folder = folder }

// Unkept returns the error that kept the latest points from being saved in that folder, or nil.
func (p *Points) Unkept() error { return p.unkept }

// AreKept reports whether the points are saved as they are picked.
func (p *Points) AreKept() bool { return p.file != nil && p.unkept == nil }

// Saved returns the points as a file holds them.
func (p *Points) Saved() Saved {
	if len(p.Sets) == 0 || p.source == nil {
		return Saved{}
	}
	return Saved{Sets: p.Sets, Frames: p.frames, Samples: p.source.Samples}
}

// keep saves the points in the background, if they have been edited.
func (p *Points) keep() {
	file := p.file
	edits := p.Edits
	saved := p.Saved()
	if file == nil || edits == p.offered {
		return
	}
	p.offered = edits
	p.keeping.Submit(func(ctx context.Context) func() {
		err := file.write(edits, saved)
		return func() {
			if ctx.Err() == nil && (err != nil || p.unkept != nil) {
				p.unkept = err
				p.changed()
			}
		}
	})
}

// Flush saves the latest points at once. [Points.Unkept] returns any error.
func (p *Points) Flush() {
	if p.file != nil {
		p.unkept = p.file.write(p.Edits, p.Saved())
	}
}

// Leave stops saving the points. A project's kept points are deleted, since the user has by now saved or discarded them.
func (p *Points) Leave() {
	p.keeping.Cancel()
	if p.file != nil && p.file.isProject {
		p.file.discard(p.Edits)
	}
	p.Flush()
	p.file = nil
	p.isRestoring = false
}

// NoteProject records that a project has just been saved with some sets, after so many edits. Later edits are kept for that project.
func (p *Points) NoteProject(path string, sets []Set, edits int) {
	p.onDisk = sets
	if p.source != nil {
		p.source.Project = path
	}
	if p.folder == "" {
		return
	}
	p.Leave()
	p.offered = edits
	p.unkept = nil
	p.file = newPointsFile(p.folder, path, true)
	p.file.id = safefile.IDOf(p.file.path)
	p.file.edits = edits
}

// Attach is called whenever a file has been opened. The first source brings back the points that were kept for it, or else
// the stored ones of its project. If that source is later read again with other samples, its points are in doubt.
func (p *Points) Attach(source Source, stored Stored) {
	if p.source != nil {
		if held := p.Saved(); source.Path == p.source.Path && source.Samples != p.source.Samples {
			p.Book = Book{Revision: p.Revision + 1, Edits: p.Edits}
			p.source.Samples = source.Samples
			p.restore(Stored{Saved: held})
		}
		return
	}
	p.source = &source
	p.onDisk = stored.Sets
	path := cmp.Or(source.Project, source.Path)
	if p.folder == "" || path == "" {
		p.restore(stored)
		return
	}
	file := newPointsFile(p.folder, path, source.Project != "")
	p.isRestoring = true
	p.keeping.Submit(func(ctx context.Context) func() {
		kept, err := file.read()
		return func() {
			if ctx.Err() != nil {
				return
			}
			p.file = file
			p.isRestoring = false
			if kept != nil {
				stored = Stored{Saved: *kept}
			}
			p.restore(stored)
			if err != nil {
				p.file = nil
				p.unkept = err
				p.failed(err)
			}
			p.changed()
		}
	})
}

// Stored holds points that were read from a project or from the file that kept them.
type Stored struct {
	Saved
	Doubt error // why they may no longer lie on their features, if there is a reason
}

// restore takes on stored points. If they are in doubt, it leaves the user to decide.
func (p *Points) restore(saved Stored) {
	take := func() {
		p.frames = saved.Frames
		p.located = nil
		if len(saved.Frames) == 0 && len(saved.Sets) > 0 {
			p.frames = []Frame{{}}
		}
		p.Book = Book{State: State{Sets: saved.Sets}, Revision: p.Revision + 1, Edits: p.Edits}
	}
	if saved.Samples != "" && saved.Samples != p.source.Samples {
		saved.Doubt = fmt.Errorf("%s has changed since points were picked in it, so those may no longer lie on their features; "+
			"show them only if it was not aligned or reconstructed anew", filepath.Base(p.source.Path))
	}
	if saved.Doubt == nil {
		take()
		return
	}
	p.failed(&Doubt{
		Cause: saved.Doubt,
		Verb:  "Show them",
		Overrule: func() {
			take()
			p.Edits++
			p.changed()
		},
	})
}
