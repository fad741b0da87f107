package session

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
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

// haul is what a worker read, before it enters the session.
type haul struct {
	input   *Input
	volumes []*Layer
	truth   *Layer
	mask    *Mask
	model   *Model
	several []string // series for the queue
	// restore finishes the work, after all else has been installed.
	restore func()
	adjust  func() // does so for the open input, prepared again

	progress func(share float64)
}

func (h *haul) addInput(ctx context.Context, origin Origin) error {
	input, err := origin.open(ctx, h.progress)
	if err != nil {
		return &Obstacle{Origin: origin, Cause: err}
	}
	h.input, h.truth = input, input.phantom
	return nil
}

func (h *haul) addVolume(path string, notSeries error) error {
	volume, err := mrcio.Read(path)
	if err != nil {
		return err
	}
	layer := newLayer("", volume, "copy of "+filepath.Base(path), render.TiltRange{})
	layer.Path, layer.NotSeries = path, notSeries
	h.volumes = append(h.volumes, layer)
	return nil
}

// CurrentFile is the input's main file, or else the latest volume's, or empty.
func (s *Session) CurrentFile() string {
	if s.Input != nil {
		return s.Input.Origin.Path
	}
	if len(s.Layers) > 0 {
		return s.Layers[len(s.Layers)-1].Path
	}
	return ""
}

// OpenDemo simulates a tilt series, and opens it with its truth.
func (s *Session) OpenDemo() { s.OpenInput(Origin{}) }

// OpenVolume opens a file for viewing, whatever angles lie beside it. If it is
// the open input, that is closed.
func (s *Session) OpenVolume(path string) {
	s.load(path, func(_ context.Context, h *haul) error { return h.addVolume(path, nil) })
}

// OpenTruth opens a volume to score against.
func (s *Session) OpenTruth(path string) {
	s.load(path, func(_ context.Context, h *haul) error {
		if err := h.addVolume(path, nil); err != nil {
			return err
		}
		h.truth, h.volumes = h.volumes[0], nil
		h.truth.Name = NameTruth
		return nil
	})
}

// load reads before it asks or replaces anything, so that a bad file costs nothing.
func (s *Session) load(name string, read func(context.Context, *haul) error) {
	s.opening.start("Opening "+filepath.Base(name), func(ctx context.Context, progress func(float64)) func() {
		h := haul{progress: progress}
		err := read(ctx, &h)
		return func() {
			switch {
			case ctx.Err() != nil:
				s.changed()
			case err != nil:
				s.fail(err)
			default:
				s.changed()
				s.guard(s.lossBy(h), func() { s.install(h) })
			}
		}
	})
	s.changed()
}

// lossBy words what would be lost to make room for what was read, or is empty.
func (s *Session) lossBy(h haul) string {
	switch {
	case s.preparesAgain(h) && s.outdatesRun(h.input):
		return runLoss
	case !s.preparesAgain(h) && s.endsInput(h):
		return s.AtRisk()
	}
	return ""
}

func (s *Session) endsInput(h haul) bool {
	return h.input != nil || h.restore != nil || s.Input != nil &&
		slices.ContainsFunc(h.volumes, func(layer *Layer) bool { return layer.Path == s.Input.Origin.Path })
}

func (s *Session) install(h haul) {
	fresh := s.endsInput(h) && !s.preparesAgain(h)
	if fresh {
		s.reset()
	} else if h.input != nil {
		s.makeWayFor(h.input)
	}
	if h.input != nil {
		s.Input, s.Warnings = h.input, slices.Concat(h.input.Warnings, s.Training.warnings)
		s.Sides = [2]string{h.input.baseline(), NameRefined}
		s.Disagreement = len(h.input.Samples().Data) <= maxSamplesForDisagreement
		if h.input.mean != nil {
			s.put(h.input.mean)
		}
		if path := h.input.Origin.Path; path != "" && h.restore == nil {
			s.hooks.Opened(path)
		}
	}
	for _, layer := range h.volumes {
		s.addFile(layer)
		if h.restore == nil {
			s.hooks.Opened(layer.Path)
		}
	}
	if h.truth != nil {
		s.put(h.truth)
		s.Truth = NameTruth
		if s.Sides[0] == "" {
			s.Sides[0] = NameTruth
		}
	}
	if h.mask != nil {
		s.Mask = h.mask
	}
	if h.model != nil {
		s.Model = h.model
	}
	if h.restore != nil {
		h.restore()
	}
	if fresh {
		s.kept = s.snapshot()
	}
	if h.input != nil {
		s.backProject()
	}
	if h.adjust != nil && !fresh {
		h.adjust()
	}
	if len(h.several) > 0 {
		s.hooks.Several(h.several)
	}
	s.changed()
}

// Close empties the session, after asking if that would lose something.
func (s *Session) Close() {
	s.guard(s.AtRisk(), func() {
		s.opening.Cancel()
		s.reset()
		s.Model = nil
		s.changed()
	})
}

// reset drops the data, and the settings that only make sense with them. A
// model stays, since it is meant for one series after another.
func (s *Session) reset() {
	s.dropBaselines()
	s.dropTraining()
	s.Input, s.Layers, s.Sides, s.Truth, s.Warnings = nil, nil, [2]string{}, "", nil
	s.Settings, s.Mask, s.Project, s.queued = s.carried(), nil, "", queued{}
}

// dropBaselines leaves the refined layers, and those that came from files.
func (s *Session) dropBaselines() {
	s.projecting.Cancel()
	s.dropSIRT()
	s.forecasting.Cancel()
	s.Forecast = Forecast{}
	s.remove(func(layer *Layer) bool { return layer.Path == "" && !layer.Refined })
}
