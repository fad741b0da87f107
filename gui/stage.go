package gui

import (
	"math"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/gui/internal/pane"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

const (
	blinkInterval = 600 * time.Millisecond
	rollRate      = 0.4 // degrees for a drag of one unit
)

// cell names a pane. Modes that merge the sides use the first side's panes.
type cell struct {
	side   int
	aspect viewer.Aspect
}

// stage holds the panes, with a header for each side and the sliders.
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
	current   cell  // the pane that the user last acted on, which exports and the F key use
	crossHair bool
	ruling    bool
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
	s.blinker = w.ui.repeater(blinkInterval, func() { w.view.Blinked = 1 - w.view.Blinked })
	s.content = container.NewBorder(nil, s.sliders.content, nil, nil, s.grid)
	return s
}

func (s *stage) events(at cell) pane.Events {
	w := s.w
	state := s.w.view
	act := func(change func()) {
		s.current = at
		w.ui.commitTyping()
		w.ui.do(change)
	}
	events := pane.Events{
		Enter:  w.ui.releaseKeys,
		Expand: func() { act(s.toggleExpanded) },
		Split:  func(share float64) { act(func() { state.Split = share }) },
	}
	if at.aspect == viewer.Fourier {
		return events
	}
	if at.aspect == viewer.Solid {
		events.Roll = func(right, up float64, ended bool) {
			act(func() {
				state.Camera.Roll(rollRate*right, rollRate*up)
				state.Camera.Moving = !ended
			})
		}
		events.Surface = func(drawn render.Surface) {
			s.sliders.solid.drawn[at.side] = drawn
			w.ui.sync()
		}
		events.Step = func(steps int) { act(func() { state.ZoomBy(math.Pow(zoomStep, float64(steps))) }) }
		events.Zoom = func(factor float64, _ r3.Vec) { act(func() { state.ZoomBy(factor) }) }
		return events
	}
	events.Point = func(place r3.Vec, reach float64) {
		act(func() {
			if w.mask.painting() {
				w.mask.stroke(at.aspect, place)(place)
				w.session.Masks.EndStroke()
				return
			}
			if w.picking && !s.choosePoint(at.aspect, place, reach) {
				w.session.Points.Place(place)
			}
			state.Click(place)
		})
	}
	events.Erase = func(place r3.Vec, reach float64) {
		if w.picking && s.choosePoint(at.aspect, place, reach) {
			act(w.session.Points.Remove)
		} else if w.mask.painting() {
			act(func() { state.Click(place) })
		}
	}
	events.Grab = func(place r3.Vec, reach float64) func(r3.Vec) {
		drag := s.grab(at.aspect, place, reach)
		if drag == nil {
			return nil
		}
		return func(to r3.Vec) { act(func() { drag(to) }) }
	}
	events.Drop = func() { act(w.session.Masks.EndStroke) }
	events.Pan = func(offset r3.Vec) { act(func() { state.PanBy(offset) }) }
	events.Step = func(slices int) { act(func() { state.StepThrough(at.aspect, slices) }) }
	events.Zoom = func(factor float64, about r3.Vec) { act(func() { state.ZoomAbout(factor, about) }) }
	events.Rule = func(from, to r3.Vec) {
		act(func() { state.Ruler = viewer.Ruler{Aspect: at.aspect, Ends: [2]r3.Vec{from, to}} })
	}
	return events
}

func (s *stage) choosePoint(aspect viewer.Aspect, place r3.Vec, reach float64) (found bool) {
	slice := s.w.view.Slice(aspect)
	slice.Origin = place
	return s.w.session.Points.ChooseNear(slice, reach)
}

// grab returns the function that drags the brush, or the picked point near a place. It is nil if there is neither.
func (s *stage) grab(aspect viewer.Aspect, place r3.Vec, reach float64) (drag func(to r3.Vec)) {
	if s.w.mask.painting() {
		return s.w.mask.stroke(aspect, place)
	}
	if !s.w.picking || !s.choosePoint(aspect, place, reach) {
		return nil
	}
	points := s.w.session.Points
	offset := r3.Sub(points.Marker(*points.Chosen).Centre, place)
	return func(to r3.Vec) { points.MoveTo(r3.Add(to, offset)) }
}

func (s *stage) reset() {
	s.expanded = nil
	s.current = cell{}
	s.clearRulers()
}

func (s *stage) clearRulers() {
	s.ruling = false
	s.w.view.Ruler = viewer.Ruler{}
}

func (s *stage) toggleRuler() {
	if s.ruling {
		s.clearRulers()
		return
	}
	s.ruling = true
	s.w.status.announce("Drag in a slice to measure, and for a profile")
}

func (s *stage) showOnly(only viewer.Aspect) {
	s.w.view.Only = only
	s.expanded = nil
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

// arrangement returns which panes are on screen, and how they are laid out.
func (s *stage) arrangement() arrangement {
	a := arrangement{sides: [2]bool{true, true}, only: s.w.view.Only, merged: s.w.view.EffectiveMode() != viewer.SideBySide}
	a.xyz = s.w.view.XYZ()
	a.shape = s.w.view.Frame.Shape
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
			shown.Picking = s.w.picking || s.w.mask.painting()
		}
	}
	s.sliders.sync(a.only)
	if s.layout.arrangement != a {
		s.layout.arrangement = a
		relayout(s.content)
	}
	s.fill()
	s.reportOnScreen(a)
	s.blinker.run(s.content.Visible() && s.w.view.EffectiveMode() == viewer.Blink)
}
