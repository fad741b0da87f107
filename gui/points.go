package gui

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
)

// pointsPanel takes the reconstruction panel's place while points are picked.
type pointsPanel struct {
	w                        *window
	content                  *fyne.Container
	set                      *choice
	mark                     *canvas.Rectangle
	radius                   *widget.Slider
	size                     *text
	more, undo, redo, export *button
	keeping                  *wrapped
	gallery                  *gallery
}

func newPointsPanel(w *window) *pointsPanel {
	points := &w.session.Points
	p := &pointsPanel{w: w, gallery: newGallery(w), size: newText("", valueText.aligned(fyne.TextAlignTrailing)), mark: &canvas.Rectangle{CornerRadius: 2}}
	p.set = w.newSelect(nil, func(index int) { points.Choose(picks.Pick{Set: index, Index: -1}) })
	p.set.PlaceHolder = "No points yet"
	p.more = newButton("", theme.MoreHorizontalIcon(), widget.MediumImportance, func() {
		w.popUp(p.more, fyne.NewMenuItem("Rename this set…", func() { p.askName("Rename the set", points.Sets[points.Current].Name, points.Rename) }),
			fyne.NewMenuItem("Delete this set", w.act(points.RemoveSet)))
	})
	add := w.newButton("New…", nil, func() { p.askName("Start a set of points", "", points.NewSet) })
	p.radius = w.newSlider(func(index int) { points.SetRadius(float64(index + 1)) })
	p.undo, p.redo = w.hinted(w.newButton("", theme.ContentUndoIcon(), points.Undo), undoLabel), w.hinted(w.newButton("", theme.ContentRedoIcon(), points.Redo), redoLabel)
	p.export = w.hinted(w.newButton("Export…", nil, w.exportPoints), "Export the points…")
	help, done := newWrapped(colourMuted), newLink("Done", linkText)
	help.set("Click in a slice to place a point, drag one to move it, and right-click one to delete it.")
	p.keeping = newWrapped(theme.ColorNameWarning)
	done.tapped = w.act(w.togglePicking)
	controls := container.NewVBox(
		newHeading("Points", done), help.content, p.keeping.content,
		container.NewBorder(nil, nil, sized(p.mark, 4, 0), container.NewHBox(add, p.more), p.set),
		labelled("Diameter", container.NewBorder(nil, nil, nil, sized(p.size, 56, 0), p.radius)),
		container.NewBorder(nil, nil, container.NewHBox(p.undo, p.redo), nil, container.NewGridWithRows(1, w.newButton("Import…", nil, w.choosePoints), p.export)),
		newHeading("Gallery", nil),
	)
	p.content = newPanel(inset(container.NewBorder(controls, nil, nil, nil, p.gallery.content), 4, 12))
	return p
}

const undoLabel, redoLabel, pickLabel = "Undo an edit of the points", "Redo it", "Pick points"

func (w *window) togglePicking() {
	w.picking, w.showTilts, w.stage.ruling, w.position.faces = !w.picking, false, false, nil
}

func (w *window) choosePoints() {
	w.chooseFile("Open points: .star, .mod, .csv or text", w.prefs.Folder, func(path string) { w.session.Points.Import(path) })
}

func (p *pointsPanel) askName(title, name string, store func(string)) {
	p.w.showForm(title, "A set holds points of one kind, in one colour.", "OK", func() error {
		store(name)
		return nil
	}, page{options: []option{textOption("Name", "", "Ribosomes", name, func(typed string) error {
		name = safefile.Printable(cmp.Or(typed, "Points"))
		return nil
	})}})
}

// stepPoint goes to another point of the current set.
func (w *window) stepPoint(steps int) {
	points := &w.session.Points
	if len(points.Sets) == 0 || len(points.Sets[points.Current].Points) == 0 {
		return
	}
	count, index := len(points.Sets[points.Current].Points), 0
	if points.Chosen != nil {
		index = (points.Chosen.Index + steps + count) % count
	}
	w.goToPoint(index)
}

func (w *window) goToPoint(index int) {
	points := &w.session.Points
	points.Choose(picks.Pick{Set: points.Current, Index: index})
	w.view.GoTo(points.Marker(*points.Chosen).Centre)
}

func (p *pointsPanel) sync() {
	p.gallery.sync(p.content.Visible())
	if !p.content.Visible() {
		return
	}
	points := &p.w.session.Points
	var names []string
	var current string
	for i, set := range points.Sets {
		names = append(names, fmt.Sprintf("%s (%d)", set.Name, len(set.Points)))
		if i == points.Current {
			current = names[i]
		}
	}
	setSelect(p.set, names, current)
	if colour := session.SetColours[points.Current%len(session.SetColours)]; p.mark.FillColor != colour {
		p.mark.FillColor = colour
		p.mark.Refresh()
	}
	setSlider(p.radius, int(math.Round(points.Radius()))-1, session.MaxRadius)
	p.size.set(p.w.view.Frame.Length(2 * points.Radius() * p.w.view.Frame.VoxelSize))
	setEnabled(len(names) > 0, p.set, p.more)
	setEnabled(points.CanUndo(), p.undo)
	setEnabled(points.CanRedo(), p.redo)
	setEnabled(p.w.hasPoints(), p.export)
	var problem []string
	if err := points.Unkept(); err != nil {
		problem = []string{"The points aren't being saved as you pick: " + err.Error() + ". Export them, or save a project."}
	}
	if p.keeping.set(problem...) {
		relayout(p.content)
	}
}

func (w *window) hasPoints() bool { return w.session.Points.Ready() && w.session.Points.Count() > 0 }

func (w *window) exportPoints() {
	points := &w.session.Points
	names := []string{"All"}
	for _, set := range points.Sets {
		names = append(names, set.Name)
	}
	d, which, tomogram := w.newExportDialog(), newChoice(0, names...), newField()
	format := newChoice(0, "RELION (.star), with all columns", "IMOD (.mod): no angles or scores", "Text: only x y z, as IMOD counts",
		"Table (.csv): x y z, and all other columns")
	tomogram.SetText(points.StarName())
	update := func(string) {
		ending := "_points"
		if which.SelectedIndex() > 0 {
			ending = "_" + slug(which.Selected)
		}
		d.suggest(ending + mrcio.PointExtensions()[format.SelectedIndex()])
		setEnabled(format.SelectedIndex() == 0, tomogram)
	}
	which.OnChanged, format.OnChanged = update, update
	update("")
	options := []fyne.CanvasObject{labelled("Sets", which), labelled("Format", format), labelled("Tomogram", tomogram)}
	d.show("Export the points", "They count in the tomogram on screen. RELION must know it by the name given here.", options, func() (session.Export, error) {
		sets := points.Sets
		if at := which.SelectedIndex(); at > 0 {
			sets = sets[at-1 : at]
		}
		if (picks.State{Sets: sets}).Count() == 0 || !points.Ready() {
			return session.Export{}, errors.New("that set has no points, or the WBP is still being made; choose another, or wait")
		}
		path, err := d.path(slices.Concat([]string{mrcio.PointExtensions()[format.SelectedIndex()]}, mrcio.PointExtensions())...)
		return points.Export(path, strings.TrimSpace(tomogram.Text), sets), err
	})
}
