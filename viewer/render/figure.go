package render

import (
	"image"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// Figure is a labelled comparison: for each volume a row of XY, XZ and YZ with
// a scale bar, and its Fourier section.
type Figure struct {
	Rows      []FigureRow
	Point     r3.Vec  // where the slices cross
	Thickness float64 // the thickness of the slices
}

// FigureRow is one volume of a [Figure].
type FigureRow struct {
	Picture
	Label    string
	Spectrum *mrcio.Volume
	Measured TiltRange
}

const (
	minPanelSide = 480 // pixels; smaller volumes are magnified by a whole factor
	maxPanelSide = 2048
)

// Page lays out a figure of one row or more, all at one scale.
func (f Figure) Page() Page {
	frame := f.Rows[0].Grid.Bounds()
	finest := math.Inf(1)
	var spectra []*mrcio.Volume
	for _, row := range f.Rows {
		frame = frame.Union(row.Grid.Bounds())
		finest = min(finest, row.Grid.VoxelSize)
		spectra = append(spectra, row.Spectrum)
	}
	extent := Array(frame.Size())
	longest := math.Round(slices.Max(extent[:]) / finest)
	scale := min(math.Ceil(minPanelSide/longest), maxPanelSide/longest) / finest
	em := int(scale * finest * longest / 20)
	var size [3]int // pixels along each axis, with room for a caption
	for axis, length := range extent {
		size[axis] = max(int(math.Round(scale*length)), 9*em)
	}
	height := max(size[1], size[2])
	gap := em / 2
	rowHeight := height + 7*em/2
	page := Page{Size: image.Pt(2*size[0]+size[2]+height+3*gap+2*em, len(f.Rows)*rowHeight+em), Em: em}
	for i, row := range f.Rows {
		panels := []Panel{
			f.panel(row, XY, frame), f.panel(row, XZ, frame), f.panel(row, YZ, frame),
			{Scene: SpectrumScene(row.Spectrum, row.Grid.VoxelSize, finest, spectra), Caption: "kx–kz log power", Measured: row.Measured},
		}
		panels[0].Heading = row.Label
		panels[0].ScaleBar = true
		corner := image.Pt(em, i*rowHeight+2*em)
		for column, width := range [4]int{size[0], size[0], size[2], height} {
			panels[column].Area = image.Rect(0, 0, width, height).Add(corner)
			if Plane(column) <= YZ {
				panels[column].Scene.Span = [2]float64{float64(width) / scale, float64(height) / scale}
			}
			corner.X += width + gap
		}
		page.Panels = append(page.Panels, panels...)
	}
	return page
}

func (f Figure) panel(row FigureRow, plane Plane, frame r3.Box) Panel {
	slice := plane.Through(f.Point)
	across, up, _ := slice.Project(frame.Center())
	slice.Origin = slice.At(across, up)
	slice.Thickness = f.Thickness
	return Panel{Scene: Scene{Picture: row.Picture, Slice: slice}, Caption: row.Section(slice).String()}
}
