package picks

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

// scored returns a set whose points lie 20 voxels apart along x, with some rows of cells.
func scored(labels string, rows ...string) *Points {
	set := Set{Radius: 2, Table: &Table{PointTable: mrcio.PointTable{Labels: strings.Fields(labels)}}}
	for i, row := range rows {
		set.Points = append(set.Points, Point{At: [3]float64{20 * float64(i)}, Row: strings.Fields(row)})
	}
	p := &Points{space: Space{Grid: render.Grid{VoxelSize: 1, Shape: [3]int{100, 100, 100}}}}
	p.presentFrame()
	p.AddSets(set)
	return p
}

func TestTheUsualScoreIsOfferedFirst(t *testing.T) {
	for labels, want := range map[string]string{
		"rlnAngleRot rlnLCCmax rlnCutOff name":                                  "rlnLCCmax",
		"rlnNormCorrection rlnAutopickFigureOfMerit rlnPixelSize name":          "rlnAutopickFigureOfMerit",
		"rlnMaxValueProbDistribution rlnAngleRot rlnAutopickFigureOfMerit name": "rlnMaxValueProbDistribution",
		"index Score size name":                                                 "Score",
		"index depth size name":                                                 "",
	} {
		scores := scored(labels, "1 0.2 7 a", "2 0.1 7 b").Shown()[0].Scores
		if scores.Column != want || !slices.Equal(scores.Columns, strings.Fields(labels)[:2]) {
			t.Errorf("of %s it offers %q among %q", labels, scores.Column, scores.Columns)
		}
	}
}

func TestHiddenPointsCantBeChosenAndComeBack(t *testing.T) {
	p := scored("score", "0.9", "0.1", "0.5", "nan", "", "0.2")
	p.Choose(Pick{Index: 1})
	p.SetFilter(Filter{Column: "score", Limits: [2]*float64{new(0.3)}})
	p.SetFilter(Filter{Column: "score", Limits: [2]*float64{new(0.5)}})
	if kept := p.Shown()[0].Kept; !slices.Equal(kept, []int{0, 2, 3, 4}) || p.Chosen != nil {
		t.Errorf("it keeps %v, and has chosen %v", kept, p.Chosen)
	}
	if p.ChooseNear(render.XY.Through(r3.Vec{X: 20}), 1) {
		t.Error("a hidden point can be clicked")
	}
	for removed, next := range map[int]int{0: 1, 4: 3} {
		p.Choose(Pick{Index: removed})
		if p.Remove(); p.Chosen.Index != next || !slices.Contains(p.Shown()[0].Kept, next) {
			t.Errorf("removing point %d chooses %d, among %v", removed, p.Chosen.Index, p.Shown()[0].Kept)
		}
		p.Undo()
	}
	if p.Undo(); len(p.Shown()[0].Kept) != 6 {
		t.Errorf("undoing the drag keeps %v", p.Shown()[0].Kept)
	}
}

func TestADraggedLimitIsRoundAndGoesAtTheEnd(t *testing.T) {
	scores := scored("score", "0.1", "0.9").Shown()[0].Scores
	typed := Filter{Limits: [2]*float64{1: new(0.87654)}}
	for to, want := range map[float64]float64{0.31234: 0.312, 0.95: 0.877} {
		if got := scores.Dragged(typed, [2]float64{to, 0.87654}); *got.Limits[0] != want || *got.Limits[1] != 0.87654 {
			t.Errorf("a drag to %g gives %g to %g", to, *got.Limits[0], *got.Limits[1])
		}
	}
	if got := scores.Dragged(typed, [2]float64{0.1, 0.93}); got != (Filter{Column: "score"}) {
		t.Errorf("a drag past the end leaves %+v", got)
	}
}

func TestBoxesCountOnlyWhereTheyLieInTheVolume(t *testing.T) {
	// The boxes are 8 voxels wide. The first is cut at x = 0 and the second is whole. The third point lies outside.
	p := scored("score", "1", "2", "3")
	for i := range p.Sets[0].Points {
		p.Sets[0].Points[i].At[1], p.Sets[0].Points[i].At[2] = 4, 4
	}
	volume := mrcio.NewVolume(30, 8, 8)
	for i := range volume.Data {
		volume.Data[i] = float32(100 + i%30)
	}
	mean := newMean(MeanRequest{Set: p.Shown()[0], Sources: [2]render.Source{1: render.SourceOf(volume)}}, p.locators())
	volumes, err := mean.Volumes(t.Context(), func(float64) {})
	if err != nil {
		t.Fatal(err)
	}
	if row := volumes[1].Data[:8]; !slices.Equal(row, []float32{116, 117, 118, 119, 110, 111, 112, 113}) || volumes[0] != nil {
		t.Errorf("the mean has the row %v", row)
	}
	if len(mean.Boxes.All) != 2 || mean.cut != 1 || mean.outside != 1 {
		t.Errorf("it says %q", mean)
	}
}

// BenchmarkFilter times the work on the interface's goroutine, for the most points that a file can have.
func BenchmarkFilter(b *testing.B) {
	rows := make([]string, mrcio.MaxPoints)
	for i := range rows {
		rows[i] = fmt.Sprintf("%d 0.%06d 0.3", i, i*7919%1000000)
	}
	p := scored("rlnAngleRot rlnLCCmax rlnCutOff", rows...)
	p.space.Placement = &recon.Placement{Size: p.space.Grid.Shape, Bin: 2}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			p.shown = nil
			Markers(p.Shown(), nil)
		}
	})
	b.Run("drag", func(b *testing.B) {
		for b.Loop() {
			p.SetFilter(Filter{Column: "rlnLCCmax", Limits: [2]*float64{new(0.1)}})
			Markers(p.Shown(), nil)
		}
	})
}
