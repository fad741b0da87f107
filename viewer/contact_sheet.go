package viewer

import (
	"context"
	"image"
	"image/color"
	"image/draw"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/math/fixed"

	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/viewer/render"
)

const (
	thumbnailSide = 320 // pixels of a thumbnail
	em            = 16  // pixels of text, and between thumbnails
	maxColumns    = 10
	slabSlices    = 5
)

var (
	blank = color.Gray{Y: 230}
	alarm = color.RGBA{R: 190, G: 30, B: 30, A: 255}
)

// WriteContactSheet saves a picture at the batch's SheetPath with the central XY slices and the name
// of each tomogram, so that a hundred can be judged at a glance.
func WriteContactSheet(b *batch.Batch) error {
	face, err := render.Lettering(em)
	if err != nil {
		return err
	}
	columns := min(maxColumns, len(b.Items), int(math.Ceil(math.Sqrt(1.5*float64(len(b.Items))))))
	rows := (len(b.Items) + columns - 1) / columns
	pitch := image.Pt(thumbnailSide+em, thumbnailSide+5*em/2)
	page := image.NewRGBA(image.Rect(0, 0, columns*pitch.X+em, rows*pitch.Y+em))
	draw.Draw(page, page.Rect, image.White, image.Point{}, draw.Src)
	write := func(text string, centre image.Point, colour color.Color) {
		text = shorten(face, text)
		start := fixed.P(centre.X-font.MeasureString(face, text).Ceil()/2, centre.Y)
		(&font.Drawer{Dst: page, Src: image.NewUniform(colour), Face: face, Dot: start}).DrawString(text)
	}
	for i, item := range b.Items {
		cell := image.Rect(0, 0, thumbnailSide, thumbnailSide).Add(image.Pt(em+i%columns*pitch.X, em+i/columns*pitch.Y))
		centre := cell.Min.Add(image.Pt(thumbnailSide/2, thumbnailSide/2))
		draw.Draw(page, cell, image.NewUniform(blank), image.Point{}, draw.Src)
		write(item.Name, centre.Add(image.Pt(0, thumbnailSide/2+5*em/4)), color.Black)
		if item.Status != batch.Done {
			write(string(item.Status), centre, alarm)
		} else if picture, err := Thumbnail(item.Output, thumbnailSide); err != nil {
			write("unreadable", centre, alarm)
		} else {
			draw.Draw(page, cell, picture, image.Point{}, draw.Over)
		}
	}
	return render.WritePNG(b.SheetPath(), page)
}

// shorten cuts the middle out of a text that is wider than a thumbnail, since names differ at their ends.
func shorten(face font.Face, text string) string {
	letters := []rune(text)
	for keep := len(letters) / 2; font.MeasureString(face, text).Ceil() > thumbnailSide; keep-- {
		text = string(letters[:keep]) + "…" + string(letters[len(letters)-keep:])
	}
	return text
}

// Thumbnail returns a tomogram's central XY slices, in a square of so many pixels.
func Thumbnail(path string, pixels int) (image.Image, error) {
	excerpt, err := render.NewExcerpt(path)
	if err != nil {
		return nil, err
	}
	middle := (excerpt.Shape()[2] - 1) / 2
	block := excerpt.Slices(render.XY, middle, middle, slabSlices)
	if err := excerpt.Read(context.Background()); err != nil {
		return nil, err
	}
	slab := block.Section(render.XY, middle, slabSlices).Cut()
	scene := render.Whole(slab, 0, render.NewHistogram(slab.Data).Auto)
	scene.Smooth = true
	return scene.Image(image.Pt(pixels, pixels)), nil
}
