package setting

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/docker/go-units"
)

// Value reads and writes a field as text.
type Value struct {
	Kind    string   // its placeholder in a line of usage, such as N or FILE; empty for a switch
	Choices []string // or nil
	Path    *string  // the field, if it names a file

	choiceLabels map[string]string

	limits string
	text   func() string
	set    func(string) error
	check  func() error
}

// String is empty for a field that is unset.
func (v Value) String() string { return v.text() }

// Of binds a field of any type. Format returns "" for the zero value, which check must accept.
func Of[T any](field *T, kind, limits string, parse func(string) (T, error), format func(T) string, check func(T) error) Value {
	set := func(text string) (err error) {
		var value T
		if text != "" {
			value, err = parse(text)
		}
		if err != nil {
			return err
		}
		if err := check(value); err != nil {
			return err
		}
		*field = value
		return nil
	}
	return Value{
		Kind: kind, limits: limits, set: set,
		text:  func() string { return format(*field) },
		check: func() error { return check(*field) },
	}
}

func anyValue[T any](T) error { return nil }

func unlessZero[T comparable](value T) string {
	var zero T
	if value == zero {
		return ""
	}
	return fmt.Sprint(value)
}

// Switch binds a field that is off by default.
func Switch(field *bool) Value {
	return Of(field, "", "", described("neither true nor false", strconv.ParseBool), unlessZero, anyValue)
}

// File binds a file's name.
func File(field *string) Value {
	v := Of(field, "FILE", "", func(text string) (string, error) { return text, nil }, unlessZero, anyValue)
	v.Path = field
	return v
}

// Choice binds a field that takes one of some names, in any case.
func Choice[T ~string](field *T, choices ...T) Value {
	var names []string
	for _, choice := range choices {
		names = append(names, string(choice))
	}
	last := len(names) - 1
	parse := func(text string) (T, error) { return T(strings.ToLower(text)), nil }
	v := Of(field, "NAME", strings.Join(names[:last], ", ")+" or "+names[last], parse, unlessZero, func(value T) error {
		if value != "" && !slices.Contains(choices, value) {
			return fmt.Errorf("%q is none of the choices", value)
		}
		return nil
	})
	v.Choices = names
	return v
}

// Labelled gives the window's names for the choices that it doesn't simply capitalise.
func (v Value) Labelled(labels map[string]string) Value {
	v.choiceLabels = labels
	return v
}

// Whole binds a count, of which 0 means the default.
func Whole(field *int, low, high int) Value {
	return Of(field, "N", fmt.Sprintf("%d to %d", low, high), described("no whole number", strconv.Atoi),
		unlessZero, zeroOrWithin(low, high))
}

// Seed binds any number of 64 bits.
func Seed(field *uint64) Value {
	parse := func(text string) (uint64, error) { return strconv.ParseUint(text, 10, 64) }
	return Of(field, "N", "", described("no whole number from 0 up", parse), unlessZero, anyValue)
}

// Positive binds a number, of which 0 means the default.
func Positive(field *float64, high float64) Value {
	return Of(field, "NUMBER", "above 0, up to "+strconv.FormatFloat(high, 'f', -1, 64), parseNumber, unlessZero, zeroOrWithin(0, high))
}

// Optional binds a number for which 0 isn't the same as none.
func Optional(field **float64, low, high float64) Value {
	parse := func(text string) (*float64, error) {
		value, err := parseNumber(text)
		return &value, err
	}
	format := func(value *float64) string {
		if value == nil {
			return ""
		}
		return fmt.Sprint(*value)
	}
	return Of(field, "NUMBER", fmt.Sprintf("%g to %g", low, high), parse, format, func(value *float64) error {
		if value == nil {
			return nil
		}
		return within(*value, low, high)
	})
}

var parseNumber = described("no number", func(text string) (float64, error) { return strconv.ParseFloat(text, 64) })

// described replaces a parser's error with one that quotes the text and names its fault.
func described[T any](fault string, parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (T, error) {
		value, err := parse(strings.TrimSpace(text))
		if err != nil {
			return value, fmt.Errorf("%q is %s", text, fault)
		}
		return value, nil
	}
}

func within[T int | int64 | float64](value, low, high T) error {
	if value >= low && value <= high { // NaN fails this test.
		return nil
	}
	return fmt.Errorf("%v is out of range", value)
}

func zeroOrWithin[T int | int64 | float64](low, high T) func(T) error {
	return func(value T) error {
		if value == 0 {
			return nil
		}
		return within(value, low, high)
	}
}

// Bytes binds an amount of memory. Its units are powers of 1024, as Slurm's are.
func Bytes(field *int64) Value {
	parse := func(text string) (int64, error) {
		size, err := units.RAMInBytes(text)
		if size < 1 || !strings.ContainsAny(text, "kmgtKMGT") { // A bare number would be bytes here, and mebibytes to Slurm.
			err = errors.ErrUnsupported
		}
		return size, err
	}
	format := func(size int64) string {
		switch {
		case size == 0:
			return ""
		case size%(1<<20) == 0:
			return fmt.Sprintf("%dM", size>>20)
		}
		return strconv.FormatFloat(float64(size)/1024, 'f', -1, 64) + "K"
	}
	return Of(field, "SIZE", "a number and K, M, G or T, as in 8G", described("no size", parse), format, zeroOrWithin[int64](1, 1<<60))
}

// ListKind is the kind of a value whose texts can be joined by commas.
const ListKind = "LIST"

// Views binds a set of views. They count from 1 in text, and from 0 in the field.
func Views(field *[]int) Value {
	return Of(field, ListKind, "views that count from 1, as in 1,5-7", parseViews, ViewList, anyValue)
}

func parseViews(text string) (views []int, err error) {
	const lastView = 1 << 16
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	for part := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(strings.TrimSpace(from))
		last, lastErr := strconv.Atoi(strings.TrimSpace(to))
		if errors.Join(firstErr, lastErr) != nil || first < 1 || last < first || last > lastView {
			return nil, fmt.Errorf("%q is not a view or a rising range of views", part)
		}
		for view := first; view <= last; view++ {
			views = append(views, view-1)
		}
	}
	slices.Sort(views)
	return slices.Compact(views), nil
}

// ViewList formats views that count from 0 as a list that counts from 1, as in 1,5-7.
func ViewList(views []int) string {
	views = slices.Compact(slices.Sorted(slices.Values(views)))
	var runs []string
	for first := 0; first < len(views); {
		last := first
		for last+1 < len(views) && views[last+1] == views[last]+1 {
			last++
		}
		run := strconv.Itoa(views[first] + 1)
		if last > first {
			run += fmt.Sprintf("-%d", views[last]+1)
		}
		runs = append(runs, run)
		first = last + 1
	}
	return strings.Join(runs, ",")
}
