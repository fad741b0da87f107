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

	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
)

// Each run has a folder of its own, which lasts until its result is saved or given up.
const (
	recoveryProject    = "run" + project.Extension
	recoveryCheckpoint = "run.checkpoint"
	recoveryStart      = "start" + ModelExtension // the network that the run began with, if any

	// abandonedAge is when a folder with no checkpoint is removed. It spares a live one where locks don't work.
	abandonedAge = 24 * time.Hour
)

// Interrupted is a run that was cut off, and can carry on from its last epoch.
type Interrupted struct {
	Origin Origin
	When   time.Time
	folder string
}

// KeepRecoveries makes runs leave checkpoints in a folder, and lists those that are there.
func (s *Session) KeepRecoveries(folder string) {
	s.recoveryFolder = folder
	s.pool.NewLane().Submit(func(context.Context) func() {
		var found []Interrupted
		for _, own := range entriesOf(folder) {
			if isClaimed(own) {
				continue
			}
			if run, resumable := readInterrupted(own); resumable {
				found = append(found, run)
			} else if info, err := os.Stat(own); err == nil && time.Since(info.ModTime()) > abandonedAge && !exists(filepath.Join(own, recoveryCheckpoint)) {
				removeRecovery(own)
			}
		}
		slices.SortFunc(found, func(a, b Interrupted) int { return b.When.Compare(a.When) })
		return func() {
			s.Interrupted = slices.DeleteFunc(found, func(run Interrupted) bool { return run.folder == s.Training.recovery.folder })
			s.changed()
		}
	})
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

// prepareRecovery gives a job its checkpoint. The worker calls note first, to store what resuming needs.
func (s *Session) prepareRecovery(job *recon.Job) (note func() error) {
	if job.Resume {
		return nothingToNote
	}
	s.Training.earlier, s.Training.recovery = s.Training.recovery, claim{}
	if s.recoveryFolder == "" || job.Model != nil {
		return nothingToNote
	}
	err := os.MkdirAll(s.recoveryFolder, 0o700)
	var folder string
	if err == nil {
		folder, err = os.MkdirTemp(s.recoveryFolder, "run-")
	}
	if err == nil {
		s.Training.recovery, _ = newClaim(folder) // A glance from another window can only leave it unlocked.
	}
	p, start := s.describe(), job.Continue
	job.Checkpoint = filepath.Join(folder, recoveryCheckpoint)
	return func() error {
		if err == nil && start != nil {
			err = start.Save(filepath.Join(folder, recoveryStart))
		}
		if err == nil {
			err = p.Save(filepath.Join(folder, recoveryProject))
		}
		return err
	}
}

func nothingToNote() error { return nil }

// offerRecovery puts a failed run among the interrupted ones, if it got as far as a checkpoint,
// since a full disk can be put right.
func (s *Session) offerRecovery() {
	if folder := s.Training.recovery.folder; folder != "" && exists(filepath.Join(folder, recoveryCheckpoint)) {
		s.Interrupted = slices.Insert(s.Interrupted, 0, Interrupted{Origin: s.Input.Origin, When: time.Now(), folder: folder})
		s.Training.recovery.release()
	}
}

func (s *Session) dropRecovery() {
	s.Training.recovery.discard()
	s.Training.earlier.discard()
}

func removeRecovery(folder string) {
	if err := os.RemoveAll(folder); err != nil {
		log.Println("an old checkpoint remains:", safefile.Printable(err.Error()))
	}
}

// Resume reopens an interrupted run's data and settings, and carries on.
func (s *Session) Resume(run Interrupted) {
	s.load(run.Origin.Name(), func(ctx context.Context, h *haul) error {
		p, err := project.Load(filepath.Join(run.folder, recoveryProject))
		if err != nil {
			return err
		}
		var start *recon.Model
		if path := filepath.Join(run.folder, recoveryStart); exists(path) {
			if start, err = recon.LoadModel(path); err != nil {
				return err
			}
		}
		return s.readProject(ctx, h, p, func() {
			s.withdraw(run)
			claimed, free := newClaim(run.folder)
			if !free {
				s.hooks.Failed(errors.New("another window has resumed this run; carry on there, or press Refine to start afresh"))
				return
			}
			job := s.refiningJob()
			job.Continue, job.Checkpoint, job.Resume = start, filepath.Join(run.folder, recoveryCheckpoint), true
			s.Training.recovery = claimed
			s.train(job)
		})
	})
}

// Forget deletes an interrupted run, unless another window has resumed it.
func (s *Session) Forget(run Interrupted) {
	if !isClaimed(run.folder) {
		removeRecovery(run.folder)
	}
	s.withdraw(run)
	s.changed()
}

func (s *Session) withdraw(run Interrupted) {
	s.Interrupted = slices.DeleteFunc(slices.Clone(s.Interrupted), func(other Interrupted) bool { return other.folder == run.folder })
}

// Resumable is the latest interrupted run of the open input, or nil.
func (s *Session) Resumable() *Interrupted {
	for _, run := range s.Interrupted {
		if s.Input != nil && !s.Training.Running() && run.Origin.Path == s.Input.Origin.Path {
			return &run
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
