package gui

import (
	"fmt"
	"image"
	"image/draw"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/pane"
	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// cutoutRadii is the width of a point's picture, in its radii.
const cutoutRadii, cutoutSide = 5, 54

// numberWidth is the room for a point's number, of up to six digits.
const numberWidth = 40

// gallery shows each kept point of the current set on both sides, in XY and XZ.
type gallery struct {
	w       *window
	content *fyne.Container
	list    *widget.List
	titles  [2]*text
	shown   galleryKey
	chosen  int // the row of the chosen point, or -1
	rows    []*galleryRow
}

// galleryKey holds everything that the pictures depend on.
type galleryKey struct {
	cutouts viewer.Cutouts
	set     *picks.Shown
	chosen  *picks.Pick
}

// galleryRow is one point. The list reuses it for others as it scrolls.
type galleryRow struct {
	widget.BaseWidget
	number  *text
	mark    *plate
	drawing *pane.Drawing
	cutouts viewer.Cutouts
	marker  render.Marker
}

func (r *galleryRow) CreateRenderer() fyne.WidgetRenderer {
	row := container.NewBorder(nil, nil, sized(r.number, numberWidth, cutoutSide), nil, r.drawing)
	return widget.NewSimpleRenderer(container.NewStack(r.mark, inset(row, 1, 0)))
}

func newGallery(w *window) *gallery {
	g := &gallery{w: w}
	g.list = widget.NewList(
		func() int {
			if g.shown.set == nil {
				return 0
			}
			return len(g.shown.set.Kept)
		},
		func() fyne.CanvasObject {
			row := &galleryRow{number: newText("", helpText), mark: newPlate(colourChosen, 4), drawing: pane.NewDrawing(w.pool)}
			row.ExtendBaseWidget(row)
			g.rows = append(g.rows, row)
			return row
		},
		func(index widget.ListItemID, row fyne.CanvasObject) { g.fill(row.(*galleryRow), index) },
	)
	g.list.HideSeparators = true
	g.list.OnSelected = func(index widget.ListItemID) {
		g.list.UnselectAll()
		w.ui.do(func() { w.points.goTo(g.shown.set.Kept[index]) })
	}
	sides, planes := container.NewGridWithRows(1), container.NewGridWithRows(1)
	for side := range g.titles {
		g.titles[side] = newText("", helpText.aligned(fyne.TextAlignCenter))
		g.titles[side].setColour(sideColours[side])
		sides.Add(g.titles[side])
		planes.Add(newText("XY", helpText.aligned(fyne.TextAlignCenter)))
		planes.Add(newText("XZ", helpText.aligned(fyne.TextAlignCenter)))
	}
	header := container.New(layout.NewCustomPaddedLayout(0, 0, numberWidth+4, 0), container.New(tight(), sides, planes))
	g.content = container.NewBorder(header, nil, nil, nil, g.list)
	return g
}

func (g *gallery) fill(row *galleryRow, index int) {
	points := g.w.session.Points
	cutouts := g.shown.cutouts
	if index >= g.list.Length() {
		return
	}
	point := g.shown.set.Kept[index]
	row.number.set(fmt.Sprint(point + 1))
	setVisible(row.mark, index == g.chosen)
	marker := points.Marker(picks.Pick{Set: points.Current, Index: point})
	if row.marker == marker && row.cutouts == cutouts {
		return
	}
	row.marker, row.cutouts = marker, cutouts
	row.drawing.Set(func(size image.Point, _ float64, _ *image.RGBA) *image.RGBA {
		strip := image.NewRGBA(image.Rectangle{Max: size})
		pitch := size.X / 4
		for i := range 4 {
			square := image.Rect(0, 0, pitch-2, pitch-2).Add(image.Pt(i*pitch, (size.Y-pitch)/2+1))
			scene := cutouts.Scene(i/2, render.Plane(i%2), marker.Centre, cutoutRadii*marker.Radius)
			if scene.Picture.Volume != nil {
				draw.Draw(strip, square, image.Black, image.Point{}, draw.Src) // It shows beyond the volume's faces.
				draw.Draw(strip, square, scene.Image(square.Size()), image.Point{}, draw.Over)
			}
		}
		return strip
	})
}

// sync shows a set, which may be nil.
func (g *gallery) sync(set *picks.Shown) {
	var key galleryKey
	if set != nil {
		key = galleryKey{g.w.view.Cutouts(), set, g.w.session.Points.Chosen}
	}
	for side, title := range g.titles {
		title.set(g.w.session.Layers.Sides[side])
	}
	if key == g.shown {
		return
	}
	if key.cutouts != g.shown.cutouts {
		for _, row := range g.rows { // A row that is out of sight must not keep a volume in memory.
			row.cutouts = viewer.Cutouts{}
			row.drawing.Set(nil)
		}
	}
	before := g.chosen
	g.shown = key
	g.chosen = -1
	if key.chosen != nil {
		g.chosen = slices.Index(set.Kept, key.chosen.Index)
	}
	g.list.Refresh()
	if g.chosen >= 0 && g.chosen != before {
		g.list.ScrollTo(g.chosen)
	}
}
