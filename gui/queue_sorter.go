package gui

import (
	"fyne.io/fyne/v2"

	"github.com/unwedge/unwedge/gui/internal/queue"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/viewer"
)

const (
	previousLabel, nextLabel = "Previous series", "Next series"
	keepLabel, rejectLabel   = "Keep", "Reject"
	onLabel                  = " it, and go on"
	undoDecisionLabel        = "Undo the decision"
	noteLabel                = "Write a note on the series"
	prepareLabel             = "Open its tilt series"
)

// sorter takes the viewer through the queue's finished series, for the user to keep or reject them.
type sorter struct {
	w      *window
	bar    *sorterBar
	viewed string // the stack of the queued series that the view was set up for, if any
}

func newSorter(w *window) *sorter {
	s := &sorter{w: w}
	s.bar = newSorterBar(w, s)
	return s
}

// open returns the entry of the series in the viewer, or nil if that didn't come from the queue.
func (s *sorter) open() *queue.Entry {
	stack := s.w.session.Stored.Item.Stack
	if stack == "" {
		return nil
	}
	entries := s.w.queue.Entries()
	if at := entries.Index(stack); at >= 0 {
		return &entries[at]
	}
	return nil
}

// active reports whether a series of the queue is on screen.
func (s *sorter) active() bool { return !s.w.showQueue && s.open() != nil }

// view opens a series in the viewer, if there is one.
func (s *sorter) view(entry *queue.Entry) {
	if entry != nil {
		s.w.ui.commitTyping()
		s.w.showQueue = false
		s.w.session.Open.Queued(entry.Item)
	}
}

// beside returns the series that a step leads to, or nil. Steps count from the series that is being opened, so that quick ones add up.
func (s *sorter) beside(step int) *queue.Entry {
	if !s.active() {
		return nil
	}
	return s.w.queue.Entries().Beside(s.w.session.Stored.Heading(), step)
}

func (s *sorter) step(step int) { s.view(s.beside(step)) }

// decide decides about the series on screen, and goes on to the next. It does nothing while another is on its way, since the user
// can't have meant the one that is leaving, nor have seen the one that is coming.
func (s *sorter) decide(decision batch.Decision) {
	w := s.w
	w.ui.commitTyping()
	entry := s.open()
	if !s.active() {
		return
	}
	if w.session.Stored.Heading() != entry.Stack {
		w.status.announce("Not decided: the next series was still opening")
		return
	}
	next := s.beside(1) // This comes first, since the decision may change the order.
	words := decisionLooks[decision].words + " " + safefile.Printable(entry.Name)
	if next == nil {
		words += ", which is the last"
	}
	w.queue.Reviews.Decide(decision, entry.Stack)
	w.status.announce(words)
	s.view(next)
}

// undo takes back the latest decision. In the viewer, it returns to that series.
func (s *sorter) undo() {
	w := s.w
	if !s.canUndo() {
		return
	}
	stacks := w.queue.Reviews.Undo()
	w.status.announce("The decision was taken back")
	entries := w.queue.Entries()
	if at := entries.Index(stacks[0]); s.active() && len(stacks) == 1 && at >= 0 && entries[at].Status == batch.Done {
		s.view(&entries[at])
	}
}

func (s *sorter) canUndo() bool { return s.w.queue.Reviews.CanUndo() && (s.w.showQueue || s.active()) }

func (s *sorter) writeNote() {
	if s.active() {
		s.w.Canvas().Focus(s.bar.note)
	}
}

// prepare opens the tilt series of the result on screen.
func (s *sorter) prepare() {
	item := s.w.session.Stored.Item
	if entry := s.open(); entry != nil {
		item = entry.Item
	}
	s.w.session.Open.Prepared(item)
}

// carriesView reports whether the session has gone from one series of the queue to another, or to the first preparation of the same.
// If so, it keeps the way in which the user looks, and forgets only what belonged to the last series.
func (s *sorter) carriesView() bool {
	w := s.w
	stack := w.session.Stored.Item.Stack
	switch {
	case stack == "" || s.viewed == "":
		return false
	case stack == s.viewed && (w.input == nil || w.session.Input != nil):
		return w.input == nil && w.session.Input != nil
	}
	s.viewed = stack
	viewer.MoveOn(w.view)
	w.showTilts = false
	w.picking = w.picking && !w.session.Stored.LacksGeometry()
	w.position.faces = nil
	if w.panel == ofMask {
		w.panel = noPanel
	}
	w.stage.current.side = 0 // A stored result has no second side.
	if w.stage.expanded != nil {
		w.stage.expanded.side = 0
	}
	return true
}

func (m *menus) queueMenu() *fyne.Menu {
	w := m.w
	s := w.sorter
	deciding := func(label string, decision batch.Decision) command {
		isMade := func() bool { return s.active() && s.open().Decision == decision }
		return command{label: label + onLabel, do: func() { s.decide(decision) }, enabled: s.active, checked: isMade}
	}
	stepping := func(label string, step int) command {
		return command{label: label, do: func() { s.step(step) }, enabled: func() bool { return s.beside(step) != nil }}
	}
	return fyne.NewMenu("Queue", m.items(
		stepping(previousLabel, -1), stepping(nextLabel, 1),
		command{},
		deciding(keepLabel, batch.Keep), deciding(rejectLabel, batch.Reject),
		command{label: "Leave it undecided", do: func() { w.queue.Reviews.Decide("", s.open().Stack) }, enabled: s.active},
		command{label: undoDecisionLabel, do: s.undo, enabled: s.canUndo},
		command{label: noteLabel, do: s.writeNote, enabled: s.active},
		command{},
		command{label: prepareLabel, do: s.prepare, enabled: func() bool { return !w.showQueue && w.session.Stored.Unprepared() }},
	)...)
}
