package render

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
	"strings"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
	"golang.org/x/image/font"
)

// writePDF writes the page as a PDF document that embeds its font.
func (p Page) writePDF(file io.Writer, face font.Face, dpi int) error {
	const family = "LiberationSans"
	scale := pointsAnInch / float64(dpi)
	size := fpdf.SizeType{Wd: scale * float64(p.Size.X), Ht: scale * float64(p.Size.Y)}
	document := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: size})
	document.AddUTF8FontFromBytes(family, "", bytes.Clone(liberationsansregular.TTF)) // The library writes to the font as it subsets it.
	document.AddPage()
	document.SetFont(family, "", scale*float64(p.Em))
	p.draw(pdfSurface{document, scale}, face)
	return document.Output(file)
}

type pdfSurface struct {
	document *fpdf.Fpdf
	scale    float64 // points a pixel
}

func (s pdfSurface) box(area image.Rectangle) (left, top, width, height float64) {
	return s.scale * float64(area.Min.X), s.scale * float64(area.Min.Y), s.scale * float64(area.Dx()), s.scale * float64(area.Dy())
}

func (s pdfSurface) picture(area image.Rectangle, picture *image.RGBA) {
	name := fmt.Sprint(area)
	options := fpdf.ImageOptions{ImageType: "png"}
	left, top, width, height := s.box(area)
	s.document.RegisterImageOptionsReader(name, options, bytes.NewReader(embedded(picture)))
	s.document.ImageOptions(name, left, top, width, height, false, options, 0, "")
}

func (s pdfSurface) fill(area image.Rectangle, colour color.NRGBA) {
	left, top, width, height := s.box(area)
	s.document.SetFillColor(int(colour.R), int(colour.G), int(colour.B))
	s.document.SetAlpha(float64(colour.A)/255, "Normal")
	s.document.Rect(left, top, width, height, "F")
	s.document.SetAlpha(1, "Normal")
}

func (s pdfSurface) dashes(line dashedLine) {
	s.document.SetDrawColor(255, 255, 255)
	s.document.SetLineWidth(s.scale * line.width)
	s.document.SetDashPattern([]float64{s.scale * line.dash}, 0)
	s.document.Line(s.scale*line.from.X, s.scale*line.from.Y, s.scale*line.to.X, s.scale*line.to.Y)
	s.document.SetDashPattern(nil, 0)
}

func (s pdfSurface) rings(area image.Rectangle, rings []ring) {
	left, top, width, height := s.box(area)
	s.document.ClipRect(left, top, width, height, false)
	for _, r := range rings {
		s.document.SetDrawColor(int(r.colour.R), int(r.colour.G), int(r.colour.B))
		s.document.SetLineWidth(s.scale * 2 * r.reach)
		s.document.Circle(s.scale*r.x, s.scale*r.y, s.scale*r.radius, "D")
	}
	s.document.ClipEnd()
}

func (s pdfSurface) text(words string, start image.Point, colour color.NRGBA) {
	within16Bits := func(letter rune) rune { // The library takes no others, such as emoji.
		if letter > math.MaxUint16 {
			return unicode.ReplacementChar
		}
		return letter
	}
	s.document.SetTextColor(int(colour.R), int(colour.G), int(colour.B))
	s.document.Text(s.scale*float64(start.X), s.scale*float64(start.Y), strings.Map(within16Bits, words))
}
