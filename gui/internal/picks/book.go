package picks

import (
	"fmt"
	"slices"
)

const maxUndo = 200

// Pick is a point of a set.
type Pick struct{ Set, Index int }

// State is everything that an undo restores. Its slices are never written to, so it can be kept and shared.
type State struct {
	Sets    []Set
	Current int   // the set that takes new points
	Chosen  *Pick // optional
}

// Book holds the sets of points, and their history for undo. The zero value is empty.
type Book struct {
	State
	Edits        int // counts changes of the sets
	Revision     int // counts changes of the sets and of the chosen point
	past, undone []State
	gesture      string // names the last edit, if further edits may belong to the same gesture
}

// edit begins a change: it records the state for undo, and copies the sets. The edits of one gesture are undone together.
func (b *Book) edit(gesture string) {
	if gesture == "" || gesture != b.gesture {
		b.past = append(b.past[max(len(b.past)-maxUndo+1, 0):], b.State)
	}
	b.Sets = slices.Clone(b.Sets)
	b.undone = nil
	b.gesture = gesture
	b.Edits++
	b.Revision++
}

// Count returns how many points there are in all.
func (s State) Count() (count int) {
	for _, set := range s.Sets {
		count += len(set.Points)
	}
	return count
}

// Choose marks a point, and makes its set the current one. An index below 0 marks none.
func (b *Book) Choose(pick Pick) {
	b.Current = pick.Set
	b.Chosen = &pick
	b.gesture = ""
	if pick.Index < 0 {
		b.Chosen = nil
	}
	b.Revision++
}

// AddSets appends sets, under names that no other has, and makes the last the current one.
func (b *Book) AddSets(sets ...Set) {
	b.edit("")
	for _, set := range sets {
		set.Name = b.freeName(set.Name, -1)
		b.Sets = append(b.Sets, set)
	}
	b.Choose(Pick{len(b.Sets) - 1, -1})
}

func (b *Book) freeName(wanted string, own int) string {
	name := wanted
	for copies := 2; ; copies++ {
		if at := slices.IndexFunc(b.Sets, func(set Set) bool { return set.Name == name }); at < 0 || at == own {
			return name
		}
		name = fmt.Sprint(wanted, " ", copies)
	}
}

// Rename names the current set.
func (b *Book) Rename(name string) {
	b.edit("")
	b.Sets[b.Current].Name = b.freeName(name, b.Current)
}

// Resize gives the current set a radius.
func (b *Book) Resize(radius float64) {
	b.edit("resize")
	b.Sets[b.Current].Radius = radius
}

// SetFilter gives the current set a filter. A point that it hides is no longer chosen.
func (b *Book) SetFilter(filter Filter) {
	b.edit("filter " + filter.Column)
	set := &b.Sets[b.Current]
	set.Filter = filter
	if b.Chosen != nil && set.hides(set.Points[b.Chosen.Index]) {
		b.Chosen = nil
	}
}

// RemoveSet deletes the current set.
func (b *Book) RemoveSet() {
	b.edit("")
	b.Sets = slices.Delete(b.Sets, b.Current, b.Current+1)
	b.Choose(Pick{max(b.Current-1, 0), -1})
}

// Add puts a point in the current set, and chooses it. If there is no set yet, first becomes the current set.
func (b *Book) Add(point Point, first Set) {
	b.edit("")
	if len(b.Sets) == 0 {
		b.Sets = []Set{first}
	}
	set := &b.Sets[b.Current]
	set.Points = append(slices.Clip(set.Points), point)
	b.Choose(Pick{b.Current, len(set.Points) - 1})
}

// Move gives the chosen point, if there is one, a new position in a frame. The point keeps its radius and its other columns.
func (b *Book) Move(to [3]float64, frame int) {
	if b.Chosen != nil {
		b.edit("move")
		set := &b.Sets[b.Chosen.Set]
		set.Points = slices.Clone(set.Points)
		point := &set.Points[b.Chosen.Index]
		point.At, point.Frame = to, frame
	}
}

// Remove deletes the chosen point, if there is one, and chooses the next that isn't hidden, or else the last.
func (b *Book) Remove() {
	if pick := b.Chosen; pick != nil {
		b.edit("")
		set := &b.Sets[pick.Set]
		set.Points = slices.Concat(set.Points[:pick.Index], set.Points[pick.Index+1:])
		next := pick.Index
		for next < len(set.Points) && set.hides(set.Points[next]) {
			next++
		}
		for next == len(set.Points) || next >= 0 && set.hides(set.Points[next]) {
			next--
		}
		b.Choose(Pick{pick.Set, next})
	}
}

// CanUndo reports whether there is an edit to take back.
func (b *Book) CanUndo() bool { return len(b.past) > 0 }

// CanRedo reports whether an edit was taken back, with none made since.
func (b *Book) CanRedo() bool { return len(b.undone) > 0 }

// Undo takes back the last edit.
func (b *Book) Undo() { b.travel(&b.past, &b.undone) }

// Redo undoes Undo.
func (b *Book) Redo() { b.travel(&b.undone, &b.past) }

func (b *Book) travel(from, to *[]State) {
	if last := len(*from) - 1; last >= 0 {
		*to = append(*to, b.State)
		b.State, *from, b.gesture = (*from)[last], (*from)[:last], ""
		b.Edits++
		b.Revision++
	}
}
