package gui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/viewer"
)

const zoomStep = 1.25

var modeNames = []string{viewer.SideBySide: "Side by side", viewer.Swipe: "Swipe", viewer.Blink: "Blink", viewer.Difference: "Difference"}

// toolbar chooses what the viewers show.
type toolbar struct {
	w                       *window
	content, forVolumes     *fyne.Container
	page, aspect, topic     *segmented
	mode                    *choice
	ruler, points, contrast *button
	layers                  *button
}

func newToolbar(w *window) *toolbar {
	t := &toolbar{w: w}
	t.page = w.ui.segmented([]string{"Volumes", "Tilt series"}, false, func(index int) { w.showTilts = index == 1 })
	t.mode = w.ui.choice(modeNames, func(index int) { w.view.Mode = viewer.Mode(index) })
	t.topic = w.ui.segmented(topicNames, false, func(index int) { w.tilts.topic = tiltTopic(index) })
	var aspects []string
	for aspect := viewer.AllAspects; aspect < viewer.AspectCount; aspect++ {
		aspects = append(aspects, aspect.String())
	}
	t.aspect = w.ui.segmented(aspects, false, func(index int) { w.stage.showOnly(viewer.Aspect(index - 1)) })
	flat := w.ui.flatButton
	t.ruler = w.ui.hinted(flat("Ruler", nil, w.stage.toggleRuler), "Ruler and profile")
	t.points = w.ui.hinted(flat("Points", nil, w.togglePicking), pickLabel)
	t.layers = w.ui.hinted(flat(layersLabel, nil, func() { w.togglePanel(ofLayers) }), layersLabel)
	w.ui.hinted(t.page.buttons[1], "Tilt series")
	t.contrast = flat("Contrast", theme.MenuDropDownIcon(), func() { w.ui.popUp(t.contrast, w.menus.contrast...) })
	t.contrast.IconPlacement = widget.ButtonIconTrailingText
	t.forVolumes = container.NewHBox(
		sized(t.mode, 124, 0), inset(t.aspect.content, 0, 6), layout.NewSpacer(), t.layers, t.points, t.ruler, t.contrast,
	)
	zoom := container.New(layout.NewCustomPaddedHBoxLayout(0),
		w.ui.hinted(flat("", theme.ZoomOutIcon(), func() { w.looking().ZoomBy(1 / zoomStep) }), "Zoom out and in"),
		w.ui.hinted(flat("", theme.ZoomFitIcon(), func() { w.looking().ShowAll() }), "Fit to the panes"),
		w.ui.hinted(flat("", theme.ZoomInIcon(), func() { w.looking().ZoomBy(zoomStep) }), "Zoom out and in"),
	)
	pages := container.New(layout.NewCustomPaddedLayout(0, 0, 0, 6), t.page.content)
	t.content = container.NewBorder(nil, nil, pages, zoom, container.NewStack(t.forVolumes, container.NewHBox(t.topic.content)))
	return t
}

func (t *toolbar) sync() {
	w := t.w
	page := 0
	if w.showTilts {
		page = 1
	}
	t.page.set(page)
	setEnabled(w.session.HasViews(), t.page.buttons[1])
	allowed := 1
	for allowed < len(modeNames) && w.view.Allows(viewer.Mode(allowed)) {
		allowed++
	}
	setSelect(t.mode, modeNames[:allowed], modeNames[w.view.EffectiveMode()])
	setEnabled(allowed > 1, t.mode)
	setPressed(t.layers, w.panel == ofLayers)
	setPressed(t.points, w.picking)
	t.aspect.set(int(w.view.Only) + 1)
	setPressed(t.ruler, w.stage.ruling)
	t.topic.set(int(w.tilts.topic))
	t.topic.offer(int(moviesTopic), w.session.HasViews() && w.session.Input.Series.Movies != nil)
	setVisible(t.forVolumes, !w.showTilts)
	setVisible(t.topic.content, w.showTilts)
}
