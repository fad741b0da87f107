package session

import (
	"context"
	"errors"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

// Each run has a folder of its own, which lasts until its result is saved or given up.
const (
	recoveryProject    = "run" + project.Extension
	recoveryCheckpoint = "run.checkpoint"
	recoveryStart      = "start" + ModelExtension // the network that the run began with, if any

	// abandonedAge is the age at which a folder with no checkpoint is removed. The delay protects a live run where locks don't work.
	abandonedAge = 24 * time.Hour
)

// Interrupted is a run that was cut off, and can carry on from its last epoch.
type Interrupted struct {
	Origin Origin
	When   time.Time
	folder string
}

// Recovery keeps the checkpoints of a window's runs, and offers those that were cut off.
type Recovery struct {
	Interrupted []Interrupted

	folder  string // holds the folders of all runs; if it is empty, runs leave no checkpoints
	current claim  // the folder with the present run's checkpoint, if any
	earlier claim  // the folder with the last outcome's checkpoint, while a new run is under way
	lane    *worker.Lane
	changed func()
}

// KeepIn makes runs leave checkpoints in a folder, and lists those that are there.
func (r *Recovery) KeepIn(folder string) {
	r.folder = folder
	r.lane.Submit(func(context.Context) func() {
		var found []Interrupted
		for _, own := range entriesOf(folder) {
			if isClaimed(own) {
				continue
			}
			if run, resumable := readInterrupted(own); resumable {
				found = append(found, run)
			} else if isAbandoned(own) {
				removeRecovery(own)
			}
		}
		slices.SortFunc(found, func(a, b Interrupted) int { return b.When.Compare(a.When) })
		return func() {
			r.Interrupted = slices.DeleteFunc(found, func(run Interrupted) bool { return run.folder == r.current.folder })
			r.changed()
		}
	})
}

func isAbandoned(folder string) bool {
	info, err := os.Stat(folder)
	return err == nil && time.Since(info.ModTime()) > abandonedAge && !exists(filepath.Join(folder, recoveryCheckpoint))
}

func readInterrupted(folder string) (run Interrupted, resumable bool) {
	info, err := os.Stat(filepath.Join(folder, recoveryCheckpoint))
	if err != nil {
		return run, false
	}
	p, err := project.Load(filepath.Join(folder, recoveryProject))
	if err != nil || p.Input == nil {
		return run, false
	}
	return Interrupted{Origin: Origin(*p.Input), When: info.ModTime(), folder: folder}, true
}

// prepare gives a job a new folder for its checkpoint. The worker must call note before the run, to
// store the project, the painted mask and the starting network that resuming needs.
func (r *Recovery) prepare(job *recon.Job, p project.Project, mask *Mask) (note func() error) {
	if job.Resume {
		return nothingToNote
	}
	r.earlier, r.current = r.current, claim{}
	if r.folder == "" || job.Model != nil {
		return nothingToNote
	}
	err := os.MkdirAll(r.folder, 0o700)
	var folder string
	if err == nil {
		folder, err = os.MkdirTemp(r.folder, "run-")
	}
	if err == nil {
		r.current, _ = newClaim(folder) // If another window is probing the lock just now, the folder merely stays unlocked.
	}
	start := job.Continue
	keepsMask := mask.isProjects()
	job.Checkpoint = filepath.Join(folder, recoveryCheckpoint)
	return func() error {
		if err == nil && start != nil {
			err = start.Save(filepath.Join(folder, recoveryStart))
		}
		if err == nil && keepsMask {
			p.Mask = filepath.Join(folder, recoveryProject+maskEnding)
			err = mask.writer(render.Grid{})(p.Mask)
		}
		if err == nil {
			err = p.Save(filepath.Join(folder, recoveryProject))
		}
		return err
	}
}

func nothingToNote() error { return nil }

// offer lists a failed run as interrupted if it has left a checkpoint, since the user may mend the cause, such as a full disk.
func (r *Recovery) offer(origin Origin) {
	if folder := r.current.folder; folder != "" && exists(filepath.Join(folder, recoveryCheckpoint)) {
		r.Interrupted = slices.Insert(r.Interrupted, 0, Interrupted{Origin: origin, When: time.Now(), folder: folder})
		r.current.release()
	}
}

func (r *Recovery) drop() {
	r.current.discard()
	r.earlier.discard()
}

func removeRecovery(folder string) {
	if err := os.RemoveAll(folder); err != nil {
		log.Println("an old checkpoint remains:", safefile.Printable(err.Error()))
	}
}

// Forget deletes an interrupted run, unless another window has resumed it.
func (r *Recovery) Forget(run Interrupted) {
	if !isClaimed(run.folder) {
		removeRecovery(run.folder)
	}
	r.withdraw(run)
	r.changed()
}

func (r *Recovery) withdraw(run Interrupted) {
	r.Interrupted = slices.DeleteFunc(slices.Clone(r.Interrupted), func(other Interrupted) bool { return other.folder == run.folder })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// revert deletes the present run's checkpoint, and makes the last outcome's checkpoint the current one again.
func (r *Recovery) revert() {
	r.current.discard()
	r.current, r.earlier = r.earlier, claim{}
}

// claim is a lock that marks a run's folder as one window's. The operating system releases it if the program dies.
type claim struct {
	folder string // empty for no claim
	lock   *flock.Flock
}

// newClaim locks a folder, and reports whether it was free. A folder on a file system without locks counts as free.
func newClaim(folder string) (c claim, free bool) {
	c = claim{folder: folder, lock: flock.New(filepath.Join(folder, "lock"))}
	locked, err := c.lock.TryLock()
	return c, locked || err != nil
}

func (c *claim) release() {
	if err := c.lock.Unlock(); err != nil {
		log.Println("a checkpoint stays locked:", err)
	}
	*c = claim{}
}

// discard deletes the folder, if there is a claim.
func (c *claim) discard() {
	if folder := c.folder; folder != "" {
		c.release() // This comes first, since Windows can't remove an open file.
		removeRecovery(folder)
	}
}

func isClaimed(folder string) bool {
	c, free := newClaim(folder)
	c.release()
	return !free
}
