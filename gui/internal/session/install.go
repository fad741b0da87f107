package session

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/recon"
)

// loaded holds the files that a worker has read, before they enter the session.
type loaded struct {
	input         *Input
	volumes       []*Layer
	segmentations []*Segmentation
	truth         *Layer
	mask          *Mask
	model         *Model
	several       []string     // series for the queue
	points        []string     // files of points to import
	picked        picks.Stored // a project's points
	// restore, if set, applies a project's or a batch's settings after everything else has been installed.
	restore func(*Session)
	adjust  func(*Session) // changes the settings after the open input has been prepared again

	stakes
	progress func(share float64)
}

// preparesAgain reports whether the open input, which may be nil, has been read once more.
func (got *loaded) preparesAgain(open *Input) bool {
	return got.input != nil && got.restore == nil && open != nil && got.input.Origin.Path == open.Origin.Path
}

// replaces reports whether the open input, which may be nil, must be closed to make room for what was read.
func (got *loaded) replaces(open *Input) bool {
	isOpenInput := func(layer *Layer) bool { return open != nil && layer.Path == open.Origin.Path }
	return !got.preparesAgain(open) && (got.input != nil || got.restore != nil || slices.ContainsFunc(got.volumes, isOpenInput))
}

func (s *Session) install(got loaded) {
	fresh := got.replaces(s.Input)
	if fresh {
		s.reset()
	} else if got.input != nil {
		s.makeWayFor(got.input)
	}
	if got.input != nil {
		s.Input = got.input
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
		s.Segmentations.Close(layer.Path)
		if got.restore == nil {
			s.hooks.Opened(layer.Path)
		}
	}
	for _, segmentation := range got.segmentations {
		s.Segmentations.add(segmentation)
		if s.Input != nil || len(s.Layers.All) > 1 {
			s.Layers.remove(func(layer *Layer) bool { return layer.Path == segmentation.Path })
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
		got.restore(s)
	}
	if fresh {
		s.Document.kept = s.Document.snapshot()
		s.Masks.present = s.Mask
	}
	if source, found := s.pointSource(); found {
		s.Points.Attach(source, got.picked)
	}
	if got.input != nil {
		s.baselines.backProject()
	}
	if got.adjust != nil && !fresh {
		got.adjust(s)
	}
	if len(got.points) > 0 {
		s.Points.Import(got.points...)
	}
	if len(got.several) > 0 {
		s.hooks.Several(got.several)
	}
	s.changed()
}

// makeWayFor readies the session for a new preparation of the open input, and keeps all work that stays valid.
func (s *Session) makeWayFor(input *Input) {
	if s.Training.outdatedBy(input) {
		s.Training.lane.Cancel()
		s.Training.abandonRun()
	}
	input.formerWarnings = slices.Concat(s.Input.formerWarnings, s.Input.Warnings)
	s.baselines.drop()
	s.Forecast.forget()
	s.Settings = rebinned(s.Settings, s.Input, input)
}

// pointSource returns the stack or else the first volume that is open, and reports whether there is one.
func (s *Session) pointSource() (source picks.Source, found bool) {
	if s.Input != nil {
		return picks.Source{Path: s.Input.Origin.Path, Samples: s.Input.samples, Project: s.Document.Path}, true
	}
	for _, layer := range s.Layers.All {
		if layer.Path != "" {
			source = layer.pickedIn
			source.Project = s.Document.Path
			return source, source.Path != ""
		}
	}
	return source, false
}

// rebinned returns settings in which the thickness and the region cover the same part of the specimen at a new binning.
func rebinned(settings recon.Settings, from, to *Input) recon.Settings {
	if from.Series == nil || to.Series == nil {
		settings.Thickness, settings.Region, settings.Exclude, settings.FlipAngles = 0, recon.Region{}, nil, false
		return settings
	}
	scale := float64(from.bin()) / float64(to.bin())
	// A size of 0 means the default, and stays 0.
	size := func(voxels int) int { return max(min(voxels, 1), int(math.Round(scale*float64(voxels)))) }
	width, height := to.Series.FieldSize()
	region := settings.Region
	region.X, region.Y = min(int(scale*float64(region.X)), width-1), min(int(scale*float64(region.Y)), height-1)
	region.Width, region.Height = min(size(region.Width), width-region.X), min(size(region.Height), height-region.Y)
	settings.Thickness = size(settings.Thickness)
	settings.Region = region
	settings.Exclude = slices.DeleteFunc(slices.Clone(settings.Exclude), func(view int) bool { return view >= to.Series.Views.NZ })
	return settings
}
