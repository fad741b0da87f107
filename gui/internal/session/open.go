package session

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

// NameTruth is the layer that holds the demo's phantom.
const NameTruth = "Truth"

var (
	angleExtensions        = []string{".tlt", ".rawtlt", ".txt", ".csv"}
	otherSidecarExtensions = []string{".mdoc", ".xf", ".aln", ".com"}
)

// Input is an open tilt series.
type Input struct {
	Series  *recon.Series
	Options recon.OpenOptions // what the user chose, as opposed to what was found
	Views   *Layer
}

func newInput(series *recon.Series, options recon.OpenOptions) *Input {
	views := &Layer{Name: "Tilt series", Volume: series.Views, Histogram: render.NewHistogram(series.Views.Data)}
	return &Input{Series: series, Options: options, Views: views}
}

// Name is the stack's file name.
func (in *Input) Name() string {
	if in.Series.StackPath == "" {
		return "Demo"
	}
	return filepath.Base(in.Series.StackPath)
}

// haul is what a worker read, before it enters the session.
type haul struct {
	input   *Input
	volumes []*Layer
	truth   *Layer
}

func (h *haul) addSeries(ctx context.Context, path, anglesPath string) error {
	series, err := recon.Open(path, recon.OpenOptions{AnglesPath: anglesPath, Interrupted: ctx.Err})
	if err == nil {
		h.input = newInput(series, recon.OpenOptions{AnglesPath: anglesPath})
	}
	return err
}

func (h *haul) addVolume(path string, notSeries error) error {
	volume, err := mrcio.Read(path)
	if err != nil {
		return err
	}
	layer := newLayer("", volume, "copy of "+filepath.Base(path), render.TiltRange{})
	layer.Path = path
	if notSeries != nil {
		layer.NotSeries = notSeries.Error()
	}
	h.volumes = append(h.volumes, layer)
	return nil
}

// Open takes stacks, volumes, sidecars and folders, as dropped. The first file
// with matching angles becomes the tilt series, and the others open as volumes.
func (s *Session) Open(paths ...string) {
	var images, sidecars []string
	var anglesPath string
	for _, path := range paths {
		path = absolute(path)
		switch extension := strings.ToLower(filepath.Ext(path)); {
		case slices.Contains(angleExtensions, extension):
			if anglesPath == "" || extension == ".tlt" {
				anglesPath = path
			}
			sidecars = append(sidecars, path)
		case slices.Contains(otherSidecarExtensions, extension):
			sidecars = append(sidecars, path)
		default:
			images = append(images, path)
		}
	}
	switch {
	case len(images) > 0:
		s.load(images[0], func(ctx context.Context, h *haul) error { return h.addImages(ctx, images, anglesPath) })
	case len(sidecars) > 0:
		current := s.CurrentFile()
		s.load(sidecars[0], func(ctx context.Context, h *haul) error {
			err := h.addSeries(ctx, sidecars[0], anglesPath)
			if err != nil && anglesPath != "" && current != "" {
				// Angles with no stack of their own are meant for the one on screen.
				return h.addSeries(ctx, current, anglesPath)
			}
			return err
		})
	}
}

func (h *haul) addImages(ctx context.Context, paths []string, anglesPath string) error {
	for _, path := range paths {
		var notSeries error
		if h.input == nil {
			if notSeries = h.addSeries(ctx, path, anglesPath); notSeries == nil {
				continue
			}
			meantAsSeries := anglesPath != "" && len(paths) == 1 || isFolder(path)
			if meantAsSeries || !lacksAngles(notSeries) {
				return notSeries
			}
		}
		if err := h.addVolume(path, notSeries); err != nil {
			return err
		}
	}
	return nil
}

// CurrentFile is the open stack, or else the latest volume's file, or empty.
func (s *Session) CurrentFile() string {
	if s.Input != nil {
		return s.Input.Series.StackPath
	}
	if len(s.Layers) > 0 {
		return s.Layers[len(s.Layers)-1].Path
	}
	return ""
}

// OpenSeries opens a file as a tilt series. If it finds no matching angles, it
// calls askForAngles, or fails if that is nil.
func (s *Session) OpenSeries(path, anglesPath string, askForAngles func()) {
	s.load(path, func(ctx context.Context, h *haul) error {
		err := h.addSeries(ctx, path, anglesPath)
		if lacksAngles(err) && askForAngles != nil {
			s.pool.Post(ctx, askForAngles)
			return nil
		}
		return err
	})
}

func lacksAngles(err error) bool {
	return errors.Is(err, recon.ErrNoAngles) || errors.Is(err, recon.ErrAngleCount)
}

// OpenVolume opens a file for viewing, whatever angles lie beside it. If it is
// the open tilt series, that is closed.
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

// OpenDemo simulates a tilt series, and opens it with its truth.
func (s *Session) OpenDemo() {
	s.load("the demo", func(_ context.Context, h *haul) error {
		series, truth, err := recon.Demo()
		if err != nil {
			return err
		}
		h.input = newInput(series, recon.OpenOptions{})
		h.truth = newLayer(NameTruth, truth, "the phantom of the Unwedge demo", render.TiltRange{})
		return nil
	})
}

// load reads before it asks or replaces anything, so that a bad file costs nothing.
func (s *Session) load(name string, read func(context.Context, *haul) error) {
	s.openingName = filepath.Base(name)
	s.opening.Submit(func(ctx context.Context) func() {
		var h haul
		err := read(ctx, &h)
		return func() {
			switch {
			case ctx.Err() != nil:
				s.changed()
			case err != nil:
				s.fail(err)
			case s.endsSeries(h):
				s.changed()
				s.Guard(func() { s.install(h) })
			default:
				s.install(h)
			}
		}
	})
	s.changed()
}

func (s *Session) endsSeries(h haul) bool {
	return h.input != nil || s.Input != nil &&
		slices.ContainsFunc(h.volumes, func(layer *Layer) bool { return layer.Path == s.Input.Series.StackPath })
}

func (s *Session) install(h haul) {
	if s.endsSeries(h) {
		s.reset()
	}
	if h.input != nil {
		s.Input, s.Warnings = h.input, slices.Clone(h.input.Series.Warnings)
		s.Sides = [2]string{NameWBP, NameRefined}
		s.backProject()
		if path := h.input.Series.StackPath; path != "" {
			s.hooks.Opened(path)
		}
	}
	for _, layer := range h.volumes {
		s.addFile(layer)
		s.hooks.Opened(layer.Path)
	}
	if h.truth != nil {
		s.put(h.truth)
		s.Truth = NameTruth
		if s.Sides[0] == "" {
			s.Sides[0] = NameTruth
		}
	}
	s.changed()
}

// Close empties the session, after asking if that would lose something.
func (s *Session) Close() {
	s.Guard(func() {
		s.opening.Cancel()
		s.reset()
		s.changed()
	})
}

// reset drops the data, and the settings that only make sense with them.
func (s *Session) reset() {
	s.projecting.Cancel()
	s.training.Cancel()
	s.Input, s.Layers, s.Sides, s.Truth = nil, nil, [2]string{}, ""
	s.Training, s.Warnings = Training{}, nil
	s.Settings.Thickness, s.Settings.FlipAngles, s.Settings.Exclude = 0, false, nil
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// ByAngle lists the views in order of their angles.
func (in *Input) ByAngle() []int {
	order := make([]int, len(in.Series.Angles))
	floats.ArgsortStable(slices.Clone(in.Series.Angles), order)
	return order
}
