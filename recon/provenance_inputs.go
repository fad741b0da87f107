package recon

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/setting"
	"github.com/unwedge/unwedge/recon/stamp"
)

// Inputs says what a series or tomograms were read from, and how.
type Inputs struct {
	// Opened is the stack, the folder or the first tomogram that the user named. It is empty for an input made in memory.
	Opened    safefile.Path `json:"opened,omitempty"`
	Tomograms bool          `json:"tomograms,omitempty"`
	Files     []stamp.File  `json:"files,omitempty"`
	// Data is a digest of an input that was made in memory.
	Data string `json:"data,omitempty"`
	// Options lacks the files' names. They are among Files, where a setting's name is its file's role.
	Options OpenOptions `json:"options,omitzero"`

	// What opening chose, where that is known. It lets a default that is typed out count as no change.
	Bin       int `json:"bin,omitempty"`
	Thickness int `json:"thickness,omitempty"` // the default
}

const roleSidecar = "sidecar"

// StampSeries says what [Open] would read now, without preparing it. Earlier inputs, which may be
// empty, spare it the reading of a large file whose size and time are unchanged.
func StampSeries(path string, options OpenOptions, earlier Inputs) Inputs {
	in := Inputs{Opened: absolute(path), Bin: options.Bin, Thickness: earlier.Thickness}
	paths, odd, _ := discover.InputFiles(path, options) // With no stack, there are no files.
	stack := cmp.Or(paths...)
	options.OddPath = odd
	in.add("stack", stack, earlier)
	if info, err := os.Stat(path); err == nil && !info.IsDir() && path != stack {
		in.add("opened", path, earlier)
	}
	in.addOptions(options, earlier)
	for _, sidecar := range paths {
		in.add(roleSidecar, sidecar, earlier)
	}
	return in
}

// StampTomograms is [StampSeries] for [OpenTomograms].
func StampTomograms(even, odd string, options OpenOptions, earlier Inputs) Inputs {
	in := Inputs{Opened: absolute(even), Tomograms: true, Bin: 1}
	in.add("even", even, earlier)
	options.OddPath = odd
	in.addOptions(options, earlier)
	return in
}

func (in *Inputs) addOptions(options OpenOptions, earlier Inputs) {
	for _, row := range Table(&options, nil) {
		if row.Path != nil {
			in.add(row.Name, *row.Path, earlier)
			*row.Path = ""
		}
	}
	in.Options = options
}

// NamedOptions gives the options with their files' names.
func (in Inputs) NamedOptions() OpenOptions {
	table := Table(&in.Options, nil)
	for _, file := range in.Files {
		if i := slices.IndexFunc(table, func(row setting.Setting) bool { return row.Name == file.Role && row.Path != nil }); i >= 0 {
			*table[i].Path = string(file.Path)
		}
	}
	return in.Options
}

func (in *Inputs) add(role, path string, earlier Inputs) {
	name := absolute(path)
	isListed := func(file stamp.File) bool { return file.Path == name && (role == roleSidecar || file.Role == role) }
	if path != "" && !slices.ContainsFunc(in.Files, isListed) {
		in.Files = append(in.Files, stamp.Of(role, string(name), earlier.Files))
	}
}

func absolute(path string) safefile.Path {
	if whole, err := filepath.Abs(path); err == nil && path != "" {
		return safefile.Path(whole)
	}
	return safefile.Path(path)
}

// inputs are those that opening stamped, or else a digest of what is in memory.
func (j Job) inputs() (in Inputs) {
	switch s, t := j.Series, j.Tomograms; {
	case s != nil:
		in = s.Inputs
		in.Thickness = s.DefaultThickness()
		if in.Files == nil {
			in.Bin, in.Data = 1, stamp.Text(fmt.Sprint(stamp.Volumes(s.Views, s.FrameHalves[0]), s.Angles, s.Excluded, s.FromCounts, s.ZShift, s.XAxisTilt))
		}
	case t != nil:
		in = t.Inputs
		if in.Files == nil {
			in.Tomograms, in.Data = true, stamp.Text(fmt.Sprint(stamp.Volumes(t.Even, t.Odd), t.WedgeLow, t.WedgeHigh))
		}
	}
	return in
}
