package session

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer/render"
)

// The names of the layers that a session makes.
const (
	NameWBP     = "WBP"
	NameRefined = "DeepDeWedge"
)

// Layer is a volume that either side can show. It never changes once it is in
// a session, so workers may read it.
type Layer struct {
	Name   string
	Volume *mrcio.Volume
	Label  string // how it was made, for an MRC header

	Path      string // for a file opened for viewing
	NotSeries string // why that file wasn't taken for a tilt series
	Epoch     int    // for a preview made in training

	Histogram *render.Histogram
	Spectrum  *mrcio.Volume
	Measured  render.TiltRange
}

// newLayer measures a volume, so it belongs on a worker.
func newLayer(name string, volume *mrcio.Volume, label string, measured render.TiltRange) *Layer {
	return &Layer{
		Name: name, Volume: volume, Label: label, Measured: measured,
		Histogram: render.NewHistogram(volume.Data), Spectrum: render.Spectrum(volume),
	}
}

// Title is the name, and for the live preview its epoch too.
func (l *Layer) Title() string {
	if l.Name == NameRefined && l.Epoch > 0 {
		return fmt.Sprintf("%s, epoch %d", l.Name, l.Epoch)
	}
	return l.Name
}

// Layer returns the layer of a name, or nil.
func (s *Session) Layer(name string) *Layer {
	for _, layer := range s.Layers {
		if layer.Name == name {
			return layer
		}
	}
	return nil
}

// Shown returns the layer on each side, or nil.
func (s *Session) Shown() [2]*Layer {
	return [2]*Layer{s.Layer(s.Sides[0]), s.Layer(s.Sides[1])}
}

// Choices lists the names that a side can take: results, files, then earlier epochs.
func (s *Session) Choices() []string {
	var names, epochs []string
	if s.Input != nil {
		names = []string{NameWBP, NameRefined}
	}
	for _, layer := range s.Layers {
		switch {
		case layer.Name == NameWBP || layer.Name == NameRefined:
		case layer.Epoch > 0:
			epochs = append(epochs, layer.Name)
		default:
			names = append(names, layer.Name)
		}
	}
	return append(names, epochs...)
}

// Show puts a layer on a side.
func (s *Session) Show(side int, name string) {
	s.Sides[side] = name
	s.changed()
}

// SetTruth names the layer to score against; an empty name means none.
func (s *Session) SetTruth(name string) {
	s.Truth = name
	s.changed()
}

// CloseLayer drops a layer.
func (s *Session) CloseLayer(name string) {
	s.remove(func(layer *Layer) bool { return layer.Name == name })
	s.changed()
}

// put adds a layer, in the place of any of its name.
func (s *Session) put(layer *Layer) {
	if at := slices.Index(s.Layers, s.Layer(layer.Name)); at >= 0 {
		s.Layers[at] = layer
		return
	}
	s.Layers = append(s.Layers, layer)
}

// remove drops layers, and gives a side that showed one its usual layer again.
func (s *Session) remove(unwanted func(*Layer) bool) {
	s.Layers = slices.DeleteFunc(s.Layers, unwanted)
	choices := s.Choices()
	for side, usual := range [2]string{NameWBP, NameRefined} {
		if !slices.Contains(choices, s.Sides[side]) {
			s.Sides[side] = ""
			if s.Input != nil {
				s.Sides[side] = usual
			}
		}
	}
	if s.Sides[0] == "" {
		s.Sides = [2]string{s.Sides[1], ""}
	}
	if s.Sides[0] == "" && len(choices) > 0 {
		s.Sides[0] = choices[0]
	}
	if s.Layer(s.Truth) == nil {
		s.Truth = ""
	}
}

// addFile adds a volume from a file under a name of its own. A file that is
// open already is replaced, since it may have been rewritten.
func (s *Session) addFile(layer *Layer) {
	base := filepath.Base(layer.Path)
	layer.Name = base
	for copies := 2; ; copies++ {
		other := s.Layer(layer.Name)
		if other == nil && layer.Name != NameWBP && layer.Name != NameRefined || other != nil && other.Path == layer.Path {
			break
		}
		layer.Name = fmt.Sprintf("%s (%d)", base, copies)
	}
	s.put(layer)

	isTruth := strings.Contains(strings.ToLower(base), "truth")
	if isTruth {
		s.Truth = layer.Name
	}
	switch {
	case slices.Contains(s.Sides[:], layer.Name), isTruth && s.Input != nil:
	case s.Sides[0] == "", s.Layer(NameRefined) != nil:
		s.Sides[0] = layer.Name
	default:
		s.Sides[1] = layer.Name
	}
}
