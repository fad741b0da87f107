package render

import (
	"image/color"
	"slices"
	"sort"

	"gonum.org/v1/gonum/spatial/r3"
)

// MaxLabel is the highest label. Label 0 is the background.
const MaxLabel = 255

// Run is a stretch of one label along x, from Start up to but not including End.
type Run struct {
	Start, End int32
	Label      uint8
}

// Labels is a volume of labels, stored as runs along x. It never changes, so workers may read it, and an edited copy shares most of it.
type Labels struct {
	Shape    [3]int
	sections [][][]Run // by z, then by y
}

// NewLabels returns a volume whose labels a function gives, a row at a time. Each row starts as background. Several are filled at once.
func NewLabels(shape [3]int, fill func(row []uint8, y, z int)) *Labels {
	labels := &Labels{Shape: shape, sections: make([][][]Run, shape[2])}
	inRows(shape[2], func(first, end int) {
		row := make([]uint8, shape[0])
		for z := first; z < end; z++ {
			labels.sections[z] = make([][]Run, shape[1])
			for y := range shape[1] {
				clear(row)
				fill(row, y, z)
				labels.sections[z][y] = encodeRow(row)
			}
		}
	})
	return labels
}

// NoLabels returns a volume of background.
func NoLabels(shape [3]int) *Labels {
	return &Labels{Shape: shape, sections: slices.Repeat([][][]Run{make([][]Run, shape[1])}, shape[2])}
}

func encodeRow(row []uint8) (runs []Run) {
	for start, end := 0, 0; start < len(row); start = end {
		for end < len(row) && row[end] == row[start] {
			end++
		}
		if row[start] != 0 {
			runs = append(runs, Run{int32(start), int32(end), row[start]})
		}
	}
	return runs
}

// Row returns a row's runs, in order along x. The background has none.
func (l *Labels) Row(y, z int) []Run { return l.sections[z][y] }

// At returns the label of a voxel, which must lie inside.
func (l *Labels) At(voxel [3]int) uint8 {
	runs := l.Row(voxel[1], voxel[2])
	x := int32(voxel[0])
	if i := sort.Search(len(runs), func(i int) bool { return runs[i].End > x }); i < len(runs) && runs[i].Start <= x {
		return runs[i].Label
	}
	return 0
}

// nearest returns the voxel nearest to an index, among those inside.
func (l *Labels) nearest(index r3.Vec) (voxel [3]int) {
	for axis, along := range Array(index) {
		voxel[axis] = max(0, min(int(along+rounding), l.Shape[axis]-1))
	}
	return voxel
}

// Fill writes a row's labels into a row of background.
func (l *Labels) Fill(row []uint8, y, z int) {
	for _, run := range l.Row(y, z) {
		fillLabel(row[run.Start:run.End], run.Label)
	}
}

func fillLabel(voxels []uint8, label uint8) {
	for i := range voxels {
		voxels[i] = label
	}
}

// Share returns the share of the voxels that have a label.
func (l *Labels) Share() float64 {
	count := 0
	for _, section := range l.sections {
		for _, row := range section {
			for _, run := range row {
				count += int(run.End - run.Start)
			}
		}
	}
	return float64(count) / float64(l.Shape[0]*l.Shape[1]*l.Shape[2])
}

// LabelColours holds each label's colour. The background and hidden labels have an alpha of 0, and the others of 255.
type LabelColours [MaxLabel + 1]color.NRGBA

// Segmentation is a volume of labels that is placed in the world, and how it is drawn.
type Segmentation struct {
	ID      string               // the name that the user sees
	Names   [MaxLabel + 1]string // by label
	Labels  *Labels
	Grid    Grid
	Colours LabelColours
	Opacity float64 // from 0 to 1
	Outline bool    // slices show only the labels' edges
	Flat    bool    // it shows only in slices, as a training mask does
}

// Segmentations is a list that never changes, so that scenes can be compared by its address.
type Segmentations []Segmentation

// All returns the segmentations of a list that may be nil.
func (s *Segmentations) All() []Segmentation {
	if s == nil {
		return nil
	}
	return *s
}
