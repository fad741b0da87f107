package viewer

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/math/fixed"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/viewer/render"
)

// This file draws a batch's contact sheet: the central XY slices of each
// tomogram, with its name, so that a hundred can be judged at a glance.

const (
	side       = 320 // pixels of a thumbnail
	em         = 16  // pixels of text, and between thumbnails
	maxColumns = 10
	slabSlices = 5
)

var (
	blank = color.Gray{Y: 230}
	alarm = color.RGBA{R: 190, G: 30, B: 30, A: 255}
)

// WriteContactSheet saves the sheet at the batch's SheetPath.
func WriteContactSheet(b *batch.Batch) error {
	face, err := render.Lettering(em)
	if err != nil {
		return err
	}
	columns := min(maxColumns, len(b.Items), int(math.Ceil(math.Sqrt(1.5*float64(len(b.Items))))))
	rows, pitch := (len(b.Items)+columns-1)/columns, image.Pt(side+em, side+5*em/2)
	page := image.NewRGBA(image.Rect(0, 0, columns*pitch.X+em, rows*pitch.Y+em))
	draw.Draw(page, page.Rect, image.White, image.Point{}, draw.Src)
	write := func(text string, centre image.Point, colour color.Color) {
		text = shorten(face, text)
		start := fixed.P(centre.X-font.MeasureString(face, text).Ceil()/2, centre.Y)
		(&font.Drawer{Dst: page, Src: image.NewUniform(colour), Face: face, Dot: start}).DrawString(text)
	}
	for i, item := range b.Items {
		cell := image.Rect(0, 0, side, side).Add(image.Pt(em+i%columns*pitch.X, em+i/columns*pitch.Y))
		centre := cell.Min.Add(image.Pt(side/2, side/2))
		draw.Draw(page, cell, image.NewUniform(blank), image.Point{}, draw.Src)
		write(item.Name, centre.Add(image.Pt(0, side/2+5*em/4)), color.Black)
		if item.Status != batch.Done {
			write(string(item.Status), centre, alarm)
		} else if picture, err := Thumbnail(item.Output, side); err != nil {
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
	for keep := len(letters) / 2; font.MeasureString(face, text).Ceil() > side; keep-- {
		text = string(letters[:keep]) + "…" + string(letters[len(letters)-keep:])
	}
	return text
}

// Thumbnail is a tomogram's central XY slices, in a square of so many pixels.
func Thumbnail(path string, pixels int) (image.Image, error) {
	slab, err := centralSlab(path)
	if err != nil {
		return nil, err
	}
	scene := render.Whole(slab, 0, render.NewHistogram(slab.Data).Auto)
	scene.Smooth = true
	return scene.Image(image.Pt(pixels, pixels)), nil
}

// centralSlab sums a few XY slices, without holding the volume.
func centralSlab(path string) (*mrcio.Volume, error) {
	reader, err := mrcio.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }() // It was only read.
	header := reader.Header
	slab, section := mrcio.NewVolume(header.NX, header.NY, 1), make([]float32, header.NX*header.NY)
	first := max(0, (header.NZ-slabSlices)/2)
	for z := range min(header.NZ, first+slabSlices) {
		if err := reader.ReadSection(section); err != nil {
			return nil, err
		}
		if z >= first {
			for i, value := range section {
				slab.Data[i] += value
			}
		}
	}
	return slab, nil
}
