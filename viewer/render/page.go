package render

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"strings"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// Page lays out some scenes with lettering, on a white background.
type Page struct {
	Size   image.Point
	Em     int // the lettering's size in pixels, and the unit of all spacing
	Panels []Panel
}

// Panel is one scene of a [Page].
type Panel struct {
	Area     image.Rectangle
	Scene    Scene
	Heading  string // above it
	Caption  string // below it
	ScaleBar bool
	Measured TiltRange // drawn through its centre
}

// sheet is a page being drawn.
type sheet struct {
	*image.RGBA
	face font.Face
	em   int
}

// Lettering returns the typeface of exported pictures, at a size in pixels.
func Lettering(em int) (font.Face, error) {
	typeface, err := opentype.Parse(liberationsansregular.TTF)
	if err != nil {
		return nil, err
	}
	return opentype.NewFace(typeface, &opentype.FaceOptions{Size: float64(em), DPI: 72})
}

// Image draws the page.
func (p Page) Image() (*image.RGBA, error) {
	face, err := Lettering(p.Em)
	if err != nil {
		return nil, err
	}
	s := sheet{image.NewRGBA(image.Rectangle{Max: p.Size}), face, p.Em}
	s.fill(s.Rect, color.White)
	for _, panel := range p.Panels {
		area := panel.Area
		if area.Empty() {
			continue
		}
		draw.Draw(s, area, panel.Scene.Image(area.Size()), image.Point{}, draw.Over)
		s.text(panel.Heading, area.Min.X, area.Min.Y-s.em/2, color.Black)
		if s.width(panel.Caption) > area.Dx()+s.em/2 { // A narrow panel has room only for its plane's name.
			panel.Caption, _, _ = strings.Cut(panel.Caption, ",")
		}
		if split := area.Min.X + int(panel.Scene.Split*float64(area.Dx())); split > area.Min.X && split < area.Max.X {
			s.fill(image.Rect(split, area.Min.Y, split+max(s.em/10, 1), area.Max.Y), color.White)
		}
		s.text(panel.Caption, area.Min.X+(area.Dx()-s.width(panel.Caption))/2, area.Max.Y+5*s.em/4, color.Gray{Y: 90})
		if panel.ScaleBar {
			s.scaleBar(area, panel.Scene)
		}
		if panel.Measured != (TiltRange{}) {
			s.tiltRange(area, panel.Measured)
		}
	}
	return s.RGBA, nil
}

func (s sheet) scaleBar(area image.Rectangle, scene Scene) {
	scale := scene.Scale(float64(area.Dx()), float64(area.Dy()))
	world, label := scene.Picture.Grid.ScaleBar(float64(area.Dx()) / scale / 3)
	length := int(math.Round(world * scale))
	margin := s.em / 3
	left, bottom := area.Min.X+2*margin, area.Max.Y-2*margin
	s.fill(image.Rect(left-margin, bottom-3*s.em/2-margin, left+max(length, s.width(label))+margin, bottom+margin), color.NRGBA{A: 160})
	s.fill(image.Rect(left, bottom-s.em/4, left+length, bottom), color.White)
	s.text(label, left, bottom-2*s.em/3, color.White)
}

func (s sheet) tiltRange(area image.Rectangle, measured TiltRange) {
	centre := area.Min.Add(area.Size().Div(2))
	radius := min(area.Dx(), area.Dy())/2 - s.em/8
	pen := max(s.em/20, 1)
	for _, degrees := range []float64{measured.Low, measured.High} {
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		for distance := -radius; distance <= radius; distance++ {
			if (distance+radius)%s.em < s.em/2 {
				dot := centre.Add(image.Pt(int(float64(distance)*cos), -int(float64(distance)*sin)))
				s.fill(image.Rect(dot.X-pen, dot.Y-pen, dot.X+pen, dot.Y+pen), color.White)
			}
		}
	}
}

func (s sheet) width(text string) int { return font.MeasureString(s.face, text).Ceil() }

func (s sheet) fill(area image.Rectangle, colour color.Color) {
	draw.Draw(s.RGBA, area, image.NewUniform(colour), image.Point{}, draw.Over)
}

func (s sheet) text(text string, left, baseline int, colour color.Color) {
	drawer := font.Drawer{Dst: s.RGBA, Src: image.NewUniform(colour), Face: s.face, Dot: fixed.P(left, baseline)}
	drawer.DrawString(text)
}
