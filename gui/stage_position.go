package gui

import (
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/viewer"
)

const positionLabel = "Position the box"

// positionRow is the controls under the panes while the box is being dragged.
type positionRow struct {
	content *fyne.Container
	words   *text
}

func newPositionRow(w *window) *positionRow {
	r := &positionRow{words: newText("", valueText)}
	apply := w.newButton("Apply", nil, func() {
		w.session.Position(w.session.PositioningOf(*w.stage.faces))
		w.togglePositioning()
	})
	apply.Importance = widget.HighImportance
	help := newText("In XZ or YZ, drag a line's middle to move that face, or its end to tilt both. Leave a margin about the specimen.", helpText)
	r.content = container.NewBorder(nil, nil, nil, container.NewCenter(container.NewHBox(w.newButton("Cancel", nil, w.togglePositioning), apply)), container.New(tight(), r.words, help))
	return r
}

func (w *window) togglePositioning() {
	const roomToDragIn = 0.75
	w.view.ShowAll()
	if w.stage.faces != nil {
		w.stage.faces = nil
		return
	}
	w.stage.faces, w.picking, w.showTilts = new(viewer.FacesOf(w.view.Anchor().Bounds())), false, false
	w.stage.clearRulers()
	w.stage.showOnly(viewer.AllAspects)
	w.view.Zoom = roomToDragIn
}

func (r *positionRow) sync(w *window) (resized bool) {
	if faces := w.stage.faces; faces != nil {
		p := w.session.PositioningOf(*faces)
		r.words.set(fmt.Sprintf("Thickness %d     z shift %.1f     tilt offset %s     X-axis tilt %s", p.Thickness, p.ZShift, degrees(p.TiltOffset), degrees(p.XAxisTilt)))
	}
	return setVisible(r.content, w.stage.faces != nil)
}
