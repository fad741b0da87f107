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

// column is what a pane shows: a render.Plane, or the Fourier section.
type column int

const (
	allColumns    column = -1
	fourierColumn column = 3
	columnCount          = 4
)

const blinkInterval = 600 * time.Millisecond

// cell names a pane. Modes that merge the sides use the first side's panes.
type cell struct {
	side   int
	column column
}

// stage is the panes, with a header for each side and the sliders.
type stage struct {
	w       *window
	content *fyne.Container
	grid    *fyne.Container
	headers [2]*sideHeader
	panes   [2][columnCount]*pane.Pane
	sliders *sliders
	blinker *repeater

	only      column
	expanded  *cell // the pane that fills the window
	current   cell  // the pane last pointed at, which exports and F take
	crossHair bool
	ruling    bool
	rulers    [columnCount][2]r3.Vec
}

func newStage(w *window) *stage {
	s := &stage{w: w, only: allColumns, crossHair: true, sliders: newSliders(w)}
	s.grid = container.NewWithoutLayout()
	for side := range s.panes {
		s.headers[side] = newSideHeader(w, side)
		s.grid.Add(s.headers[side].content)
		for col := range column(columnCount) {
			s.panes[side][col] = pane.New(w.pool, s.events(cell{side, col}))
			s.grid.Add(s.panes[side][col])
		}
	}
	s.grid.Layout = &gridLayout{stage: s}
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
	if at.column == fourierColumn {
		return events
	}
	plane := render.Plane(at.column)
	_, _, through := plane.Axes()
	events.Point = func(place r3.Vec) { act(func() { state.PointAt(place) }) }
	events.Pan = func(offset r3.Vec) { act(func() { state.PanBy(offset) }) }
	events.Step = func(slices int) { act(func() { state.Step(through, slices) }) }
	events.Zoom = func(factor float64, about r3.Vec) { act(func() { state.ZoomAbout(factor, about) }) }
	events.Rule = func(from, to r3.Vec) { act(func() { s.rulers[at.column] = [2]r3.Vec{from, to} }) }
	return events
}

func (s *stage) reset() {
	s.only, s.expanded, s.current = allColumns, nil, cell{}
	s.clearRulers()
}

func (s *stage) clearRulers() { s.ruling, s.rulers = false, [columnCount][2]r3.Vec{} }

func (s *stage) toggleRuler() {
	if s.ruling {
		s.clearRulers()
		return
	}
	s.ruling = true
	s.w.status.announce("Drag in a slice to measure")
}

func (s *stage) showOnly(only column) {
	s.only, s.expanded = only, nil
	if only != allColumns {
		s.current.column = only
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
	a := arrangement{sides: [2]bool{true, true}, only: s.only, merged: s.w.view.EffectiveMode() != viewer.SideBySide}
	switch {
	case s.expanded != nil:
		a.only = s.expanded.column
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
		s.headers[side].sync()
		setVisible(s.headers[side].content, a.sides[side])
		for col, shown := range panes {
			at := cell{side, column(col)}
			setVisible(shown, a.shows(at))
			shown.Ruling = s.ruling
			if a.shows(at) {
				shown.Set(s.contents(at, a))
			} else {
				shown.Set(render.Scene{}, pane.Marks{}) // It must not keep a volume alive.
			}
		}
	}
	if layout := s.grid.Layout.(*gridLayout); layout.arrangement != a {
		layout.arrangement = a
		relayout(s.grid)
	}
	s.sliders.sync()
	s.reportOnScreen(a)
	s.blinker.run(s.content.Visible() && s.w.view.EffectiveMode() == viewer.Blink)
}

func (s *stage) reportOnScreen(a arrangement) {
	baseline := s.w.session.Baseline()
	if baseline == nil {
		return
	}
	planes := []render.Plane{render.XY, render.XZ, render.YZ}
	if a.only != allColumns && a.only != fourierColumn {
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
	marks := pane.Marks{Expanded: s.expanded != nil}
	switch state.EffectiveMode() {
	case viewer.Swipe:
		marks.Footers = [2]string{shown[0].ID, shown[1].ID}
	case viewer.Blink:
		at.side = state.Blinked
		marks.Footers[0] = shown[at.side].ID
	case viewer.Difference:
		marks.Footers[0] = shown[1].ID + " − " + shown[0].ID
	}
	layer := shown[at.side]
	if layer == nil {
		if a.only != allColumns || at.column == column(render.XZ) {
			marks.Message = s.whyEmpty(at.side)
		}
		return render.Scene{}, marks
	}
	if at.column == fourierColumn {
		marks.Title, marks.Across, marks.Up, marks.Measured = "Fourier", "kx", "kz", layer.Measured
		if other := shown[1-at.side]; other != nil && layer.ID == s.w.session.Layers.Truth {
			marks.Measured = other.Measured
		}
		return state.FourierScene(at.side), marks
	}
	plane := render.Plane(at.column)
	across, up, _ := plane.Axes()
	span := state.Extent(plane)
	if a.only == allColumns { // The planes share a scale.
		span = [2]float64{max(state.Extent(render.XY)[0], state.Extent(render.YZ)[0]), max(state.Extent(render.XY)[1], state.Extent(render.XZ)[1])}
	}
	scene := state.Scene(at.side, state.Through(plane), span)
	marks.Title, marks.Across, marks.Up = plane.String(), render.AxisName(across), render.AxisName(up)
	marks.CrossHair, marks.Cross, marks.Ruler = s.crossHair, state.Point, s.rulers[at.column]
	marks.ScaleBar = plane == render.XY || a.only != allColumns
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
