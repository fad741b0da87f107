package render

import (
	"image"
	"image/color"
	"math"
	"slices"
	"strings"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/gonum/spatial/r2"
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
	Note     string // between the heading and the panel; it may have several lines
	Caption  string // below it
	ScaleBar bool
	Measured TiltRange // drawn through its centre
}

func (p Panel) noteLines() []string {
	return strings.FieldsFunc(p.Note, func(letter rune) bool { return letter == '\n' })
}

// surface is a format that a page is drawn in. Positions are in the page's pixels, from its top left corner.
type surface interface {
	picture(area image.Rectangle, picture *image.RGBA)
	fill(area image.Rectangle, colour color.NRGBA)
	dashes(line dashedLine)
	rings(area image.Rectangle, rings []ring) // cut off at the area's edges
	text(words string, start image.Point, colour color.NRGBA)
}

// dashedLine is white, and its gaps are as long as its dashes.
type dashedLine struct {
	from, to    r2.Vec
	width, dash float64
}

var (
	paperColour   = color.NRGBA{R: 255, G: 255, B: 255, A: 255}
	headingColour = color.NRGBA{A: 255}
	captionColour = color.NRGBA{R: 60, G: 60, B: 60, A: 255}
	plateColour   = color.NRGBA{A: 160} // behind a scale bar
)

// sheet is a page being drawn.
type sheet struct {
	surface
	face font.Face
	em   int
}

// Lettering returns the typeface of exported pictures, at a size in pixels.
func Lettering(em int) (font.Face, error) {
	typeface, err := opentype.Parse(liberationsansregular.TTF)
	if err != nil {
		return nil, err
	}
	face, err := opentype.NewFace(typeface, &opentype.FaceOptions{Size: float64(em), DPI: 72})
	return unkerned{face}, err
}

// unkerned drops a face's kerning, which opentype doesn't scale to the face's size, so that small letters would overlap.
type unkerned struct{ font.Face }

func (unkerned) Kern(_, _ rune) fixed.Int26_6 { return 0 }

func lineHeight(em int) int { return 5 * em / 4 }

// draw describes the page to a surface. The face measures its text.
func (p Page) draw(on surface, face font.Face) {
	s := sheet{on, face, p.Em}
	s.fill(image.Rectangle{Max: p.Size}, paperColour)
	for _, panel := range p.Panels {
		area := panel.Area
		if area.Empty() {
			continue
		}
		s.scene(area, panel.Scene)
		start := area.Min.Sub(image.Pt(0, s.em/2))
		for _, line := range slices.Backward(panel.noteLines()) {
			s.text(line, start, captionColour)
			start.Y -= lineHeight(s.em)
		}
		if panel.Heading != "" {
			s.text(panel.Heading, start, headingColour)
		}
		if panel.Caption != "" {
			s.caption(area, panel.Caption)
		}
		if panel.ScaleBar {
			s.scaleBar(area, panel.Scene)
		}
		if panel.Measured != (TiltRange{}) {
			s.tiltRange(area, panel.Measured)
		}
	}
}

// scene draws a scene's picture, and then its markers and its swipe as shapes. The markers of the 3D view are a part of its picture.
func (s sheet) scene(area image.Rectangle, scene Scene) {
	view := viewport{scene, area.Size(), scene.Scale(float64(area.Dx()), float64(area.Dy()))}
	var rings []ring
	if scene.Markers != nil && scene.Solid == (Solid{}) && view.scale > 0 {
		for ring := range view.rings(max(thinnestPen, float64(s.em)/16)) {
			ring.x += float64(area.Min.X)
			ring.y += float64(area.Min.Y)
			rings = append(rings, ring)
		}
		scene.Markers = nil
	}
	s.picture(area, scene.Image(area.Size()))
	if rings != nil {
		s.rings(area, rings)
	}
	if split := area.Min.X + int(scene.Split*float64(area.Dx())); split > area.Min.X && split < area.Max.X {
		s.fill(image.Rect(split, area.Min.Y, split+max(s.em/10, 1), area.Max.Y), paperColour)
	}
}

func (s sheet) caption(area image.Rectangle, words string) {
	if s.width(words) > area.Dx()+s.em/2 { // A narrow panel has room only for its plane's name.
		words, _, _ = strings.Cut(words, ",")
	}
	s.text(words, image.Pt(area.Min.X+(area.Dx()-s.width(words))/2, area.Max.Y+lineHeight(s.em)), captionColour)
}

func (s sheet) scaleBar(area image.Rectangle, scene Scene) {
	scale := scene.Scale(float64(area.Dx()), float64(area.Dy()))
	world, label := scene.Picture.Grid.ScaleBar(float64(area.Dx()) / scale / 3)
	length := int(math.Round(world * scale))
	margin := s.em / 3
	left, bottom := area.Min.X+2*margin, area.Max.Y-2*margin
	ink := headingColour
	if scene.Solid.Background != paperColour {
		ink = paperColour
		s.fill(image.Rect(left-margin, bottom-3*s.em/2-margin, left+max(length, s.width(label))+margin, bottom+margin), plateColour)
	}
	s.fill(image.Rect(left, bottom-s.em/4, left+length, bottom), ink)
	s.text(label, image.Pt(left+max(length-s.width(label), 0)/2, bottom-2*s.em/3), ink)
}

func (s sheet) tiltRange(area image.Rectangle, measured TiltRange) {
	centre := r2.Vec{X: float64(area.Min.X+area.Max.X) / 2, Y: float64(area.Min.Y+area.Max.Y) / 2}
	radius := float64(min(area.Dx(), area.Dy())/2 - s.em/8)
	for _, degrees := range []float64{measured.Low, measured.High} {
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		arm := r2.Vec{X: radius * cos, Y: -radius * sin}
		s.dashes(dashedLine{from: r2.Sub(centre, arm), to: r2.Add(centre, arm), width: max(float64(s.em)/12, 1), dash: float64(s.em) / 2})
	}
}

func (s sheet) width(words string) int { return font.MeasureString(s.face, words).Ceil() }
