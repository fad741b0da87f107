package gui

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unwedge/unwedge/gui/internal/pane"
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// fill gives the panes their scenes, which depend on their sizes too.
func (s *stage) fill() {
	for side, panes := range s.panes {
		s.headers[side].sync()
		for aspect, shown := range panes {
			if at := (cell{side, viewer.Aspect(aspect)}); s.layout.shows(at) {
				shown.Set(s.contents(at, s.layout.arrangement))
			} else {
				shown.Set(render.Scene{}, pane.Marks{}) // A hidden pane must not keep a volume in memory.
			}
		}
	}
}

// span returns the width and height, in the world's units, that a pane shows at a zoom of 1. Planes
// that are on screen together share one scale.
func (s *stage) span(at cell) [2]float64 {
	if at.aspect >= viewer.Fourier {
		return s.w.view.Extent(render.XY)
	}
	var perUnit float64
	for _, aspect := range []viewer.Aspect{viewer.XY, viewer.XZ, viewer.YZ} {
		if size := s.panes[at.side][aspect].Size(); s.layout.shows(cell{at.side, aspect}) {
			extent := s.w.view.Extent(render.Plane(aspect))
			perUnit = max(perUnit, extent[0]/float64(max(size.Width, 1)), extent[1]/float64(max(size.Height, 1)))
		}
	}
	size := s.panes[at.side][at.aspect].Size()
	return [2]float64{perUnit * float64(size.Width), perUnit * float64(size.Height)}
}

func (s *stage) contents(at cell, a arrangement) (render.Scene, pane.Marks) {
	state := s.w.view
	shown := s.w.session.Layers.Shown()
	marks := pane.Marks{Expanded: s.expanded != nil}
	span := s.span(at)
	switch state.EffectiveMode() {
	case viewer.Swipe:
		marks.Footers = [2]string{shown[0].ID, shown[1].ID}
	case viewer.Blink:
		at.side = state.Blinked
		marks.Footers[0] = shown[at.side].ID
	case viewer.Difference:
		marks.Footers[0] = shown[1].ID + " − " + shown[0].ID
	}
	isStrip := a.xyz && a.only == viewer.AllAspects && at.aspect != viewer.XY
	if isStrip {
		marks.Footers = [2]string{} // A narrow pane has no room for them.
	}
	layer := shown[at.side]
	if layer == nil {
		if a.only != viewer.AllAspects || at.aspect == viewer.XY {
			marks.Message = s.whyEmpty(at.side)
		}
		return render.Scene{}, marks
	}
	if at.aspect == viewer.Fourier {
		marks.Title = "Fourier"
		marks.Across = "kx"
		marks.Up = "kz"
		marks.Measured = layer.Measured
		if other := shown[1-at.side]; other != nil && layer.ID == s.w.session.Layers.Truth {
			marks.Measured = other.Measured
		}
		return state.FourierScene(at.side), marks
	}
	if layer.Glimpse && at.aspect > viewer.XZ { // Only XY and XZ can be read without the whole file.
		marks.Message = "Reading…"
		return render.Scene{}, marks
	}
	scene := state.Scene(at.side, state.Slice(at.aspect), span)
	marks.Title = at.aspect.String()
	marks.ScaleBar = at.aspect == viewer.XY || a.only != viewer.AllAspects
	if marks.ScaleBar && state.AutoSmoothing() {
		marks.Title += smoothingWords(scene)
	}
	marks.Brush = s.w.mask.brush(at.aspect).Radius
	marks.CrossHair = s.crossHair
	marks.Cross = state.Point
	if state.Ruler.Aspect == at.aspect {
		marks.Ruler = state.Ruler.Ends
	}
	if at.aspect == viewer.Solid {
		scene = state.SolidScene(at.side)
		marks.CrossHair = false
		marks.Title = "3D: x is red, y green, z blue"
		if state.Camera.NoBox {
			marks.Title = "3D"
		}
		marks.Footers[0] = cmp.Or(marks.Footers[0], s.sliders.solid.words(at.side))
	}
	if at.aspect > viewer.Fourier {
		if layer.Blocks != nil {
			marks.Message = "A large volume's preview has only XY, XZ and YZ"
		}
		return scene, marks
	}
	across, up, _ := render.Plane(at.aspect).Axes()
	marks.Across, marks.Up = render.AxisName(across), render.AxisName(up)
	if !scene.Picture.Section(scene.Slice).Exists() {
		marks.Message = "Outside this volume"
	} else if previewed, moved := viewer.NearestPreview(&scene); moved {
		marks.Footers[0] = previewed.String()
		marks.CrossHair = false
		if !isStrip {
			marks.Footers[0] += ", the nearest preview"
		}
	}
	return scene, marks
}

// smoothingWords describes a scene's slab and low-pass, to follow a title. The sliders give only those of the noisier side.
func smoothingWords(scene render.Scene) (words string) {
	if slab := scene.Picture.Section(scene.Slice).Slab; slab > 1 {
		words = fmt.Sprint(", slab ", slab)
	}
	return words + lowPassWords(scene.LowPass, scene.Picture.Grid)
}

// lowPassWords names a filter after other words. It is empty for none.
func lowPassWords(wavelength float64, grid render.Grid) string {
	if wavelength == 0 {
		return ""
	}
	return ", low-pass " + wavelengthWords(wavelength, grid)
}

func wavelengthWords(wavelength float64, grid render.Grid) string {
	if grid.Calibrated {
		return fmt.Sprintf("%.0f Å", wavelength)
	}
	return fmt.Sprintf("%.0f px", wavelength)
}

func (s *stage) whyEmpty(side int) string {
	switch name := s.w.session.Layers.Sides[side]; {
	case name == session.LayerRefined && s.w.session.Training.Running():
		return "The first preview is on its way…"
	case s.w.session.SetAside(s.w.session.Layers.Get(name)):
		return "Hidden, as it is out of date"
	case name == session.LayerRefined && s.w.session.Model != nil:
		return "Press Apply to fill the wedge"
	case name == session.LayerRefined:
		return "Press Refine to fill the wedge"
	case name == "":
		return "Choose a volume above"
	case s.w.session.Activity().Words != "":
		return s.w.session.Activity().Words + "…"
	default:
		return fmt.Sprintf("No %s with these settings", name)
	}
}

func (s *stage) reportOnScreen(a arrangement) {
	baseline := s.w.session.Layers.Baseline()
	if baseline == nil {
		return
	}
	planes := []render.Plane{render.XY, render.XZ, render.YZ}
	if a.only != viewer.AllAspects && a.only < viewer.Fourier {
		planes = slices.Compact([]render.Plane{render.Plane(a.only), render.XZ}) // The Fourier plots need XZ.
	}
	var boxes []recon.Box
	for _, plane := range planes {
		boxes = append(boxes, s.w.view.OnScreen(baseline.Viewed(), plane))
	}
	s.w.session.Training.LookAt(boxes)
}
