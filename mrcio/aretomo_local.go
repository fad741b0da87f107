package mrcio

import (
	"fmt"
	"math"
	"slices"
)

// PatchShift is a patch of a view in AreTomo's local alignment. Lengths are in raw
// pixels, along the raw axes.
type PatchShift struct {
	Centre [2]float64 // from the view's centre, with the global shift taken out
	Shift  [2]float64
	Good   bool // AreTomo ignores a patch that isn't good
}

// readLocal reads the rows "view patch X Y SX SY good", in which view counts the rows of the global table.
func (a *AreTomo) readLocal(lines []textLine, sections []int) error {
	const view, patch, x, y, shiftX, shiftY, good = 0, 1, 2, 3, 4, 5, 6
	rows, err := parseTable(lines)
	if err != nil || len(rows) == 0 && a.patches <= 0 {
		return err
	}
	patches := a.patches
	if patches <= 0 {
		patches = max(1, len(rows)/len(sections))
	}
	if len(rows) != patches*len(sections) {
		return fmt.Errorf("its local alignment has %d rows, and %d views of %d patches need %d: it is cut off or abridged; copy it again",
			len(rows), len(sections), patches, patches*len(sections))
	}
	columns := good // The oldest versions mark no patch as bad.
	if slices.ContainsFunc(rows, func(row tableRow) bool { return len(row.fields) > good }) {
		columns++
	}
	a.Local = make([][]PatchShift, len(a.Angles))
	for i, row := range rows {
		v, err := row.numbers(columns)
		switch {
		case err != nil:
			return err
		case v[view] != float64(i/patches) || v[patch] != float64(i%patches):
			return row.errorf("patch %d of view %d belongs here, both counted from 0; "+
				"copy the file again from AreTomo's output", i%patches, i/patches)
		case max(slices.Max(v), -slices.Min(v)) > maxSide:
			return row.errorf("%.80q lies far outside any view; correct it", row.text)
		}
		section := sections[i/patches]
		shift := PatchShift{[2]float64{v[x], v[y]}, [2]float64{v[shiftX], v[shiftY]}, columns == good || v[good] >= 0.9}
		a.Local[section] = append(a.Local[section], shift)
	}
	return nil
}

// LocalShift returns the shift at a point of a section, blended from its patches as AreTomo does. The point is measured like a patch's
// Centre.
func (a *AreTomo) LocalShift(section int, x, y float64) (dx, dy float64) {
	total := math.SmallestNonzeroFloat64
	for _, patch := range a.Local[section] {
		if patch.Good {
			across, down := (x-patch.Centre[0])/float64(a.RawSize[0]), (y-patch.Centre[1])/float64(a.RawSize[1])
			weight := math.Exp(-100 * (across*across + down*down))
			dx, dy = dx+weight*patch.Shift[0], dy+weight*patch.Shift[1]
			total += weight
		}
	}
	return dx / total, dy / total
}

// Flip makes the alignment fit raw views whose rows are in the opposite order.
func (a *AreTomo) Flip() {
	for i, t := range a.Transforms {
		a.Transforms[i] = t.OfFlipped()
	}
	for _, patches := range a.Local {
		for i := range patches {
			patches[i].Centre[1], patches[i].Shift[1] = -patches[i].Centre[1], -patches[i].Shift[1]
		}
	}
}
