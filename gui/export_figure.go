package gui

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/unwedge/unwedge/gui/internal/pane"
	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

const (
	previewWidth, previewHeight = 520, 400
	millimetresAnInch           = 25.4
	maxFigurePixels             = 1 << 26
	maxMovieFrames              = 400
)

// figureForm chooses what a figure or a movie takes from the panes on screen.
type figureForm struct {
	w                        *window
	panes                    map[viewer.Aspect]*check
	scaleBar, labels, limits *check
	points                   *check
	markers                  *render.Markers // the kept points, with none highlighted
	preview                  *pane.Drawing
	rows                     []fyne.CanvasObject
}

// newFigureForm returns a form that calls page to lay out each preview.
func (e *exporter) newFigureForm(d *exportDialog, page func(*figureForm) render.Page) *figureForm {
	w := e.w
	f := &figureForm{w: w, panes: map[viewer.Aspect]*check{}, preview: pane.NewDrawing(w.pool)}
	box := func(label string) *check {
		c := newCheck(label, true)
		c.OnChanged = func(bool) { f.show(page(f)) }
		return c
	}
	shown := container.NewHBox()
	for aspect := range viewer.AspectCount {
		if w.stage.layout.shows(cell{0, aspect}) || w.stage.layout.shows(cell{1, aspect}) {
			f.panes[aspect] = box(aspect.String())
			shown.Add(f.panes[aspect])
		}
	}
	f.scaleBar, f.labels, f.limits = box("Scale bar"), box("Labels"), box("Grey limits")
	f.points = box("Points")
	f.markers = picks.Markers(w.session.Points.Shown(), nil)
	setVisible(f.points, f.markers != nil)
	f.rows = []fyne.CanvasObject{labelled("Panes", shown), labelled("Show", container.NewHBox(f.scaleBar, f.labels, f.limits, f.points))}
	d.preview = sized(f.preview, previewWidth, previewHeight)
	return f
}

// show previews a page, as large as fits.
func (f *figureForm) show(page render.Page) {
	f.preview.Set(func(size image.Point, _ float64, _ *image.RGBA) *image.RGBA {
		scale := min(float64(size.X)/float64(page.Size.X), float64(size.Y)/float64(page.Size.Y))
		if picture, err := page.Scaled(scale).Image(); err == nil {
			return pane.Centred(picture, size)
		}
		return image.NewRGBA(image.Rectangle{Max: size})
	})
}

// panels returns the chosen panes as they are framed on screen. Trimmed panels lose the empty margins around their volumes.
func (f *figureForm) panels(trimmed bool) (panels []render.Panel) {
	const fineness = 8 // pixels to a unit of layout, so that the rounding in trimming is invisible
	stage := f.w.stage
	for side, panes := range stage.panes {
		first := len(panels)
		for aspect, box := range f.panes {
			at := cell{side, aspect}
			shown := panes[aspect]
			if !box.Checked || !stage.layout.shows(at) {
				continue
			}
			scene, marks := stage.contents(at, stage.layout.arrangement)
			scene.Markers = nil
			if f.points.Checked && aspect != viewer.Fourier {
				scene.Markers = f.markers
			}
			corner, size := shown.Position(), shown.Size()
			area := image.Rect(0, 0, int(fineness*size.Width), int(fineness*size.Height))
			area = area.Add(image.Pt(int(fineness*corner.X), int(fineness*corner.Y)))
			panel := render.Panel{Area: area, Scene: scene, ScaleBar: aspect != viewer.Fourier, Measured: marks.Measured}
			if f.labels.Checked {
				panel.Caption = f.caption(aspect, scene)
			}
			if trimmed {
				panel = panel.Trimmed()
			}
			if scene.Picture.Volume != nil {
				panels = append(panels, panel)
			}
		}
		f.title(side, panels[first:])
	}
	return panels
}

// caption says where a pane cuts, and through how many slices.
func (f *figureForm) caption(aspect viewer.Aspect, scene render.Scene) string {
	switch {
	case aspect < viewer.Fourier:
		return scene.Picture.Section(scene.Slice).String()
	case aspect != viewer.Slicer:
		return aspect.String()
	}
	words := "Slicer at " + strings.Join(mapped(f.w.view.Turn[:], degrees), ", ")
	if slab := scene.Picture.Section(scene.Slice).Slab; slab > 1 {
		words += fmt.Sprint(", slab ", slab)
	}
	return words
}

// title puts the heading on a side's top left panel. Of the panels that can have a scale bar, it leaves one only on the largest.
func (f *figureForm) title(side int, panels []render.Panel) {
	if len(panels) == 0 {
		return
	}
	slices.SortFunc(panels, func(a, b render.Panel) int { return a.Area.Min.X + a.Area.Min.Y - b.Area.Min.X - b.Area.Min.Y })
	largest, most := 0, 0
	for i, panel := range panels {
		if area := panel.Area.Dx() * panel.Area.Dy(); area > most && panel.ScaleBar {
			largest, most = i, area
		}
		panels[i].ScaleBar = false
	}
	panels[largest].ScaleBar = f.scaleBar.Checked && most > 0
	if f.labels.Checked {
		panels[0].Heading = f.heading(side)
	}
	switch scene := panels[largest].Scene; {
	case !f.limits.Checked || most == 0:
	case scene.Solid != (render.Solid{}):
		if scene.Split == 0 { // Only one side of a swipe reports its surface.
			panels[0].Note = f.w.stage.sliders.solid.words(side)
		}
	default:
		panels[0].Note = shadingWords(scene.Picture) + lowPassWords(scene.LowPass, scene.Picture.Grid)
		if scene.Split > 0 {
			panels[0].Note += swipeMark + shadingWords(scene.Other) + lowPassWords(scene.OtherSmoothing.LowPass, scene.Other.Grid)
		}
	}
}

const swipeMark = "  |  "

// heading names the volumes in a side's panes.
func (f *figureForm) heading(side int) string {
	shown := f.w.session.Layers.Shown()
	switch f.w.view.EffectiveMode() {
	case viewer.Swipe:
		return shown[0].ID + swipeMark + shown[1].ID
	case viewer.Difference:
		return shown[1].ID + " − " + shown[0].ID
	case viewer.Blink:
		return shown[f.w.view.Blinked].ID
	}
	return shown[side].ID
}

// shadingWords says how a picture's values become colours. Journals ask that a gamma be stated.
func shadingWords(picture render.Picture) string {
	contrast := picture.Contrast
	if contrast.Invert {
		contrast.Black, contrast.White = contrast.White, contrast.Black
	}
	number := func(value float64) string { return strings.ReplaceAll(fmt.Sprintf("%.3g", value), "-", "−") }
	words := "Black " + number(contrast.Black) + ", white " + number(contrast.White)
	if picture.Palette != render.Grey {
		words = picture.Palette.String() + " from " + number(contrast.Black) + " to " + number(contrast.White)
	}
	if contrast.Gamma != 0 && contrast.Gamma != 1 {
		words += ", gamma " + number(contrast.Gamma)
	}
	if over := picture.Tints[1]; over.Volume != nil {
		words += "; under " + strings.ToLower(shadingWords(render.Picture{Contrast: over.Contrast, Palette: over.Palette}))
	}
	return words
}

var errNoPanes = errors.New("no pane with a volume is chosen; tick one")

func (e *exporter) figure() {
	e.w.showTilts, e.w.showQueue = false, false
	e.w.ui.sync()
	d := e.newDialog()
	dpi := 0
	width := newField()
	resolution := newField()
	pixels := newText("", helpText)
	width.Text, resolution.Text = "180", "300"
	var problem error
	page := func(f *figureForm) render.Page {
		millimetres, widthErr := strconv.Atoi(strings.TrimSpace(width.Text))
		perInch, dpiErr := strconv.Atoi(strings.TrimSpace(resolution.Text))
		dpi = perInch
		problem = nil
		if errors.Join(widthErr, dpiErr) != nil || millimetres < 20 || millimetres > 2000 || dpi < 50 || dpi > 2400 {
			millimetres, dpi = 180, 300
			problem = errors.New("the size is out of range; give a whole width of 20 to 2000 mm, and 50 to 2400 dpi")
		}
		across := int(math.Round(float64(millimetres*dpi) / millimetresAnInch))
		page := render.Arrange(f.panels(true), across, render.LetteringPoints*dpi/72)
		if page.Size.X*page.Size.Y > maxFigurePixels {
			problem = fmt.Errorf("%d × %d pixels are too many; give a smaller width or resolution", page.Size.X, page.Size.Y)
		} else if len(page.Panels) == 0 {
			problem = errNoPanes
		}
		pixels.set(fmt.Sprintf("%d × %d pixels, with lettering of %d points.", page.Size.X, page.Size.Y, render.LetteringPoints))
		if problem != nil {
			pixels.set(sentence(problem.Error()))
		}
		return page
	}
	f := e.newFigureForm(d, page)
	width.OnChanged = func(string) { f.show(page(f)) }
	resolution.OnChanged = width.OnChanged
	f.show(page(f))
	format := newChoice(0, "PNG", "SVG, with text and lines to edit", "PDF, with text and lines to edit")
	extensions := render.FigureExtensions()
	format.OnChanged = func(string) { d.suggest("_figure" + extensions[format.SelectedIndex()]) }
	format.OnChanged("")
	size := container.NewHBox(sized(width, 64, 0), newText("mm at", bodyText), sized(resolution, 64, 0), newText("dpi", bodyText))
	options := slices.Concat(f.rows, []fyne.CanvasObject{labelled("Width", size), labelled("", pixels), labelled("Format", format)})
	d.show("Export a figure", "The panes as they are framed on screen.", options, func() (session.Export, error) {
		chosen := page(f)
		path, err := d.path(slices.Concat([]string{extensions[format.SelectedIndex()]}, extensions)...)
		return session.FigureExport(path, chosen, dpi), cmp.Or(problem, err)
	})
}

func (e *exporter) movie() {
	w := e.w
	const em = 15
	w.showTilts, w.showQueue = false, false
	w.ui.sync()
	axis := 2
	if only := w.stage.layout.only; only == viewer.XZ || only == viewer.YZ {
		_, _, axis = render.Plane(only).Axes()
	}
	page := func(f *figureForm) render.Page {
		// The slicer's panels are not trimmed, since their extent changes as the slice moves and all frames need one size.
		page := render.Arrange(f.panels(w.stage.layout.only != viewer.Slicer), render.MaxMovieSide, em)
		return page.Scaled(min(1, render.MaxMovieSide/float64(page.Size.Y)))
	}
	d := e.newDialog()
	first := newField()
	last := newField()
	count := w.view.Frame.Shape[axis]
	f := e.newFigureForm(d, page)
	f.show(page(f))
	first.Text, last.Text = "1", strconv.Itoa(count)
	d.suggest("_movie.gif")
	through := labelled("Through "+render.AxisName(axis), rangeRow(first, last, newText(fmt.Sprint("of ", count), mutedText)))
	d.show("Export a movie", "The panes as they are framed on screen, as GIF.", append(f.rows, through), func() (session.Export, error) {
		from, to, err := typedRange("slices", first, last, count)
		if err != nil {
			return session.Export{}, err
		}
		var frames []render.Page
		point := w.view.Point
		for slice := from - 1; slice < to; slice += (to-from)/maxMovieFrames + 1 {
			w.view.MoveTo(axis, slice)
			frames = append(frames, page(f))
		}
		w.view.Point = point
		if len(frames[0].Panels) == 0 {
			return session.Export{}, errNoPanes
		}
		path, err := d.path(".gif")
		return session.MovieExport(path, frames), err
	})
}
