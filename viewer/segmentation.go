package viewer

import (
	"image/color"
	"slices"

	"github.com/unwedge/unwedge/viewer/render"
)

// Segmentation is a volume of labels that lies over both sides.
type Segmentation struct {
	ID     string // the name that the user sees
	Labels *render.Labels
	Grid   render.Grid // where it lies in the view's world
	Style  SegmentationStyle
}

// SegmentationStyle is how a segmentation is drawn, as a project keeps it.
type SegmentationStyle struct {
	Hidden  bool         `json:"hidden,omitempty"`
	Outline bool         `json:"outline,omitempty"`
	Opacity float64      `json:"opacity"`
	Labels  []LabelStyle `json:"labels"` // The first is that of label 1.
}

// LabelStyle is how one label is drawn.
type LabelStyle struct {
	Name   string      `json:"name"` // the label's value in its file
	Colour color.NRGBA `json:"colour"`
	Hidden bool        `json:"hidden,omitempty"`
}

// drawn returns the segmentation as a scene holds it.
func (s Segmentation) drawn() render.Segmentation {
	drawn := render.Segmentation{Labels: s.Labels, Grid: s.Grid, Opacity: s.Style.Opacity, Outline: s.Style.Outline}
	for i, label := range s.Style.Labels {
		if !label.Hidden {
			drawn.Colours[i+1] = label.Colour
		}
	}
	return drawn
}

// drawnSegmentations returns the visible segmentations. The list keeps its address for as long as it looks the same.
func (s *State) drawnSegmentations() *render.Segmentations {
	var list render.Segmentations
	for _, segmentation := range s.Segmentations {
		if !segmentation.Style.Hidden {
			list = append(list, segmentation.drawn())
		}
	}
	if !slices.Equal(list, s.drawn.All()) {
		s.drawn = &list
	}
	return s.drawn
}
