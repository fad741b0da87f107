package session

import (
	"slices"

	"github.com/unwedge/unwedge/viewer"
)

// Layer returns the layer of an ID, or nil.
func (s *Session) Layer(id string) *Layer {
	if part := s.Parts.shown(); part != nil && part.ID == id {
		return part
	}
	return s.Layers.get(id)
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
	for side, name := range s.Layers.Sides {
		shown[side] = s.Layer(name)
		if part := s.Parts.shown(); part != nil && name == LayerRefined {
			shown[side] = part
		}
		if s.SetAside(shown[side]) {
			shown[side] = nil
		}
	}
	return shown
}

// Exportable lists the layers that exist now in whole, and the part on show.
func (s *Session) Exportable() []string {
	names := slices.DeleteFunc(s.Layers.Choices(), func(name string) bool { return s.Layer(name) == nil || s.Layer(name).Blocks != nil })
	if part := s.Parts.shown(); part != nil {
		names = append(names, part.ID)
	}
	return names
}

// Show puts a layer on a side.
func (s *Session) Show(side int, name string) {
	s.Layers.Sides[side] = name
	s.changed()
}

// SetTruth names the layer to score against; an empty name means none.
func (s *Session) SetTruth(name string) {
	s.Layers.Truth = name
	s.changed()
}

// CloseLayer drops a layer.
func (s *Session) CloseLayer(name string) {
	if s.Input == nil && len(s.Layers.All) == 1 {
		s.Close()
		return
	}
	s.Layers.remove(named(name))
	s.changed()
}

// ShowPart chooses what the refined volume's side shows of it, once it is finished.
func (s *Session) ShowPart(part Part) {
	s.Parts.Chosen = part
	s.Layers.showRefined()
	s.changed()
}

// Feed gives a view all that it is to show.
func (s *Session) Feed(view *viewer.State) {
	var shown [2]*viewer.Layer
	view.Extras, view.Mask = [2]viewer.Extra{}, viewer.Mask{}
	for side, layer := range s.Shown() {
		if layer != nil {
			shown[side], view.Extras[side] = layer.Viewed(), viewer.Extra{Disagreement: layer.Disagreement.Viewed(), Blend: s.Strengths.Blend(layer)}
		}
	}
	baseline := s.Baseline()
	if s.Mask != nil && baseline != nil && s.Mask.volume.NZ == baseline.Volume.NZ {
		view.Mask = viewer.Mask{Volume: s.Mask.volume, Corner: [3]int{-s.Settings.Region.X, -s.Settings.Region.Y}}
	}
	view.Follow(baseline.Viewed(), shown)
	s.Points.follow(view)
	s.Document.view = view
	if saved := s.Document.viewToRestore; saved != nil && s.Points.Ready() {
		view.Restore(*saved)
		s.Document.viewToRestore = nil
	}
}
