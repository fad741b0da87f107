package gui

import (
	"context"
	"fmt"
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/gui/internal/pane"
	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

const positionLabel = "Position the box"

// positionPage fills the window with two side views of the specimen, on which the box's faces are dragged.
type positionPage struct {
	w       *window
	content *fyne.Container
	words   *text
	sides   [2]sidePane   // with x across, and with y
	view    *viewer.State // only its zoom and its centre are used
	faces   *viewer.Faces // nil unless the box is being positioned
}

// sidePane shows one side view, which a worker makes again when the faces tilt along its rays.
type sidePane struct {
	*pane.Pane
	lane  *worker.Lane
	asked sideKey
	shown viewer.SideView
}

type sideKey struct {
	overview render.Source
	slope    float64
}

func newPositionPage(w *window) *positionPage {
	p := &positionPage{w: w, words: newText("", valueText), view: viewer.New()}
	for axis := range p.sides {
		p.sides[axis] = sidePane{Pane: pane.New(w.pool, p.events(axis)), lane: w.pool.NewLane()}
	}
	apply := w.ui.mainButton("Apply", nil, func() {
		w.session.Open.Position(w.session.Overview.PositioningOf(*p.faces))
		p.faces = nil
	})
	heading := container.New(tight(), newText(positionLabel, nameText),
		newText("Each picture looks through the whole field, parallel to the box's faces. Structure is bright.", helpText))
	help := newText("Drag a line's middle to move that face, or its end to tilt both. Leave a margin around all that is bright.", helpText)
	buttons := container.NewCenter(container.NewHBox(w.ui.button("Cancel", nil, w.togglePositioning), apply))
	foot := container.NewBorder(nil, nil, nil, buttons, container.New(tight(), p.words, help))
	p.content = inset(container.NewBorder(heading, foot, nil, nil, container.NewGridWithRows(1, p.sides[0].Pane, p.sides[1].Pane)), 6, 10)
	return p
}

func (p *positionPage) events(axis int) pane.Events {
	ui := p.w.ui
	events := ui.navigation(&p.view.Viewpoint)
	events.Step = func(steps int) { events.Zoom(math.Pow(zoomStep, float64(steps)), p.view.Centre) }
	events.Grab = func(at r3.Vec, reach float64) func(r3.Vec) {
		drag := p.faces.Grab(axis, at, reach)
		if drag == nil {
			return nil
		}
		return func(to r3.Vec) { ui.do(func() { drag(to) }) }
	}
	return events
}

func (p *positionPage) sync() {
	s := p.w.session
	s.Overview.Want(p.faces != nil)
	overview := s.Overview.Structure
	if overview.Grid != p.view.Frame {
		p.view.Frame = overview.Grid
		p.view.ShowAll()
	}
	for axis := range p.sides {
		side := &p.sides[axis]
		marks := pane.Marks{}
		key := sideKey{overview: overview}
		if p.faces != nil {
			key.slope = p.faces.Slope(1 - axis)
			marks = pane.Marks{
				Title: "Seen along " + render.AxisName(1-axis), Across: render.AxisName(axis), Up: "z", ScaleBar: true,
				Faces: p.faces.Lines(axis, overview.Grid.Bounds().Center()),
			}
		}
		side.follow(key, axis, p.w.ui.sync)
		if side.shown == (viewer.SideView{}) {
			marks.Message = "Back-projecting a thick volume…"
		}
		side.Set(side.shown.Scene(p.view.Viewpoint), marks)
	}
	if p.faces != nil {
		box := s.Overview.PositioningOf(*p.faces)
		p.words.set(fmt.Sprintf("Thickness %d     z shift %.1f     tilt offset %s     X-axis tilt %s",
			box.Thickness, box.ZShift, degrees(box.TiltOffset), degrees(box.XAxisTilt)))
	}
}

// follow starts making the side view for a key, unless that was the last one asked for. It never
// cancels for a new slope, so that pictures keep coming during a drag.
func (s *sidePane) follow(key sideKey, axis int, changed func()) {
	if key.overview != s.asked.overview {
		s.lane.Cancel()
		s.shown, s.asked = viewer.SideView{}, sideKey{}
	}
	if key == s.asked || key.overview.Volume == nil || s.lane.Busy() {
		return
	}
	s.asked = key
	s.lane.Submit(func(ctx context.Context) func() {
		made := viewer.NewSideView(key.overview, axis, key.slope)
		return func() {
			if ctx.Err() == nil {
				s.shown = made
			}
			changed()
		}
	})
}
