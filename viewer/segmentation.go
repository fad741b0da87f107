package viewer

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/viewer/render"
)

// Segmentation is a volume of labels that lies over both sides.
type Segmentation struct {
	ID     string // the name that the user sees
	Labels *render.Labels
	Grid   render.Grid // where it lies in the view's world
	Style  SegmentationStyle
}

// SegmentationStyle is how a segmentation is drawn, as a project keeps it.
type SegmentationStyle struct {
	Hidden  bool         `json:"hidden,omitempty"`
	Outline bool         `json:"outline,omitempty"`
	Opacity float64      `json:"opacity"`
	Labels  []LabelStyle `json:"labels"` // The first is that of label 1.
}

// LabelStyle is how one label is drawn.
type LabelStyle struct {
	Name   string      `json:"name"` // the label's value in its file
	Colour color.NRGBA `json:"colour"`
	Hidden bool        `json:"hidden,omitempty"`
}

// NameAt returns the name of the label at a position, or is empty for the background.
func (s Segmentation) NameAt(position r3.Vec) string {
	if voxel := s.Grid.Voxel(position); s.Grid.Holds(voxel) && s.Labels.At(voxel) > 0 {
		return s.Style.Labels[s.Labels.At(voxel)-1].Name
	}
	return ""
}

// drawn returns the segmentation as a scene holds it.
func (s Segmentation) drawn() render.Segmentation {
	drawn := render.Segmentation{ID: s.ID, Labels: s.Labels, Grid: s.Grid, Opacity: s.Style.Opacity, Outline: s.Style.Outline}
	for i, label := range s.Style.Labels {
		drawn.Names[i+1] = label.Name
		if !label.Hidden {
			drawn.Colours[i+1] = label.Colour
		}
	}
	return drawn
}

// drawnSegmentations returns the visible segmentations and mask. The list keeps its address for as long as it looks the same.
func (s *State) drawnSegmentations() *render.Segmentations {
	var list render.Segmentations
	for _, segmentation := range s.Segmentations {
		if !segmentation.Style.Hidden {
			list = append(list, segmentation.drawn())
		}
	}
	if s.ShowMask && s.Mask.Labels != nil {
		list = append(list, render.Segmentation{
			Labels: s.Mask.Labels, Grid: s.Mask.Grid, Colours: render.LabelColours{1: render.RGB(0x28dc78)}, Opacity: 0.28, Flat: true,
		})
	}
	if !slices.Equal(list, s.drawn.All()) {
		s.drawn = &list
	}
	return s.drawn
}

// LabelColours are the colours that labels get in turn. The training mask's green isn't among them.
var LabelColours = []color.NRGBA{
	render.RGB(0xff9f1c), render.RGB(0x38b6ff), render.RGB(0xf050c8), render.RGB(0xffe53b), render.RGB(0x9d7bff),
	render.RGB(0xff4d4d), render.RGB(0x2ee6d6), render.RGB(0xb6e62e), render.RGB(0xffb3c1), render.RGB(0x3d5afe),
}

// NewSegmentationStyle returns the style of labels with some names.
func NewSegmentationStyle(names []string) SegmentationStyle {
	style := SegmentationStyle{Opacity: 0.5}
	for _, name := range names {
		style.Labels = append(style.Labels, LabelStyle{Name: name})
	}
	style.ColourFrom(0)
	return style
}

// ColourFrom gives the labels their colours in turn, after those that so many other labels have taken.
func (s *SegmentationStyle) ColourFrom(taken int) {
	for i := range s.Labels {
		s.Labels[i].Colour = LabelColours[(taken+i)%len(LabelColours)]
	}
}

// Adopt takes on what a project has kept of the style, for the labels that the file still has.
func (s *SegmentationStyle) Adopt(kept SegmentationStyle) {
	kept.Opacity = within(kept.Opacity, 0, 1)
	for i, label := range s.Labels {
		if at := slices.IndexFunc(kept.Labels, func(other LabelStyle) bool { return other.Name == label.Name }); at >= 0 {
			s.Labels[i] = kept.Labels[at]
		}
	}
	kept.Labels = s.Labels
	*s = kept
}

// Place returns where a volume of labels lies over a tomogram, given the grid of its own header.
//
// Programs that segment often drop the header, or copy it from another binning. So a volume with the tomogram's proportions covers that
// tomogram, unless a header of its own says that it is a part. Others lie where their headers put them.
func Place(own, tomogram render.Grid) (render.Grid, error) {
	size, whole := own.Shape, tomogram.Shape
	hasSize := own.Calibrated && own.VoxelSize != 1 && tomogram.Calibrated
	bin := binningBetween(size[0], whole[0])
	spans := func(axis, of int) bool {
		return math.Abs(bin*float64(size[axis])-float64(whole[of])) < 1.01*max(bin, 1)
	}
	sameField := bin == 1 || hasSize && math.Abs(own.VoxelSize/tomogram.VoxelSize/bin-1) < 0.03
	copiedHeader := bin < 1 || own.Origin == tomogram.Origin && bin == math.Round(bin)
	switch {
	case spans(1, 1) && (sameField || spans(2, 2) && (!hasSize || copiedHeader)):
		own.VoxelSize = bin * tomogram.VoxelSize
		corner := tomogram.Bounds().Min
		if !spans(2, 2) { // A thickness grows to both sides.
			corner.Z = tomogram.Bounds().Center().Z - own.VoxelSize*float64(size[2])/2
		}
		own.Origin = r3.Add(corner, r3.Scale(own.VoxelSize/2, r3.Vec{X: 1, Y: 1, Z: 1}))
		return own, nil
	case spans(1, 2) && spans(2, 1):
		return own, fmt.Errorf("%s, so y and z are swapped; turn it with IMOD's clip rotx", sizes(own, tomogram))
	case !hasSize:
		return own, fmt.Errorf("%s, and without the voxel sizes of both it can't be placed; segment this tomogram, at any binning",
			sizes(own, tomogram))
	}
	placed := own.Beside(tomogram)
	inner, outer := placed.Bounds(), tomogram.Bounds()
	slack := 2 * max(own.VoxelSize, tomogram.VoxelSize)
	fits := func(a, b r3.Box) bool {
		return min(a.Min.X-b.Min.X, a.Min.Y-b.Min.Y, b.Max.X-a.Max.X, b.Max.Y-a.Max.Y) > -slack
	}
	if placed.Origin.X != own.Origin.X || placed.Origin.Y != own.Origin.Y || !fits(inner, outer) && !fits(outer, inner) {
		return own, fmt.Errorf("%s, and by their voxel sizes (%.4g and %.4g Å) and origins neither lies within the other; "+
			"check that it was made from this tomogram", sizes(own, tomogram), own.VoxelSize, tomogram.VoxelSize)
	}
	return placed, nil
}

// binningBetween returns how many of a tomogram's voxels make one of a volume that has the same width. It prefers a whole binning of
// either, which may have dropped or padded a remainder.
func binningBetween(width, tomogramWidth int) float64 {
	exact := float64(tomogramWidth) / float64(width)
	bin := math.Round(exact)
	if exact < 1 {
		bin = 1 / math.Round(1/exact)
	}
	if math.Abs(bin*float64(width)-float64(tomogramWidth)) < max(bin, 1) {
		return bin
	}
	return exact
}

func sizes(own, tomogram render.Grid) string {
	a, b := own.Shape, tomogram.Shape
	return fmt.Sprintf("it is %d x %d x %d and the tomogram %d x %d x %d", a[0], a[1], a[2], b[0], b[1], b[2])
}
