package render

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"
	"io"
	"path/filepath"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// LetteringPoints is the size of a printed figure's text.
const LetteringPoints = 8

const pointsAnInch = 72

// FigureExtensions returns the endings of the files that a page can be saved as. The first has only pixels.
func FigureExtensions() []string { return []string{".png", ".svg", ".pdf"} }

// DPI returns the resolution at which the page's text has the size for print.
func (p Page) DPI() int { return p.Em * pointsAnInch / LetteringPoints }

// Write saves the page at a resolution, in pixels an inch, and replaces path atomically. The path's ending chooses SVG or PDF, in which
// only the scenes are pixels, or else PNG.
func (p Page) Write(path string, dpi int) error {
	face, err := Lettering(p.Em)
	if err != nil {
		return err
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".svg":
		return safefile.WriteBytes(path, p.svg(face, dpi))
	case ".pdf":
		return safefile.Write(path, func(file io.Writer) error { return p.writePDF(file, face, dpi) })
	}
	picture, err := p.Image()
	if err != nil {
		return err
	}
	return writePrintPNG(path, picture, dpi)
}

// embedded returns a picture on white as a PNG file. That is grey if the picture is, which halves its size.
func embedded(picture *image.RGBA) []byte {
	var flat draw.Image = image.NewGray(picture.Rect)
	for i := 0; i < len(picture.Pix); i += 4 {
		if picture.Pix[i] != picture.Pix[i+1] || picture.Pix[i] != picture.Pix[i+2] {
			flat = image.NewRGBA(picture.Rect)
			break
		}
	}
	draw.Draw(flat, picture.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(flat, picture.Rect, picture, image.Point{}, draw.Over)
	var file bytes.Buffer
	_ = png.Encode(&file, flat) // It fails only for an empty picture, and a page draws none.
	return file.Bytes()
}
