package render

import (
	"image"
	"image/color"
	"image/draw"

	"git.sr.ht/~sbinet/gg"
	"golang.org/x/image/font"
	"golang.org/x/image/math/fixed"
)

// Image draws the page in pixels.
func (p Page) Image() (*image.RGBA, error) {
	face, err := Lettering(p.Em)
	if err != nil {
		return nil, err
	}
	pixels := image.NewRGBA(image.Rectangle{Max: p.Size})
	p.draw(rasterSurface{pixels, face}, face)
	return pixels, nil
}

type rasterSurface struct {
	pixels *image.RGBA
	face   font.Face
}

func (r rasterSurface) picture(area image.Rectangle, picture *image.RGBA) {
	draw.Draw(r.pixels, area, picture, image.Point{}, draw.Over)
}

func (r rasterSurface) fill(area image.Rectangle, colour color.NRGBA) {
	draw.Draw(r.pixels, area, image.NewUniform(colour), image.Point{}, draw.Over)
}

func (r rasterSurface) dashes(line dashedLine) {
	pen := gg.NewContextForRGBA(r.pixels)
	pen.SetColor(color.White)
	pen.SetLineWidth(line.width)
	pen.SetLineCapButt()
	pen.SetDash(line.dash)
	pen.DrawLine(line.from.X, line.from.Y, line.to.X, line.to.Y)
	pen.Stroke()
}

func (r rasterSurface) rings(area image.Rectangle, rings []ring) {
	clipped := r.pixels.SubImage(area).(*image.RGBA)
	for _, ring := range rings {
		ring.draw(clipped)
	}
}

func (r rasterSurface) text(words string, start image.Point, colour color.NRGBA) {
	drawer := font.Drawer{Dst: r.pixels, Src: image.NewUniform(colour), Face: r.face, Dot: fixed.P(start.X, start.Y)}
	drawer.DrawString(words)
}
