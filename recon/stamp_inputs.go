package recon

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// Inputs says what a series or tomograms were read from, and how.
type Inputs struct {
	Files []Stamp `json:"files,omitempty"`
	// Data is a digest of an input that was made in memory.
	Data string `json:"data,omitempty"`
	// Options lacks the files' names, which are among Files.
	Options OpenOptions `json:"options,omitzero"`
	Wedge   float64     `json:"wedge,omitempty"` // of tomograms, if it was given

	// What opening chose, where that is known. It lets a default that is typed out count as no change.
	Bin       int `json:"bin,omitempty"`
	Thickness int `json:"thickness,omitempty"` // the default
}

const (
	roleStack   = "stack"
	roleSidecar = "sidecar"
)

// StampSeries says what [Open] would read now, without preparing it. Earlier inputs, which may be
// empty, spare it the reading of a large file whose size and time are unchanged.
func StampSeries(path string, options OpenOptions, earlier Inputs) Inputs {
	in := Inputs{Bin: options.Bin, Thickness: earlier.Thickness}
	o, err := newOpening(path, options)
	if err != nil { // With no stack, there are no files.
		o = &opening{options: options, series: new(Series)}
	}
	options.OddPath = o.options.OddPath
	in.add(roleStack, o.files.Stack, earlier)
	if info, err := os.Stat(path); err == nil && !info.IsDir() && path != o.files.Stack {
		in.add("opened", path, earlier)
	}
	for _, named := range []struct {
		role string
		path *string
	}{
		{"odd", &options.OddPath}, {"angles", &options.AnglesPath}, {"alignment", &options.AlignmentPath},
		{"mdoc", &options.MdocPath}, {"tilt.com", &options.TiltComPath},
	} {
		in.add(named.role, *named.path, earlier)
		*named.path = ""
	}
	for _, sidecar := range o.inputFiles() {
		in.add(roleSidecar, sidecar, earlier)
	}
	in.Options = options.stored()
	return in
}

// StampTomograms is [StampSeries] for [OpenTomograms].
func StampTomograms(even, odd string, options TomogramOptions, earlier Inputs) Inputs {
	in := Inputs{Wedge: options.Wedge, Options: OpenOptions{AngleUnit: options.AngleUnit, PixelSize: options.PixelSize, Insist: options.Insist}, Bin: 1}
	in.add("even", even, earlier)
	in.add("odd", odd, earlier)
	in.add("angles", options.AnglesPath, earlier)
	return in
}

func (in *Inputs) add(role, path string, earlier Inputs) {
	if path == "" {
		return
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if !slices.ContainsFunc(in.Files, func(s Stamp) bool { return string(s.Path) == path && (role == roleSidecar || s.Role == role) }) {
		in.Files = append(in.Files, stampFile(role, path, earlier.Files))
	}
}

// stored drops what belongs to one call of [Open].
func (o OpenOptions) stored() OpenOptions {
	o.For, o.Threads, o.OnProgress, o.Interrupted = nil, 0, nil, nil
	return o
}

// inputs are those that opening stamped, or else a digest of what is in memory.
func (j Job) inputs() (in Inputs) {
	switch s, t := j.Series, j.Tomograms; {
	case s != nil:
		in = s.Inputs
		in.Thickness = s.DefaultThickness()
		if in.Files == nil {
			in.Bin, in.Data = 1, textDigest(fmt.Sprint(volumeDigest(s.Views, s.FrameHalves[0]), s.Angles, s.Excluded, s.FromCounts, s.ZShift, s.XAxisTilt))
		}
	case t != nil:
		in = t.Inputs
		if in.Files == nil {
			in.Data = textDigest(fmt.Sprint(volumeDigest(t.Even, t.Odd), t.WedgeLow, t.WedgeHigh))
		}
	}
	return in
}

func textDigest(text string) string {
	var sum digest
	sum.add([]byte(text))
	return sum.String()
}
