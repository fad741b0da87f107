package viewer

import (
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
	thumbnailSide = 320 // the width of a thumbnail, and the height of its XY, in pixels
	stripHeight   = 160 // the height of its XZ
	em            = 16  // pixels of text, and between thumbnails
	maxColumns    = 10
)

var (
	blank = color.Gray{Y: 230}
	alarm = color.RGBA{R: 190, G: 30, B: 30, A: 255}
)

// WriteContactSheet saves a picture at the batch's SheetPath with the central XY and XZ slices and the name
// of each tomogram, so that a hundred can be judged at a glance.
func WriteContactSheet(b *batch.Batch) error {
	face, err := render.Lettering(em)
	if err != nil {
		return err
	}
	columns := min(maxColumns, len(b.Items), int(math.Ceil(math.Sqrt(1.5*float64(len(b.Items))))))
	rows := (len(b.Items) + columns - 1) / columns
	pitch := image.Pt(thumbnailSide+em, thumbnailSide+stripHeight+3*em)
	page := image.NewRGBA(image.Rect(0, 0, columns*pitch.X+em, rows*pitch.Y+em))
	draw.Draw(page, page.Rect, image.White, image.Point{}, draw.Src)
	write := func(text string, centre image.Point, colour color.Color) {
		text = shorten(face, text)
		start := fixed.P(centre.X-font.MeasureString(face, text).Ceil()/2, centre.Y)
		(&font.Drawer{Dst: page, Src: image.NewUniform(colour), Face: face, Dot: start}).DrawString(text)
	}
	for i, item := range b.Items {
		cell := image.Rect(0, 0, thumbnailSide, thumbnailSide+stripHeight+em/4).Add(image.Pt(em+i%columns*pitch.X, em+i/columns*pitch.Y))
		centre := cell.Min.Add(cell.Size().Div(2))
		draw.Draw(page, cell, image.NewUniform(blank), image.Point{}, draw.Src)
		write(item.Name, image.Pt(centre.X, cell.Max.Y+5*em/4), color.Black)
		if item.Status != batch.Done {
			write(string(item.Status), centre, alarm)
			continue
		}
		thumbnail, err := ReadThumbnail(item.Output, image.Pt(thumbnailSide, thumbnailSide), image.Pt(thumbnailSide, stripHeight))
		if err != nil {
			write("unreadable", centre, alarm)
			continue
		}
		top := centre.Y - (thumbnail.XY.Rect.Dy()+em/4+thumbnail.XZ.Rect.Dy())/2
		for _, picture := range []*image.Gray{thumbnail.XY, thumbnail.XZ} {
			draw.Draw(page, picture.Rect.Add(image.Pt(centre.X-picture.Rect.Dx()/2, top)), picture, image.Point{}, draw.Src)
			top += picture.Rect.Dy() + em/4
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
