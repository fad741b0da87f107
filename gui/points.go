package gui

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/picks"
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
	filter                   *scoreFilter
	gallery                  *gallery
	mean                     *meanStrip
	showMean                 *button
}

func newPointsPanel(w *window) *pointsPanel {
	points := w.session.Points
	p := &pointsPanel{
		w: w, gallery: newGallery(w), size: newText("", valueText.aligned(fyne.TextAlignTrailing)),
		mark: &canvas.Rectangle{CornerRadius: 2}, filter: newScoreFilter(w), mean: newMeanStrip(w),
	}
	p.set = w.ui.choice(nil, func(index int) { points.Choose(picks.Pick{Set: index, Index: -1}) })
	p.set.PlaceHolder = "No points yet"
	p.more = newButton("", theme.MoreHorizontalIcon(), widget.MediumImportance, func() {
		rename := func() { p.askName("Rename the set", points.Sets[points.Current].Name, points.Rename) }
		w.ui.popUp(p.more, fyne.NewMenuItem("Rename this set…", rename), fyne.NewMenuItem("Delete this set", w.ui.act(points.RemoveSet)))
	})
	add := w.ui.button("New…", nil, func() { p.askName("Start a set of points", "", points.NewSet) })
	p.radius = w.ui.slider(func(index int) { points.SetRadius(float64(index + 1)) })
	p.undo = w.ui.hinted(w.ui.button("", theme.ContentUndoIcon(), points.Undo), undoLabel)
	p.redo = w.ui.hinted(w.ui.button("", theme.ContentRedoIcon(), points.Redo), redoLabel)
	p.export = w.ui.hinted(w.ui.button("Export…", nil, w.exports.points), "Export the points…")
	p.showMean = w.ui.button("", nil, p.mean.toggle)
	help := newWrapped(colourMuted)
	done := newLink("Done", linkText)
	help.set("Click in a slice to place a point, drag one to move it, and right-click one to delete it.")
	p.keeping = newWrapped(theme.ColorNameWarning)
	done.tapped = w.ui.act(w.togglePicking)
	controls := container.NewVBox(
		newHeading("Points", done), help.content, p.keeping.content,
		container.NewBorder(nil, nil, sized(p.mark, 4, 0), container.NewHBox(add, p.more), p.set),
		labelled("Diameter", container.NewBorder(nil, nil, nil, sized(p.size, 56, 0), p.radius)),
		p.filter.content,
		container.NewBorder(nil, nil, container.NewHBox(p.undo, p.redo), nil,
			container.NewGridWithRows(1, w.ui.button("Import…", nil, w.forms.choosePoints), p.export)),
		p.showMean,
		newHeading("Gallery", nil),
	)
	p.content = newPanel(inset(container.NewBorder(controls, nil, nil, nil, p.gallery.content), 4, 12))
	return p
}

const undoLabel, redoLabel, pickLabel = "Undo an edit", "Redo an edit", "Pick points"

func (p *pointsPanel) askName(title, name string, store func(string)) {
	p.w.dialogs.showForm(title, "A set holds points of one kind, in one colour.", "OK", func() error {
		store(name)
		return nil
	}, page{options: []option{textOption("Name", "", "Ribosomes", name, func(typed string) error {
		name = safefile.Printable(cmp.Or(typed, "Points"))
		return nil
	})}})
}

// current returns the current set, or nil if none is shown.
func (p *pointsPanel) current() *picks.Shown {
	points := p.w.session.Points
	if shown := points.Shown(); len(shown) > 0 {
		return shown[points.Current]
	}
	return nil
}

// step goes to another kept point of the current set.
func (p *pointsPanel) step(steps int) {
	set := p.current()
	if set == nil || len(set.Kept) == 0 {
		return
	}
	place := 0
	if chosen := p.w.session.Points.Chosen; chosen != nil {
		place = (slices.Index(set.Kept, chosen.Index) + steps + len(set.Kept)) % len(set.Kept)
	}
	p.goTo(set.Kept[place])
}

func (p *pointsPanel) goTo(index int) {
	points := p.w.session.Points
	points.Choose(picks.Pick{Set: points.Current, Index: index})
	p.w.view.GoTo(points.Marker(*points.Chosen).Centre)
}

func (p *pointsPanel) sync() {
	var set *picks.Shown
	if p.content.Visible() {
		set = p.current()
	}
	p.filter.sync(set)
	p.gallery.sync(set)
	p.mean.sync()
	if !p.content.Visible() {
		return
	}
	label := "Show the mean of the boxes"
	if p.mean.wanted {
		label = "Hide the mean"
	}
	setButton(p.showMean, label, nil, widget.MediumImportance)
	points := p.w.session.Points
	names := mapped(points.Shown(), func(set *picks.Shown) string { return fmt.Sprintf("%s (%d)", set.Name, len(set.Kept)) })
	var current string
	if len(names) > 0 {
		current = names[points.Current]
	}
	setSelect(p.set, names, current)
	if colour := picks.SetColours[points.Current%len(picks.SetColours)]; p.mark.FillColor != colour {
		p.mark.FillColor = colour
		p.mark.Refresh()
	}
	setSlider(p.radius, int(math.Round(points.Radius()))-1, picks.MaxRadius)
	p.size.set(p.w.view.Frame.Length(2 * points.Radius() * p.w.view.Frame.VoxelSize))
	setEnabled(len(names) > 0, p.set, p.more)
	setEnabled(points.CanUndo(), p.undo)
	setEnabled(points.CanRedo(), p.redo)
	setEnabled(p.w.hasPoints(), p.export)
	var problem []string
	if err := points.Unkept(); err != nil {
		problem = []string{"The points aren't being saved as you pick: " + err.Error() + ". Export them, or save a project."}
	}
	p.keeping.set(problem...)
}
