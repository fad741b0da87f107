package session

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/measure"
	"github.com/unwedge/unwedge/viewer/render"
)

// The names of the layers that a session makes.
const (
	NameWBP          = "WBP"
	NameSIRT         = "SIRT"
	NameInput        = "Input" // the mean of half-set tomograms
	NameRefined      = "DeepDeWedge"
	NameDisagreement = "Disagreement"
	NameTruth        = "Truth"
)

// Layer is a volume that either side can show. It never changes once it is in
// a session, so workers may read it.
type Layer struct {
	Name   string
	Volume *mrcio.Volume
	Label  string // how it was made, for an MRC header

	Path      string // for a file opened for viewing
	NotSeries error  // why that file wasn't taken for a tilt series

	Refined bool // by DeepDeWedge, in whole or in part, finished or not
	Epoch   int  // for a preview made in training

	// Blocks are all there is of a large volume's preview. Volume then gives only the shape.
	Blocks *render.Blocks

	// These are for finished runs, and each is optional.
	Record       *recon.Record
	Disagreement *Layer
	HalvesFSC    []measure.Shell

	Histogram *render.Histogram
	Spectrum  *mrcio.Volume
	Measured  render.TiltRange

	made *recon.Provenance // nil if it isn't known to come from the session's input
}

// newLayer measures a volume, so it belongs on a worker.
func newLayer(name string, volume *mrcio.Volume, label string, measured render.TiltRange) *Layer {
	return &Layer{
		Name: name, Volume: volume, Label: label, Measured: measured,
		Histogram: render.NewHistogram(volume.Data), Spectrum: render.Spectrum(volume),
	}
}

func resultLayer(name string, result *recon.Result, made *recon.Provenance, measured render.TiltRange) *Layer {
	layer := newLayer(name, result.Volume, result.Label, measured)
	layer.Record, layer.made = result.Record, made
	return layer
}

func refinedLayer(result *recon.Result, made *recon.Provenance, measured render.TiltRange) *Layer {
	layer := resultLayer(NameRefined, result, made, measured)
	layer.Refined = true
	if result.Disagreement != nil {
		layer.setDisagreement(result.Disagreement)
	}
	if halves := result.Halves; halves[0] != nil {
		layer.HalvesFSC, _ = measure.FSC(halves[0], halves[1]) // What is undefined isn't plotted.
	}
	return layer
}

func (l *Layer) setDisagreement(volume *mrcio.Volume) {
	if render.Shape(volume) == render.Shape(l.Volume) {
		l.Disagreement = newLayer(NameDisagreement, volume, "Unwedge DeepDeWedge: disagreement of the halves and flips", l.Measured)
		l.Disagreement.made = l.made
	}
}

func named(name string) func(*Layer) bool {
	return func(layer *Layer) bool { return layer.Name == name }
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
		switch {
		case layer.Name == name:
			return layer
		case name == NameDisagreement && layer.Disagreement != nil:
			return layer.Disagreement
		}
	}
	if part := s.shownPart(); part != nil && part.Name == name {
		return part
	}
	return nil
}

// Baseline is the input's WBP or its mean, or nil.
func (s *Session) Baseline() *Layer {
	if s.Input == nil {
		return nil
	}
	return s.Layer(s.Input.baseline())
}

// Shown returns the layer on each side, or nil.
func (s *Session) Shown() (shown [2]*Layer) {
	for side, name := range s.Sides {
		shown[side] = s.Layer(name)
		if part := s.shownPart(); part != nil && name == NameRefined {
			shown[side] = part
		}
		if s.SetAside(shown[side]) {
			shown[side] = nil
		}
	}
	return shown
}

// Choices lists the names that a side can take: results, files, then earlier epochs.
func (s *Session) Choices() []string {
	var names, epochs []string
	switch {
	case s.HasViews():
		names = []string{NameWBP, NameSIRT, NameRefined}
	case s.Input != nil:
		names = []string{NameInput, NameRefined}
	}
	if s.Layer(NameDisagreement) != nil {
		names = append(names, NameDisagreement)
	}
	for _, layer := range s.Layers {
		switch {
		case slices.Contains(names, layer.Name):
		case layer.Epoch > 0:
			epochs = append(epochs, layer.Name)
		default:
			names = append(names, layer.Name)
		}
	}
	return append(names, epochs...)
}

// Exportable lists the layers that exist now in whole, and the part on show.
func (s *Session) Exportable() []string {
	names := slices.DeleteFunc(s.Choices(), func(name string) bool { return s.Layer(name) == nil || s.Layer(name).Blocks != nil })
	if part := s.shownPart(); part != nil {
		names = append(names, part.Name)
	}
	return names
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
	s.remove(named(name))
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
	var usual [2]string
	if s.Input != nil {
		usual = [2]string{s.Input.baseline(), NameRefined}
	}
	for side, name := range s.Sides {
		if !slices.Contains(choices, name) {
			s.Sides[side] = usual[side]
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
	base := safefile.Printable(filepath.Base(layer.Path))
	layer.Name = base
	for copies := 2; ; copies++ {
		other := s.Layer(layer.Name)
		if other == nil && !slices.Contains(s.Choices(), layer.Name) || other != nil && other.Path == layer.Path {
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
