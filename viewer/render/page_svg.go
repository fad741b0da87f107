package render

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"image"
	"image/color"

	"golang.org/x/image/font"
)

// svg returns the page as an SVG document. Its fonts all have the widths of the one that the page is laid out in.
func (p Page) svg(face font.Face, dpi int) []byte {
	var s svgSurface
	scale := pointsAnInch / float64(dpi)
	s.WriteString(xml.Header)
	s.printf(`<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="%.3fpt" height="%.3fpt"`,
		scale*float64(p.Size.X), scale*float64(p.Size.Y))
	s.printf(` viewBox="0 0 %d %d" font-family="Arial, 'Liberation Sans', Helvetica, sans-serif" font-size="%d">`, p.Size.X, p.Size.Y, p.Em)
	p.draw(&s, face)
	s.printf("</svg>")
	return s.Bytes()
}

type svgSurface struct {
	bytes.Buffer
	clips int // the number of clipping paths so far
}

func (s *svgSurface) printf(format string, values ...any) { fmt.Fprintf(s, format+"\n", values...) }

func svgBox(area image.Rectangle) string {
	return fmt.Sprintf(`x="%d" y="%d" width="%d" height="%d"`, area.Min.X, area.Min.Y, area.Dx(), area.Dy())
}

func svgColour(colour color.NRGBA) string {
	return fmt.Sprintf("#%02x%02x%02x", colour.R, colour.G, colour.B)
}

func (s *svgSurface) picture(area image.Rectangle, picture *image.RGBA) {
	s.printf(`<image %s xlink:href="data:image/png;base64,%s"/>`, svgBox(area), base64.StdEncoding.EncodeToString(embedded(picture)))
}

func (s *svgSurface) fill(area image.Rectangle, colour color.NRGBA) {
	s.printf(`<rect %s fill="%s" fill-opacity="%.3g"/>`, svgBox(area), svgColour(colour), float64(colour.A)/255)
}

func (s *svgSurface) dashes(line dashedLine) {
	s.printf(`<line x1="%.2f" y1="%.2f" x2="%.2f" y2="%.2f" stroke="white" stroke-width="%.2f" stroke-dasharray="%.2f"/>`,
		line.from.X, line.from.Y, line.to.X, line.to.Y, line.width, line.dash)
}

func (s *svgSurface) rings(area image.Rectangle, rings []ring) {
	s.clips++
	s.printf(`<clipPath id="panel%d"><rect %s/></clipPath>`, s.clips, svgBox(area))
	s.printf(`<g clip-path="url(#panel%d)" fill="none">`, s.clips)
	for _, r := range rings {
		s.printf(`<circle cx="%.2f" cy="%.2f" r="%.2f" stroke="%s" stroke-width="%.2f"/>`,
			r.x, r.y, r.radius, svgColour(color.NRGBA(r.colour)), 2*r.reach)
	}
	s.printf("</g>")
}

func (s *svgSurface) text(words string, start image.Point, colour color.NRGBA) {
	fmt.Fprintf(s, `<text x="%d" y="%d" fill="%s" xml:space="preserve">`, start.X, start.Y, svgColour(colour))
	_ = xml.EscapeText(s, []byte(words)) // Writing to memory can't fail.
	s.printf("</text>")
}
