package discover

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// An option can overcome each of these errors.
var (
	ErrNoAngles   = errors.New("no tilt angles were found")
	ErrAngleCount = errors.New("the count of angles doesn't match the stack")
	ErrRadians    = errors.New("the angles look like radians")
	ErrAngleRange = errors.New("the angles go past 90°")
	ErrNoTiltAxis = errors.New("the tilt axis is unknown")
	ErrNoDose     = errors.New("the dose is unknown")
	ErrNoWedge    = errors.New("the missing wedge is unknown")

	ErrAngleConflict = errors.New("two sources of angles disagree")
	ErrPixelSize     = errors.New("the pixel size is in doubt")
	// ErrContradicted says that the data plainly don't fit a file or an option. Insist overrules it.
	ErrContradicted = errors.New("if you know better, use --insist")
)

// Contradiction returns the error for data that plainly don't fit a file or an option.
func Contradiction(format string, args ...any) error {
	return fmt.Errorf("%s. Or, %w", fmt.Sprintf(format, args...), ErrContradicted)
}

// Report tells the user how an input was read and prepared.
type Report struct {
	Sources  []Source // every file that was used
	Steps    []string // what was done to the data, in order
	Warnings []string // what was repaired or not applied
}

// Source is a file that an input came from.
type Source struct {
	Path  string
	Taken string // what was taken from it, such as "41 tilt angles"
}

// String returns the source as a line for the user.
func (s Source) String() string { return s.Path + ": " + s.Taken }

// CloneReport returns a copy that can be added to without changing the original.
func (r *Report) CloneReport() Report {
	return Report{slices.Clone(r.Sources), slices.Clone(r.Steps), slices.Clone(r.Warnings)}
}

// Took notes that something came from a file.
func (r *Report) Took(path, format string, args ...any) {
	taken := fmt.Sprintf(format, args...)
	if i := slices.IndexFunc(r.Sources, func(source Source) bool { return source.Path == path }); i >= 0 {
		r.Sources[i].Taken += "; " + taken
		return
	}
	r.Sources = append(r.Sources, Source{path, taken})
}

// Did notes a step that was done to the data.
func (r *Report) Did(format string, args ...any) {
	r.Steps = append(r.Steps, fmt.Sprintf(format, args...))
}

// Warn notes a warning about a file.
func (r *Report) Warn(path, format string, args ...any) {
	r.Warnings = append(r.Warnings, path+": "+fmt.Sprintf(format, args...))
}

// InputPaths returns the files that were used.
func (r *Report) InputPaths() (paths []string) {
	for _, source := range r.Sources {
		paths = append(paths, source.Path)
	}
	return paths
}

// ViewNumbers names views for a message. Users count them from 1.
func ViewNumbers(views []int) string {
	numbers := make([]string, len(views))
	for i, view := range views {
		numbers[i] = fmt.Sprint(view + 1)
	}
	if len(views) == 1 {
		return "view " + numbers[0]
	}
	return "views " + strings.Join(numbers, ", ")
}
