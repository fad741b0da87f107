package session

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// Segmentation is a file of labels that lies over the volumes. The window may change its style.
type Segmentation struct {
	viewer.Segmentation
	Path     string
	Mirrored [2]bool // in y and in z, against the file
	Problem  error   // why it can't be placed over the present tomogram, which hides it

	header render.Grid
	placed bool // It has lain over a tomogram.
}

// Mirror turns the labels over, in y for 0 and in z for 1. Programs disagree on which way a TIFF's rows run.
func (s *Segmentation) Mirror(axis int) {
	s.Mirrored[axis] = !s.Mirrored[axis]
	s.Labels = s.Labels.Mirrored(axis == 0, axis == 1)
}

// newSegmentation converts a file's volume. It belongs on a worker.
func newSegmentation(path string, volume *mrcio.Volume, labelling viewer.Labelling) *Segmentation {
	s := &Segmentation{Path: path, header: render.GridOf(volume)}
	var names []string
	s.ID = FileName(path)
	s.Labels, names = labelling.Labels(volume)
	s.Style = viewer.NewSegmentationStyle(names)
	return s
}

// Segmentation opens a file as a segmentation, whatever its values suggest.
func (o *Opener) Segmentation(path string) {
	o.load(path, func(_ context.Context, got *loaded) error { return got.addSegmentation(path) })
}

func (got *loaded) addSegmentation(path string) error {
	volume, err := readVolume(path)
	if err != nil {
		return err
	}
	labelling, _, err := viewer.LabellingOf(volume)
	if err != nil {
		return fmt.Errorf("%s: %w; open it as a volume, which Layers can lay over another", path, err)
	}
	got.segmentations = append(got.segmentations, newSegmentation(path, volume, labelling))
	return nil
}

// addDropped reads a file as a segmentation if its values say that it is one, and otherwise as a volume.
func (got *loaded) addDropped(path string, notSeries error) error {
	volume, err := readVolume(path)
	if err != nil {
		return err
	}
	if labelling, certain, _ := viewer.LabellingOf(volume); certain && !isTruth(path) && !got.isOpen(path) {
		got.segmentations = append(got.segmentations, newSegmentation(path, volume, labelling))
	} else {
		got.addRead(path, volume, notSeries)
	}
	return nil
}

func isTruth(path string) bool { return strings.Contains(strings.ToLower(FileName(path)), "truth") }

// addKeptSegmentation reads a project's segmentation, and gives it the style that it had.
func (got *loaded) addKeptSegmentation(kept project.Segmentation) error {
	if err := got.addSegmentation(kept.Path); err != nil {
		return err
	}
	s := got.segmentations[len(got.segmentations)-1]
	s.Style.Adopt(kept.SegmentationStyle)
	s.placed = true
	for axis, mirrored := range kept.Mirrored {
		if mirrored {
			s.Mirror(axis)
		}
	}
	return nil
}

// Segmentations holds the open segmentations, and keeps them in place over the tomogram.
type Segmentations struct {
	All []*Segmentation

	layers *Layers
	failed func(error)
}

// add takes a segmentation, in place of anything that was open from its file. A new one gets colours that the others don't have.
func (all *Segmentations) add(s *Segmentation) {
	all.Close(s.Path)
	s.ID = uniqueName(s.ID, func(name string) bool {
		return slices.ContainsFunc(all.All, func(other *Segmentation) bool { return other.ID == name })
	})
	if !s.placed {
		taken := 0
		for _, other := range all.All {
			taken += len(other.Style.Labels)
		}
		s.Style.ColourFrom(taken)
	}
	all.All = append(all.All, s)
}

// Close drops the segmentation from a file, if there is one.
func (all *Segmentations) Close(path string) {
	all.All = slices.DeleteFunc(all.All, func(s *Segmentation) bool { return s.Path == path })
}

// follow places the segmentations. It refuses a new one that can't be placed, and only hides one that could be before.
func (all *Segmentations) follow() {
	field := all.layers.field()
	if field == (render.Grid{}) {
		return
	}
	for _, s := range slices.Clone(all.All) {
		s.Grid, s.Problem = viewer.Place(s.header, field)
		if s.Problem != nil && !s.placed {
			all.Close(s.Path)
			all.failed(fmt.Errorf("%s: %w", s.Path, s.Problem))
		}
		s.placed = true
	}
}

// shown returns the segmentations that have a place.
func (all *Segmentations) shown() (shown []viewer.Segmentation) {
	for _, s := range all.All {
		if s.Problem == nil && s.Grid != (render.Grid{}) {
			shown = append(shown, s.Segmentation)
		}
	}
	return shown
}

func (all *Segmentations) describe() (kept []project.Segmentation) {
	for _, s := range all.All {
		style := s.Style
		style.Labels = slices.Clone(style.Labels)
		kept = append(kept, project.Segmentation{Path: s.Path, Mirrored: s.Mirrored, SegmentationStyle: style})
	}
	return kept
}
