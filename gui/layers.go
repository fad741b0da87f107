package gui

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/unwedge/unwedge/gui/internal/pane"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// sidePanel is a panel that takes the reconstruction panel's place.
type sidePanel int

const (
	noPanel sidePanel = iota
	ofLayers
	ofMask
)

const layersLabel, maskLabel = "Layers", "Make a mask"

// togglePanel opens a panel, or closes it if it is open.
func (w *window) togglePanel(panel sidePanel) {
	if w.panel == panel {
		panel = noPanel
	}
	w.panel = panel
	w.picking, w.showTilts = false, false
}

// panelHeading returns a heading with a link that closes the panel.
func (w *window) panelHeading(title string) fyne.CanvasObject {
	done := newLink("Done", linkText)
	done.tapped = w.ui.act(func() { w.panel = noPanel })
	return newHeading(title, done)
}

// colourMaps are the palettes on offer. Heat is kept for power, so that a spectrum can't be mistaken for a slice.
var colourMaps = []render.Palette{
	render.Grey, render.Viridis, render.Magma, render.Diverging, render.Red, render.Green, render.Cyan, render.Magenta, render.Yellow,
}

const (
	overlayTab  = 2 // follows those of the two sides
	noOverlay   = "None"
	gammaSteps  = 20 // on either side of 1
	percentStep = 5
)

// overlaySides are the sides that an overlay can cover: the left, both and the right.
var overlaySides = [][2]bool{{true, false}, {true, true}, {false, true}}

// layersPanel sets the look of each side's volume, of the volume that lies over them, and of the segmentations.
type layersPanel struct {
	w       *window
	content *fyne.Container
	tab     int // a side, or overlayTab

	tabs, sides     *segmented
	volume, colours *choice
	levels          *pane.Levels
	overlay, look   *fyne.Container
	dials           dials
	segmentations   *segmentationsSection
}

func newLayersPanel(w *window) *layersPanel {
	p := &layersPanel{w: w, segmentations: newSegmentationsSection(w)}
	overlay := &w.view.Overlay
	p.tabs = w.ui.segmented([]string{"Left", "Right", "Overlay"}, true, func(index int) { p.tab = index })
	p.volume = w.ui.choice(nil, p.chooseVolume)
	p.volume.PlaceHolder = "Choose"
	p.sides = w.ui.segmented([]string{"Left", "Both", "Right"}, true, func(index int) { overlay.Sides = overlaySides[index] })
	p.levels = pane.NewLevels(func(low, high float64) {
		if low < high {
			w.ui.do(func() { overlay.Limits = [2]float64{low, high} })
		}
	})
	p.overlay = container.NewVBox(labelled("Over", p.sides.content), p.levels)
	p.colours = w.ui.choice(mapped(colourMaps, render.Palette.String), func(index int) {
		p.changeLook(func(look *viewer.Look) { look.Palette = colourMaps[index] })
	})
	opacity := p.dials.opacity(w.ui, func() float64 { return 1 - p.currentLook().Transparency }, func(opacity float64) {
		p.changeLook(func(look *viewer.Look) { look.Transparency = 1 - opacity })
	})
	p.look = container.NewVBox(p.overlay, labelled("Colours", p.colours), p.gammaRow(), opacity)
	volumes := container.NewVBox(w.panelHeading("Volumes"), p.tabs.content, labelled("Volume", p.volume), p.look)
	p.content = newPanel(inset(container.NewBorder(volumes, nil, nil, nil, p.segmentations.content), 4, 12))
	return p
}

// opacity adds a dial for an opacity from 0 to 1, and returns its row.
func (all *dials) opacity(ui *controls, read func() float64, change func(float64)) *fyne.Container {
	const steps = 100 / percentStep
	return all.row(ui, "Opacity", func(index int) { change(float64(index) / steps) }, func() (int, int, string) {
		return int(math.Round(steps * read())), steps + 1, fmt.Sprintf("%.0f%%", 100*read())
	})
}

// gammaRow returns the dial of the gamma, whose steps are equal ratios.
func (p *layersPanel) gammaRow() *fyne.Container {
	return p.dials.row(p.w.ui, "Gamma", func(index int) {
		p.changeLook(func(look *viewer.Look) { look.Gamma = math.Pow(viewer.MaxGamma, float64(index-gammaSteps)/gammaSteps) })
	}, func() (int, int, string) {
		gamma := cmp.Or(p.currentLook().Gamma, 1)
		steps := int(math.Round(gammaSteps * math.Log(gamma) / math.Log(viewer.MaxGamma)))
		return gammaSteps + steps, 2*gammaSteps + 1, fmt.Sprintf("%.2f", gamma)
	})
}

func (p *layersPanel) currentLook() viewer.Look {
	if p.tab == overlayTab {
		return p.w.view.Overlay.Look
	}
	return p.w.view.Shading.Look(p.tab)
}

func (p *layersPanel) changeLook(change func(*viewer.Look)) {
	look := p.currentLook()
	change(&look)
	if p.tab == overlayTab {
		p.w.view.Overlay.Look = look
	} else {
		p.w.view.Shading.SetLook(p.tab, look)
	}
}

func (p *layersPanel) chooseVolume(index int) {
	if p.tab != overlayTab {
		p.w.session.Layers.Show(p.tab, p.volume.Selected)
		return
	}
	overlay := &p.w.view.Overlay
	overlay.ID, overlay.Limits = p.volume.Selected, [2]float64{}
	if index == 0 {
		overlay.ID = ""
	}
}

func (p *layersPanel) sync() {
	if !p.content.Visible() {
		return
	}
	layers := p.w.session.Layers
	overlay := p.w.view.Overlay
	p.tabs.set(p.tab)
	if p.tab == overlayTab {
		setSelect(p.volume, append([]string{noOverlay}, layers.Exportable()...), cmp.Or(overlay.ID, noOverlay))
		setVisible(p.look, overlay.Layer != nil)
	} else {
		setSelect(p.volume, layers.Choices(), layers.Sides[p.tab])
		setVisible(p.look, layers.Shown()[p.tab] != nil)
	}
	setVisible(p.overlay, p.tab == overlayTab)
	if overlay.Layer != nil {
		p.levels.Set(overlay.Layer.Histogram, overlay.Contrast())
		p.levels.SetPalette(overlay.Palette)
	}
	p.sides.set(slices.Index(overlaySides, overlay.Sides))
	setSelect(p.colours, p.colours.Options, p.currentLook().Palette.String())
	p.dials.sync()
	p.segmentations.sync()
}
