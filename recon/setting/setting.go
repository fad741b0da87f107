// Package setting describes what a user can choose, so that each choice is declared once. recon.Table is the list.
package setting

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Setting is one row of a [Table], bound to the field that holds its value. A zero field means the default.
type Setting struct {
	Name  string // its flag, without the dashes
	Label string // its control in the window, where that isn't the name in words
	Group string // its heading in the help and the manual
	Value
	Unit     string
	Default  string // as [Setting.Set] takes it, where the default is one value
	Unset    string // the default in words, where it isn't one value
	Help     string // one line
	Needs    Scope
	Outdates Reach
}

// Flag returns the word by which a message names the setting. The window puts the control's title in its place.
func (s Setting) Flag() string { return "--" + s.Name }

// Title returns the name of the setting's control in the window.
func (s Setting) Title() string {
	return cmp.Or(s.Label, capitalised(strings.ReplaceAll(s.Name, "-", " ")))
}

// TitleOf returns the window's name for one of the setting's choices. Any other value is returned as it is.
func (s Setting) TitleOf(value string) string {
	if !slices.Contains(s.Choices, value) {
		return value
	}
	return cmp.Or(s.choiceLabels[value], capitalised(value))
}

func capitalised(name string) string { return strings.ToUpper(name[:1]) + name[1:] }

// Scope is a set of things that a job has or does. A setting affects only a job whose scope has all that the setting needs.
type Scope int

// A scope is any combination of these.
const (
	Series    Scope = 1 << iota // the input is a tilt series
	Tomograms                   // the input is a tomogram or its halves
	Output                      // a volume is made
	WBP                         // a WBP is written
	Network                     // a network is used
	Training                    // a network is trained
)

// Set parses a text into the field. An empty text restores the default. It changes nothing if it fails.
func (s Setting) Set(text string) error { return s.withLimits(s.set(text)) }

func (s Setting) withLimits(err error) error {
	if err != nil && s.Limits() != "" {
		return fmt.Errorf("%w; give %s", err, s.Limits())
	}
	return err
}

// Limits says in words which values are allowed. It is empty if every value of the kind is allowed.
func (s Setting) Limits() string {
	if s.Unit == "" || s.limits == "" {
		return s.limits
	}
	return s.limits + " " + s.Unit
}

// IsDefault reports whether the field is unset, or holds the default.
func (s Setting) IsDefault() bool { return s.String() == "" || s.String() == s.Default }

// Table is a list of settings.
type Table []Setting

// Named returns a setting, and panics if there is none: names come from the program, not from users.
func (t Table) Named(name string) Setting {
	return t[slices.IndexFunc(t, func(s Setting) bool { return s.Name == name })]
}

// Within returns the settings that affect a job of the given scope.
func (t Table) Within(scope Scope) Table {
	return slices.DeleteFunc(slices.Clone(t), func(s Setting) bool { return s.Needs&^scope != 0 })
}

// Files returns the fields that name files.
func (t Table) Files() (paths []*string) {
	for _, s := range t {
		if s.Path != nil {
			paths = append(paths, s.Path)
		}
	}
	return paths
}

// Check reports the first field that is past its limits.
func (t Table) Check() error {
	for _, s := range t {
		if err := s.check(); err != nil {
			return fmt.Errorf("%s: %w", s.Flag(), s.withLimits(err))
		}
	}
	return nil
}
