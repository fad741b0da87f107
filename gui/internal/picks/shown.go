package picks

import (
	"slices"

	"github.com/unwedge/unwedge/viewer/render"
)

// Shown is a set as the present space and its filter show it. It never changes, and is replaced only when one of those does.
type Shown struct {
	Set
	Kept   []int // the indices of the points that pass the filter, in order
	Scores *Scores

	space   Space
	markers render.Markers // one for each point, with no colour
}

// Shown returns each set as it is shown, or nothing until there is a space.
func (p *Points) Shown() []*Shown {
	if !p.Ready() {
		return nil
	}
	shown := make([]*Shown, len(p.Sets))
	for i := range shown {
		before := new(Shown)
		if i < len(p.shown) {
			before = p.shown[i]
		}
		shown[i] = p.show(i, before)
	}
	p.shown = shown
	return shown
}

// show takes from a set's earlier form all that still holds, so that dragging a limit neither parses nor places any point.
func (p *Points) show(index int, before *Shown) *Shown {
	set := p.Sets[index]
	samePlaces := sameMemory(set.Points, before.Points) && set.Radius == before.Radius && p.space == before.space
	if samePlaces && set.Filter == before.Filter && set.Name == before.Name {
		return before
	}
	shown := &Shown{Set: set, Scores: before.Scores, space: p.space, markers: before.markers}
	if !samePlaces {
		shown.markers = make(render.Markers, len(set.Points))
		for i := range set.Points {
			shown.markers[i] = p.Marker(Pick{Set: index, Index: i})
		}
	}
	sameRows := slices.EqualFunc(set.Points, before.Points, func(a, b Point) bool { return sameMemory(a.Row, b.Row) })
	if shown.Scores == nil || !sameRows || set.Filter.Column != before.Filter.Column {
		shown.Scores = newScores(set)
	}
	shown.Kept = make([]int, 0, len(set.Points))
	for i, score := range shown.Scores.values {
		if set.Filter.keeps(score) {
			shown.Kept = append(shown.Kept, i)
		}
	}
	return shown
}

// sameMemory reports whether two slices are one. The points and their rows are never written to, so they are then equal.
func sameMemory[T any](a, b []T) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// Counts returns how many points of some sets pass their filters, and how many there are.
func Counts(sets ...*Shown) (kept, all int) {
	for _, set := range sets {
		kept += len(set.Kept)
		all += len(set.Points)
	}
	return kept, all
}

// Markers returns the points of some sets that pass their filters, or nil for none. The chosen point, if there is one, is highlighted.
func Markers(sets []*Shown, chosen *Pick) *render.Markers {
	kept, _ := Counts(sets...)
	if kept == 0 {
		return nil
	}
	markers := make(render.Markers, 0, kept)
	for i, set := range sets {
		for _, index := range set.Kept {
			marker := set.markers[index]
			marker.Colour = SetColours[i%len(SetColours)]
			if chosen != nil && *chosen == (Pick{Set: i, Index: index}) {
				marker.Colour = chosenColour
			}
			markers = append(markers, marker)
		}
	}
	return &markers
}
