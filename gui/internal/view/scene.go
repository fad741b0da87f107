package view

import (
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/viewer/render"
)

// EffectiveMode is Mode, or SideBySide while the sides don't allow it.
func (s *State) EffectiveMode() Mode {
	if !s.Allows(s.Mode) {
		return SideBySide
	}
	return s.Mode
}

// Allows tells whether the sides can be compared in a mode.
func (s *State) Allows(mode Mode) bool {
	if mode == Difference {
		return session.Comparable(s.shown[0], s.shown[1])
	}
	return mode == SideBySide || s.shown[0] != nil && s.shown[1] != nil
}

// Picture is a side's slice through the point.
func (s *State) Picture(side int, plane render.Plane) render.Picture {
	layer := s.shown[side]
	if layer == nil {
		return render.Picture{}
	}
	_, _, through := plane.Axes()
	section := render.Section{Volume: layer.Volume, Blocks: layer.Blocks, Plane: plane, Index: s.PointIn(layer)[through], Slab: s.Slab}
	return render.Picture{Section: section, Contrast: s.Contrast(side), Tint: s.tint(layer)}
}

// tint starts at the median disagreement, so that only the doubtful places stand out.
func (s *State) tint(layer *session.Layer) render.Tint {
	if !s.Tint || layer.Disagreement == nil {
		return render.Tint{}
	}
	histogram := layer.Disagreement.Histogram
	return render.Tint{Volume: layer.Disagreement.Volume, Contrast: render.Contrast{Black: histogram.Median, White: histogram.Auto.White}}
}

// SliceScene is what a side's pane of a plane shows; modes that merge the sides
// ignore side. A pane that is alone fits its own plane, and the others share a scale.
func (s *State) SliceScene(side int, plane render.Plane, alone bool) render.Scene {
	across, up, _ := plane.Axes()
	scene := s.merge(side, func(side int) render.Picture { return s.Picture(side, plane) })
	scene.Extent = [2]int{max(s.Frame[0], s.Frame[2]), max(s.Frame[1], s.Frame[2])}
	if alone {
		scene.Extent = [2]int{s.Frame[across], s.Frame[up]}
	}
	scene.Zoom, scene.Pan, scene.Smooth = s.Zoom, [2]float64{s.Pan[across], s.Pan[up]}, s.Smooth
	return scene
}

// FourierScene is what a side's Fourier pane shows. Both sides take the first one's scale.
func (s *State) FourierScene(side int) render.Scene {
	reference := s.shown[0]
	if reference == nil {
		reference = s.shown[1]
	}
	if reference == nil {
		return render.Scene{}
	}
	contrast := render.SpectrumContrast(reference.Spectrum)
	scene := s.merge(side, func(side int) render.Picture {
		if s.shown[side] == nil {
			return render.Picture{}
		}
		return render.Picture{Section: render.Section{Volume: s.shown[side].Spectrum}, Contrast: contrast, Palette: render.Heat}
	})
	if spectrum := scene.Picture.Volume; spectrum != nil {
		// Half a sample of pan puts zero frequency at the pane's centre.
		scene.Extent, scene.Zoom, scene.Pan = [2]int{spectrum.NX, spectrum.NY}, 1, [2]float64{0.5, 0.5}
		scene.Smooth = s.Smooth
	}
	return scene
}

func (s *State) merge(side int, picture func(side int) render.Picture) render.Scene {
	switch s.EffectiveMode() {
	case Swipe:
		return render.Scene{Picture: picture(0), Other: picture(1), Split: s.Split}
	case Blink:
		return render.Scene{Picture: picture(s.Blinked)}
	case Difference:
		first, difference := picture(0), picture(1)
		reach := (first.Contrast.White - first.Contrast.Black) / 2
		difference.Minus, difference.Palette = first.Volume, render.Diverging
		difference.Tint = render.Tint{}
		difference.Contrast = render.Contrast{Black: -reach, White: reach}
		return render.Scene{Picture: difference}
	}
	return render.Scene{Picture: picture(side)}
}

// Figure is the sides as a figure, through the point.
func (s *State) Figure() render.Figure {
	figure := render.Figure{Slab: s.Slab}
	for side, layer := range s.shown {
		if layer == nil {
			continue
		}
		if len(figure.Rows) == 0 {
			figure.Point = s.PointIn(layer)
		}
		figure.Rows = append(figure.Rows, render.FigureRow{
			Label: layer.Title(), Volume: layer.Volume, Blocks: layer.Blocks, Spectrum: layer.Spectrum,
			Contrast: s.Contrast(side), Measured: layer.Measured, Tint: s.tint(layer),
		})
	}
	return figure
}
