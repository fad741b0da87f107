package session

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

// maxSamplesForDisagreement is the size of input up to which runs map their disagreement unasked.
const maxSamplesForDisagreement = 1 << 23

// Obstacle is a failure to open an input, which another origin may get past.
type Obstacle struct {
	Origin Origin
	Cause  error
}

func (o *Obstacle) Error() string { return o.Cause.Error() }
func (o *Obstacle) Unwrap() error { return o.Cause }

// Opener reads files in the background, and then puts them in the session.
type Opener struct {
	session *Session
	lane    *activityLane
}

// loaded is what a worker read, before it enters the session.
type loaded struct {
	input   *Input
	volumes []*Layer
	truth   *Layer
	mask    *Mask
	model   *Model
	several []string     // series for the queue
	points  []string     // files
	picked  storedPoints // a project's
	// restore finishes the work, after all else has been installed.
	restore func()
	adjust  func() // does so for the open input, prepared again

	progress func(share float64)
}

func (got *loaded) addInput(ctx context.Context, origin Origin) error {
	input, err := origin.open(ctx, got.progress)
	if err != nil {
		return &Obstacle{Origin: origin, Cause: err}
	}
	got.input, got.truth = input, input.phantom
	return nil
}

func (got *loaded) addVolume(path string, notSeries error) error {
	volume, err := readVolume(path)
	if err != nil {
		return err
	}
	layer := newLayer("", volume, "copy of "+filepath.Base(path), render.TiltRange{})
	layer.Path, layer.NotSeries = path, notSeries
	layer.samples = volumeSamples(volume)
	got.volumes = append(got.volumes, layer)
	return nil
}

// readVolume refuses, from its header, a volume that the memory can't hold.
func readVolume(path string) (*mrcio.Volume, error) {
	if err := recon.CheckVolume(path, 4); err != nil {
		return nil, err
	}
	return mrcio.Read(path)
}

// Demo simulates a tilt series, and opens it with its truth.
func (o *Opener) Demo() { o.Input(Origin{}) }

// Volume opens a file for viewing, whatever angles lie beside it. If it is
// the open input, that is closed.
func (o *Opener) Volume(path string) {
	o.load(path, func(_ context.Context, got *loaded) error { return got.addVolume(path, nil) })
}

// Truth opens a volume to score against.
func (o *Opener) Truth(path string) {
	o.load(path, func(_ context.Context, got *loaded) error {
		if err := got.addVolume(path, nil); err != nil {
			return err
		}
		got.truth, got.volumes = got.volumes[0], nil
		got.truth.ID = LayerTruth
		return nil
	})
}

// load reads before it asks or replaces anything, so that a bad file costs nothing.
func (o *Opener) load(name string, read func(context.Context, *loaded) error) {
	s := o.session
	o.lane.start("Opening "+filepath.Base(name), func(ctx context.Context, progress func(float64)) func() {
		got := loaded{progress: progress}
		err := read(ctx, &got)
		return func() {
			switch {
			case ctx.Err() != nil:
				s.changed()
			case err != nil:
				s.fail(err)
			default:
				s.changed()
				s.guard(o.lossBy(got), func() { o.install(got) })
			}
		}
	})
	s.changed()
}

// lossBy words what would be lost to make room for what was read, or is empty.
func (o *Opener) lossBy(got loaded) string {
	switch {
	case o.preparesAgain(got) && o.session.Training.outdatedBy(got.input):
		return runLoss
	case !o.preparesAgain(got) && o.endsInput(got):
		return o.session.Document.AtRisk()
	}
	return ""
}

func (o *Opener) endsInput(got loaded) bool {
	return got.input != nil || got.restore != nil || o.session.Input != nil &&
		slices.ContainsFunc(got.volumes, func(layer *Layer) bool { return layer.Path == o.session.Input.Origin.Path })
}

func (o *Opener) install(got loaded) {
	s := o.session
	fresh := o.endsInput(got) && !o.preparesAgain(got)
	if fresh {
		s.reset()
	} else if got.input != nil {
		o.makeWayFor(got.input)
	}
	if got.input != nil {
		s.Input, s.Warnings = got.input, slices.Concat(got.input.Warnings, s.Training.warnings)
		s.Layers.offer(got.input)
		s.Disagreement = len(got.input.Samples().Data) <= maxSamplesForDisagreement
		if got.input.mean != nil {
			s.Layers.put(got.input.mean)
		}
		if path := got.input.Origin.Path; path != "" && got.restore == nil {
			s.hooks.Opened(path)
		}
	}
	for _, layer := range got.volumes {
		s.Layers.addFile(layer)
		if got.restore == nil {
			s.hooks.Opened(layer.Path)
		}
	}
	if got.truth != nil {
		s.Layers.put(got.truth)
		s.Layers.Truth = LayerTruth
		if s.Layers.Sides[0] == "" {
			s.Layers.Sides[0] = LayerTruth
		}
	}
	if got.mask != nil {
		s.Mask = got.mask
	}
	if got.model != nil {
		s.Model = got.model
	}
	if got.restore != nil {
		got.restore()
	}
	if fresh {
		s.Document.kept = s.Document.snapshot()
	}
	s.Points.attach(got.picked)
	if got.input != nil {
		s.baselines.backProject()
	}
	if got.adjust != nil && !fresh {
		got.adjust()
	}
	if len(got.points) > 0 {
		s.Points.Import(got.points...)
	}
	if len(got.several) > 0 {
		s.hooks.Several(got.several)
	}
	s.changed()
}

// Interrupted reopens an interrupted run's data and settings, and carries on.
func (o *Opener) Interrupted(run Interrupted) {
	s := o.session
	o.load(run.Origin.Name(), func(ctx context.Context, got *loaded) error {
		p, err := project.Load(filepath.Join(run.folder, recoveryProject))
		if err != nil {
			return err
		}
		var start *recon.Model
		if path := filepath.Join(run.folder, recoveryStart); exists(path) {
			start, err = recon.LoadModel(path)
			if err != nil {
				return err
			}
		}
		return o.readProject(ctx, got, p, func() {
			s.Recovery.withdraw(run)
			claimed, free := newClaim(run.folder)
			if !free {
				s.hooks.Failed(errors.New("another window has resumed this run; carry on there, or press Refine to start afresh"))
				return
			}
			job := s.refiningJob()
			job.Continue, job.Checkpoint, job.Resume = start, filepath.Join(run.folder, recoveryCheckpoint), true
			s.Recovery.current = claimed
			s.Training.train(job)
		})
	})
}
