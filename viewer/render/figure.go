package render

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/unwedge/unwedge/mrcio"
)

// Figure is a labelled comparison: for each volume a row of XY, XZ and YZ with
// a scale bar, and its Fourier section.
type Figure struct {
	Rows  []FigureRow
	Point [3]int // where the slices cross, in the first row's voxels
	Slab  int
}

// FigureRow is one volume of a [Figure].
type FigureRow struct {
	Label    string
	Volume   *mrcio.Volume
	Blocks   *Blocks       // optional, as in a [Section]
	Spectrum *mrcio.Volume // optional: Volume's, if it is at hand
	Contrast Contrast
	Tint     Tint
	Measured TiltRange
}

const (
	minPanelSide = 480 // pixels; smaller volumes are magnified by a whole factor
	maxPanelSide = 2048
)

// sheet is a figure being drawn.
type sheet struct {
	*image.RGBA
	face font.Face
	em   int // the text's size, and the unit of all spacing
}

// Image draws a figure of one row or more.
func (f Figure) Image() (image.Image, error) {
	var longest int
	for _, row := range f.Rows {
		longest = max(longest, row.Volume.NX, row.Volume.NY, row.Volume.NZ)
	}
	scale := min(math.Ceil(minPanelSide/float64(longest)), maxPanelSide/float64(longest))
	em := int(scale * float64(longest) / 20)
	var size [3]int // pixels along each axis, with room for a caption
	for _, row := range f.Rows {
		for axis, voxels := range Shape(row.Volume) {
			size[axis] = max(size[axis], int(scale*float64(voxels)), 9*em)
		}
	}
	typeface, err := opentype.Parse(liberationsansregular.TTF)
	if err != nil {
		return nil, err
	}
	face, err := opentype.NewFace(typeface, &opentype.FaceOptions{Size: float64(em), DPI: 72})
	if err != nil {
		return nil, err
	}
	height, gap := max(size[1], size[2]), em/2
	widths := [4]int{size[0], size[0], size[2], height}
	rowHeight := height + 7*em/2
	page := sheet{image.NewRGBA(image.Rect(0, 0, 2*size[0]+size[2]+height+3*gap+2*em, len(f.Rows)*rowHeight+em)), face, em}
	page.fill(page.Rect, color.White)

	var power Contrast
	for i, row := range f.Rows {
		page.text(row.Label, em, i*rowHeight+3*em/2, color.Black)
		point := Recentre(f.Point, Shape(f.Rows[0].Volume), Shape(row.Volume))
		corner := image.Pt(em, i*rowHeight+2*em)
		for column, width := range widths {
			cell := image.Rectangle{Min: corner, Max: corner.Add(image.Pt(width, height))}
			corner.X += width + gap
			if plane := Plane(column); plane <= YZ {
				_, _, through := plane.Axes()
				section := Section{Volume: row.Volume, Blocks: row.Blocks, Plane: plane, Index: point[through], Slab: f.Slab}
				page.slice(cell, Picture{Section: section, Contrast: row.Contrast, Tint: row.Tint}, scale)
				continue
			}
			spectrum := row.Spectrum
			if spectrum == nil {
				spectrum = Spectrum(row.Volume)
			}
			if i == 0 {
				power = SpectrumContrast(spectrum)
			}
			page.spectrum(cell, Picture{Section: Section{Volume: spectrum}, Contrast: power, Palette: Heat}, row.Measured)
		}
	}
	return page.RGBA, nil
}

func (s sheet) slice(cell image.Rectangle, picture Picture, scale float64) {
	across, up, through := picture.Plane.Axes()
	if !picture.Exists() {
		s.caption(cell, fmt.Sprintf("%v: outside", picture.Plane))
		return
	}
	caption := fmt.Sprintf("%v, %s = %d", picture.Plane, AxisName(through), picture.Index+1)
	if picture.Slab > 1 {
		caption += fmt.Sprintf(", slab %d", picture.Slab)
	}
	s.caption(cell, caption)
	shape := Shape(picture.Volume)
	size := image.Pt(max(int(scale*float64(shape[across])), 1), max(int(scale*float64(shape[up])), 1))
	corner := cell.Min.Add(cell.Size().Sub(size).Div(2))
	area := image.Rectangle{Min: corner, Max: corner.Add(size)}
	s.paint(area, Scene{Picture: picture, Extent: [2]int{shape[across], shape[up]}, Zoom: 1})
	if picture.Plane != XY {
		return
	}
	voxels, label := ScaleBar(float64(cell.Dx())/scale/3, picture.Volume.VoxelSize)
	length, margin := int(math.Round(voxels*scale)), s.em/3
	left, bottom := area.Min.X+2*margin, area.Max.Y-2*margin
	width := max(length, font.MeasureString(s.face, label).Ceil())
	s.fill(image.Rect(left-margin, bottom-3*s.em/2-margin, left+width+margin, bottom+margin), color.NRGBA{A: 160})
	s.fill(image.Rect(left, bottom-s.em/4, left+length, bottom), color.White)
	s.text(label, left, bottom-2*s.em/3, color.White)
}

func (s sheet) spectrum(cell image.Rectangle, picture Picture, measured TiltRange) {
	s.paint(cell, Scene{Picture: picture, Extent: [2]int{picture.Volume.NX - 1, picture.Volume.NY - 1}, Zoom: 1, Pan: [2]float64{0.5, 0.5}})
	s.caption(cell, "kx–kz log power")
	if measured == (TiltRange{}) {
		return
	}
	centre, radius, pen := cell.Min.Add(cell.Size().Div(2)), cell.Dx()/2-s.em/8, max(s.em/20, 1)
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

func (s sheet) paint(area image.Rectangle, scene Scene) {
	panel := image.NewRGBA(image.Rectangle{Max: area.Size()})
	new(Painter).Draw(panel, scene)
	draw.Draw(s, area, panel, image.Point{}, draw.Over)
}

func (s sheet) caption(cell image.Rectangle, text string) {
	left := cell.Min.X + (cell.Dx()-font.MeasureString(s.face, text).Ceil())/2
	s.text(text, left, cell.Max.Y+5*s.em/4, color.Gray{Y: 90})
}

func (s sheet) fill(area image.Rectangle, colour color.Color) {
	draw.Draw(s.RGBA, area, image.NewUniform(colour), image.Point{}, draw.Over)
}

func (s sheet) text(text string, left, baseline int, colour color.Color) {
	drawer := font.Drawer{Dst: s.RGBA, Src: image.NewUniform(colour), Face: s.face, Dot: fixed.P(left, baseline)}
	drawer.DrawString(text)
}
