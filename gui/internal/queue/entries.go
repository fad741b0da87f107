package queue

import (
	"cmp"
	"slices"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/unwedge/unwedge/recon/batch"
)

// Entry holds everything that the window shows of a series.
type Entry struct {
	batch.Item
	batch.Review
	Result
	IsOdd bool // its defocus slopes the other way from the rest's
}

// Entries lists series in some order.
type Entries []Entry

// The titles of the columns that hold no [Figure].
const (
	NameTitle     = "Name"
	StatusTitle   = "Status"
	DecisionTitle = "Decision"
)

// Order names, by its title, the column that the series are sorted by.
type Order struct {
	Title   string
	Falling bool
}

// SortBy sorts the series by a column, or reverses their order if they are rising in it.
func (q *Queue) SortBy(title string) {
	q.Order = Order{Title: title, Falling: q.Order == Order{Title: title}}
	q.changed()
}

// Entries returns the series in the present order. The list is made once after each change, and is only for reading.
func (q *Queue) Entries() Entries {
	if q.entries != nil {
		return q.entries
	}
	slopes := batch.SlopesOf(q.Items)
	for _, item := range q.Items {
		item.Warnings = slopes.Warnings(item)
		q.entries = append(q.entries, Entry{item, q.Reviews.of(item.Stack), q.resultOf(item), slopes.Odd(item.Slope())})
	}
	q.Order.sort(q.entries)
	return q.entries
}

// sort orders the entries. Those that lack the figure come last, and equal ones are in the natural order of their names.
func (o Order) sort(entries Entries) {
	natural := collate.New(language.Und, collate.Numeric)
	sign := 1
	if o.Falling {
		sign = -1
	}
	byName := func(a, b Entry) int { return natural.CompareString(a.Name, b.Name) }
	compare := func(a, b Entry) int { return sign * byName(a, b) }
	switch at := slices.IndexFunc(Figures, func(figure *Figure) bool { return figure.Title == o.Title }); {
	case o.Title == StatusTitle:
		compare = func(a, b Entry) int { return sign * cmp.Compare(a.StatusWord(), b.StatusWord()) }
	case o.Title == DecisionTitle:
		compare = func(a, b Entry) int { return sign * cmp.Compare(a.Decision, b.Decision) }
	case at >= 0:
		compare = func(a, b Entry) int { // NaN compares as less than any number.
			return cmp.Compare(-float64(sign)*Figures[at].Value(b), -float64(sign)*Figures[at].Value(a))
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(compare(a, b), byName(a, b)) })
}

// Index returns the place of a stack's series, or -1.
func (e Entries) Index(stack string) int {
	return slices.IndexFunc(e, func(entry Entry) bool { return entry.Stack == stack })
}

// Beside returns the nearest finished series after a stack's for a step of 1, or before it for -1. It returns nil if there is none.
func (e Entries) Beside(stack string, step int) *Entry {
	for at := e.Index(stack) + step; at >= 0 && at < len(e); at += step {
		if e[at].Status == batch.Done {
			return &e[at]
		}
	}
	return nil
}

// FirstToView returns the first finished series that is undecided, or else the first finished one, or nil.
func (e Entries) FirstToView() *Entry {
	if at := slices.IndexFunc(e, func(entry Entry) bool { return entry.Status == batch.Done && entry.Decision == "" }); at >= 0 {
		return &e[at]
	}
	return e.Beside("", 1)
}

// Count returns how many series have a decision.
func (e Entries) Count(decision batch.Decision) (count int) {
	for i := range e {
		if e[i].Decision == decision {
			count++
		}
	}
	return count
}
