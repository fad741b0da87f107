package gui

import (
	"fmt"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/gui/internal/pane"
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

const blinkInterval = 600 * time.Millisecond

// cell names a pane. Modes that merge the sides use the first side's panes.
type cell struct {
	side   int
	aspect viewer.Aspect
}

// stage is the panes, with a header for each side and the sliders.
type stage struct {
	w       *window
	content *fyne.Container
	grid    *fyne.Container
	layout  *gridLayout
	headers [2]*sideHeader
	panes   [2][viewer.AspectCount]*pane.Pane
	sliders *sliders
	blinker *repeater

	expanded  *cell // the pane that fills the window
	current   cell  // the pane last pointed at, which exports and F take
	crossHair bool
	ruling    bool
	rulers    [viewer.AspectCount][2]r3.Vec
}

func newStage(w *window) *stage {
	s := &stage{w: w, crossHair: true, sliders: newSliders(w)}
	s.grid = container.NewWithoutLayout()
	for side := range s.panes {
		s.headers[side] = newSideHeader(w, side)
		s.grid.Add(s.headers[side].content)
		for aspect := range viewer.AspectCount {
			s.panes[side][aspect] = pane.New(w.pool, s.events(cell{side, aspect}))
			s.grid.Add(s.panes[side][aspect])
		}
	}
	s.layout = &gridLayout{stage: s}
	s.grid.Layout = s.layout
	s.blinker = w.newRepeater(blinkInterval, func() { w.view.Blinked = 1 - w.view.Blinked })
	s.content = container.NewBorder(nil, s.sliders.content, nil, nil, s.grid)
	return s
}

func (s *stage) events(at cell) pane.Events {
	w, state := s.w, s.w.view
	act := func(change func()) {
		s.current = at
		w.commitTyping()
		w.act(change)()
	}
	events := pane.Events{
		Enter:  w.releaseKeys,
		Expand: func() { act(s.toggleExpanded) },
		Split:  func(share float64) { act(func() { state.Split = share }) },
	}
	if at.aspect == viewer.Fourier {
		return events
	}
	plane := render.Plane(at.aspect)
	_, _, through := plane.Axes()
	events.Point = func(place r3.Vec) { act(func() { state.PointAt(place) }) }
	events.Pan = func(offset r3.Vec) { act(func() { state.PanBy(offset) }) }
	events.Step = func(slices int) { act(func() { state.Step(through, slices) }) }
	events.Zoom = func(factor float64, about r3.Vec) { act(func() { state.ZoomAbout(factor, about) }) }
	events.Rule = func(from, to r3.Vec) { act(func() { s.rulers[at.aspect] = [2]r3.Vec{from, to} }) }
	return events
}

func (s *stage) reset() {
	s.expanded, s.current = nil, cell{}
	s.clearRulers()
}

func (s *stage) clearRulers() { s.ruling, s.rulers = false, [viewer.AspectCount][2]r3.Vec{} }

func (s *stage) toggleRuler() {
	if s.ruling {
		s.clearRulers()
		return
	}
	s.ruling = true
	s.w.status.announce("Drag in a slice to measure")
}

func (s *stage) showOnly(only viewer.Aspect) {
	s.w.view.Only, s.expanded = only, nil
	if only != viewer.AllAspects {
		s.current.aspect = only
	}
}

func (s *stage) toggleExpanded() {
	if s.expanded != nil {
		s.expanded = nil
		return
	}
	s.expanded = new(s.current)
}

// arrangement says which panes are on screen.
func (s *stage) arrangement() arrangement {
	a := arrangement{sides: [2]bool{true, true}, only: s.w.view.Only, merged: s.w.view.EffectiveMode() != viewer.SideBySide}
	a.xyz, a.shape = s.w.view.XYZ(), s.w.view.Frame.Shape
	switch {
	case s.expanded != nil:
		a.only = s.expanded.aspect
		if !a.merged {
			a.sides[1-s.expanded.side] = false
		}
	case len(s.w.session.Layers.Choices()) < 2:
		a.sides[1] = false
	}
	return a
}

func (s *stage) sync() {
	a := s.arrangement()
	for side, panes := range s.panes {
		setVisible(s.headers[side].content, a.sides[side])
		for aspect, shown := range panes {
			setVisible(shown, a.shows(cell{side, viewer.Aspect(aspect)}))
			shown.Ruling = s.ruling
		}
	}
	if s.layout.arrangement != a {
		s.layout.arrangement = a
		relayout(s.grid)
	}
	s.fill()
	s.sliders.sync()
	s.reportOnScreen(a)
	s.blinker.run(s.content.Visible() && s.w.view.EffectiveMode() == viewer.Blink)
}

// fill gives the panes their scenes, which depend on their sizes too.
func (s *stage) fill() {
	for side, panes := range s.panes {
		s.headers[side].sync()
		for aspect, shown := range panes {
			if at := (cell{side, viewer.Aspect(aspect)}); s.layout.shows(at) {
				shown.Set(s.contents(at, s.layout.arrangement))
			} else {
				shown.Set(render.Scene{}, pane.Marks{}) // It must not keep a volume alive.
			}
		}
	}
}

// span is what a pane holds at a zoom of 1. The planes that are on screen together share a scale.
func (s *stage) span(at cell) [2]float64 {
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

func (s *stage) reportOnScreen(a arrangement) {
	baseline := s.w.session.Baseline()
	if baseline == nil {
		return
	}
	planes := []render.Plane{render.XY, render.XZ, render.YZ}
	if a.only != viewer.AllAspects && a.only != viewer.Fourier {
		planes = slices.Compact([]render.Plane{render.Plane(a.only), render.XZ}) // The Fourier plots need XZ.
	}
	var boxes []recon.Box
	for _, plane := range planes {
		boxes = append(boxes, s.w.view.OnScreen(baseline.Viewed(), plane))
	}
	s.w.session.Training.LookAt(boxes)
}

func (s *stage) contents(at cell, a arrangement) (render.Scene, pane.Marks) {
	state, shown := s.w.view, s.w.session.Shown()
	marks, span := pane.Marks{Expanded: s.expanded != nil}, s.span(at)
	switch state.EffectiveMode() {
	case viewer.Swipe:
		marks.Footers = [2]string{shown[0].ID, shown[1].ID}
	case viewer.Blink:
		at.side = state.Blinked
		marks.Footers[0] = shown[at.side].ID
	case viewer.Difference:
		marks.Footers[0] = shown[1].ID + " − " + shown[0].ID
	}
	if a.xyz && a.only == viewer.AllAspects && at.aspect != viewer.XY {
		marks.Footers = [2]string{} // A strip has no room.
	}
	layer := shown[at.side]
	if layer == nil {
		if a.only != viewer.AllAspects || at.aspect == viewer.XY {
			marks.Message = s.whyEmpty(at.side)
		}
		return render.Scene{}, marks
	}
	if at.aspect == viewer.Fourier {
		marks.Title, marks.Across, marks.Up, marks.Measured = "Fourier", "kx", "kz", layer.Measured
		if other := shown[1-at.side]; other != nil && layer.ID == s.w.session.Layers.Truth {
			marks.Measured = other.Measured
		}
		return state.FourierScene(at.side), marks
	}
	plane := render.Plane(at.aspect)
	across, up, _ := plane.Axes()
	scene := state.Scene(at.side, state.Through(plane), span)
	marks.Title, marks.Across, marks.Up = plane.String(), render.AxisName(across), render.AxisName(up)
	marks.CrossHair, marks.Cross, marks.Ruler = s.crossHair, state.Point, s.rulers[at.aspect]
	marks.ScaleBar = plane == render.XY || a.only != viewer.AllAspects
	if !scene.Picture.Section(scene.Slice).Exists() {
		marks.Message = "Outside this volume"
	} else if previewed, moved := viewer.NearestPreview(&scene); moved {
		marks.Footers[0], marks.CrossHair = previewed.String()+", until the next epoch", false
	}
	return scene, marks
}

func (s *stage) whyEmpty(side int) string {
	switch name := s.w.session.Layers.Sides[side]; {
	case name == session.LayerRefined && s.w.session.Training.Running():
		return "The first preview is on its way…"
	case s.w.session.SetAside(s.w.session.Layer(name)):
		return "Out of date, and set aside"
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
