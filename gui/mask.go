package gui

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// maskTool is what the mask's panel does.
type maskTool int

const (
	paintTool maskTool = iota
	eraseTool
	thresholdTool
)

// The ends of the threshold's dials. Smoothing and growth count the voxels of a coarse copy.
const mostShare, mostSmoothing, mostGrowth = 95, 40, 10

// maskPanel paints the training mask, or makes it by a threshold.
type maskPanel struct {
	w       *window
	content *fyne.Container
	tool    maskTool
	// The brush's width and depth, in voxels, are 0 until the user sets them. A depth of the whole thickness reaches through every slice.
	width, depth int
	threshold    render.Threshold

	tools, polarity                        *segmented
	brushRows, thresholdRows               *fyne.Container
	dials                                  dials
	help, state, problem                   *wrapped
	undo, redo, clear, accept, refit, save *button
	shown                                  *check
	open, asSegmentation                   *button
}

func newMaskPanel(w *window) *maskPanel {
	masks := w.session.Masks
	p := &maskPanel{
		w: w, threshold: render.Threshold{Share: 0.15, LowPass: 8, Growth: 2},
		help: newWrapped(colourMuted), state: newWrapped(theme.ColorNameForeground), problem: newWrapped(theme.ColorNameWarning),
	}
	p.tools = w.ui.segmented([]string{"Paint", "Erase", "Threshold"}, true, func(index int) { p.tool = maskTool(index) })
	p.brushRows = p.newBrushRows()
	p.thresholdRows = p.newThresholdRows()
	p.undo = w.ui.button("", theme.ContentUndoIcon(), masks.Undo)
	p.redo = w.ui.button("", theme.ContentRedoIcon(), masks.Redo)
	p.clear = w.ui.button("Clear", nil, masks.Clear)
	p.open = w.ui.button("Open…", nil, w.forms.chooseMask)
	p.save = w.ui.button("Save…", nil, func() { w.exports.mask("The mask as MRC, with 1 where to train.", func() {}) })
	p.refit = w.ui.button("Fit it to this tomogram", nil, func() {
		if err := masks.Refit(); err != nil {
			w.dialogs.showError(err)
		}
	})
	p.asSegmentation = w.ui.button("Show it as a segmentation instead", nil, func() {
		w.session.Open.Segmentation(w.session.Mask.Path)
		masks.Clear()
		w.panel = ofLayers
	})
	p.shown = w.ui.check("Show it over the slices", func(on bool) { w.view.ShowMask = on })
	p.content = newPanel(inset(container.NewVBox(
		w.panelHeading("Where to train"), p.tools.content, p.help.content, p.brushRows, p.thresholdRows,
		newHeading("The mask", nil), p.state.content, p.problem.content, p.refit,
		container.NewBorder(nil, nil, container.NewHBox(p.undo, p.redo), nil, container.NewGridWithRows(1, p.clear, p.open, p.save)),
		p.shown, p.asSegmentation,
	), 4, 12))
	return p
}

// brushSize returns the brush's width and depth in voxels, and the greatest of each.
func (p *maskPanel) brushSize() (size, most [2]int) {
	shape := p.w.view.Frame.Shape
	most = [2]int{max(shape[0], shape[1])/2 + 1, max(shape[2], 2)}
	return [2]int{min(cmp.Or(p.width, most[0]/4+1), most[0]), min(cmp.Or(p.depth, most[1]/3+1), most[1])}, most
}

func (p *maskPanel) length(voxels int) string {
	return p.w.view.Frame.Length(float64(voxels) * p.w.view.Frame.VoxelSize)
}

func (p *maskPanel) newBrushRows() *fyne.Container {
	ui := p.w.ui
	return container.NewVBox(
		p.dials.row(ui, "Width", func(index int) { p.width = index + 1 }, func() (int, int, string) {
			size, most := p.brushSize()
			return size[0] - 1, most[0], p.length(size[0])
		}),
		p.dials.row(ui, "Depth", func(index int) { p.depth = index + 1 }, func() (int, int, string) {
			size, most := p.brushSize()
			if size[1] == most[1] {
				return size[1] - 1, most[1], "All"
			}
			return size[1] - 1, most[1], p.length(size[1])
		}),
	)
}

func (p *maskPanel) newThresholdRows() *fyne.Container {
	ui := p.w.ui
	t := &p.threshold
	coarse := func(name string, value *int, most int) *fyne.Container {
		return p.dials.row(ui, name, func(index int) { *value = index }, func() (int, int, string) {
			return *value, most + 1, p.length(*value * render.CoarseBin(p.w.view.Frame.Shape))
		})
	}
	p.polarity = ui.segmented([]string{"Darkest", "Brightest"}, true, func(index int) { t.Bright = index == 1 })
	p.accept = ui.mainButton("Use this mask", nil, func() {
		p.w.session.Masks.Accept()
		p.tool = paintTool
	})
	return container.NewVBox(
		labelled("Take the", p.polarity.content),
		p.dials.row(ui, "Share", func(index int) { t.Share = float64(index+1) / 100 }, func() (int, int, string) {
			return int(math.Round(100*t.Share)) - 1, mostShare, fmt.Sprintf("%.0f%%", 100*t.Share)
		}),
		coarse("Smooth", &t.LowPass, mostSmoothing), coarse("Grow", &t.Growth, mostGrowth), p.accept,
	)
}

// painting reports whether the mouse paints in the slices.
func (p *maskPanel) painting() bool {
	masks := p.w.session.Masks
	return p.w.panel == ofMask && p.tool != thresholdTool && masks.CanEdit() && masks.Fits()
}

// brush returns the brush for an aspect's slices. It is zero unless the mouse paints.
func (p *maskPanel) brush(aspect viewer.Aspect) render.Brush {
	if !p.painting() || aspect == viewer.Fourier || aspect == viewer.Solid {
		return render.Brush{}
	}
	view := p.w.view
	size, most := p.brushSize()
	if size[1] == most[1] {
		size[1] = 2 * (view.Frame.Shape[0] + view.Frame.Shape[1] + view.Frame.Shape[2])
	}
	brush := render.Brush{
		Normal: view.Slice(aspect).Normal(),
		Radius: float64(size[0]) * view.Frame.VoxelSize / 2, Depth: float64(size[1]) * view.Frame.VoxelSize,
	}
	if p.tool == paintTool {
		brush.Label = 1
	}
	return brush
}

// stroke starts to paint at a place, and returns the function for the brush's moves.
func (p *maskPanel) stroke(aspect viewer.Aspect, place r3.Vec) (move func(to r3.Vec)) {
	p.w.view.ShowMask = true
	return func(to r3.Vec) {
		p.w.session.Masks.Paint(p.brush(aspect), place, to)
		place = to
	}
}

// source returns the volume to threshold, and its name. That is the right side's if it is whole, since a result has less noise.
func (p *maskPanel) source() (source render.Source, name string) {
	for side, layer := range p.w.session.Layers.Shown() {
		if layer != nil && layer.Blocks == nil {
			source, name = p.w.view.Source(side), layer.ID
		}
	}
	return source, name
}

func (p *maskPanel) sync() {
	s := p.w.session
	source, name := p.source()
	if p.w.panel == ofMask && p.tool == thresholdTool && s.Masks.CanEdit() && name != "" {
		p.w.view.ShowMask = true
		s.Masks.Try(source, p.threshold)
	} else {
		s.Masks.EndTrial()
		p.w.view.Mask = s.Masks.Shown()
	}
	if !p.content.Visible() {
		return
	}
	p.tools.set(int(p.tool))
	p.polarity.set(map[bool]int{true: 1}[p.threshold.Bright])
	setVisible(p.brushRows, p.tool != thresholdTool)
	setVisible(p.thresholdRows, p.tool == thresholdTool)
	if p.tool == thresholdTool {
		p.help.set("The green is a preview, made from " + name + ". It takes the place of any mask.")
	} else {
		p.help.set("Drag in any slice. The brush reaches through a depth of slices around it. Right-click to move the cross-hair.")
	}
	p.shown.SetChecked(p.w.view.ShowMask)
	setEnabled(s.Mask != nil && p.tool != thresholdTool, p.shown)
	p.dials.sync()
	p.syncState()
}

func (p *maskPanel) syncState() {
	s := p.w.session
	masks := s.Masks
	switch {
	case s.Mask == nil:
		p.state.set("There is none, so training finds the specimen by itself.")
	case s.Mask.Unsaved():
		p.state.set("Training is limited to the green. Save the mask, or the project, to keep it.")
	default:
		p.state.set("Training is limited to the green, which is in " + filepath.Base(s.Mask.Path) + ".")
	}
	switch {
	case s.Training.Running() && !masks.CanEdit():
		p.problem.set("The mask can't change during a run.")
	case masks.CanEdit() && !masks.Fits():
		p.problem.set("The mask has another size than this tomogram.")
	default:
		p.problem.set()
	}
	setVisible(p.refit, masks.CanEdit() && !masks.Fits())
	setVisible(p.asSegmentation, masks.CanEdit() && s.Mask != nil && !s.Mask.Unsaved())
	setEnabled(masks.CanUndo(), p.undo)
	setEnabled(masks.CanRedo(), p.redo)
	setEnabled(masks.CanAccept(), p.accept)
	setEnabled(masks.CanEdit(), p.open)
	setEnabled(masks.CanEdit() && s.Mask != nil, p.clear)
	setEnabled(s.Mask != nil, p.save)
}

// mask asks where to save the mask, and calls done once it is there.
func (e *exporter) mask(help string, done func()) {
	d := e.newDialog()
	d.done = done
	d.suggest("_mask.mrc")
	d.show("Save the mask", help, nil, func() (session.Export, error) {
		path, err := d.path(".mrc")
		return e.w.session.Masks.Export(path), err
	})
}
