package recon

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"slices"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/internal/movie"
	"github.com/unwedge/unwedge/recon/locate"
	"github.com/unwedge/unwedge/recon/setting"
)

// Provenance lists the inputs and the settings that made a result. [Provenance.Changes] is the one rule for whether a
// tomogram, a model or a checkpoint is still current. It can be stored as JSON.
type Provenance struct {
	Inputs   Inputs   `json:"inputs"`
	Settings Settings `json:"settings"` // as they were given, so that a change of defaults outdates nothing
	// These three are digests, which are empty if the job had no such input.
	Model    string `json:"model,omitempty"`    // the model that was applied
	Continue string `json:"continue,omitempty"` // the model that training started from
	Mask     string `json:"mask,omitempty"`

	// The remaining fields serve to make the result again, and aren't compared.
	ModelPath safefile.Path `json:"modelPath,omitempty"`
	MaskPath  safefile.Path `json:"maskPath,omitempty"`
	Earlier   *Provenance   `json:"earlier,omitempty"` // as in [Job]
	Stopped   bool          `json:"stopped,omitempty"` // training was ended early, by hand
}

// Provenance returns the provenance that the job's result would have. It hashes the whole mask, and the whole
// input if that came from no file.
func (j Job) Provenance() Provenance {
	p := Provenance{
		Inputs: j.inputs(), Settings: j.Settings, Model: j.Model.Digest(), Continue: j.Continue.Digest(),
		Mask: locate.DigestOfVolumes(j.Mask), ModelPath: locate.Absolute(j.ModelPath), MaskPath: locate.Absolute(j.MaskPath),
		Earlier: j.Earlier,
	}
	p.Settings.Threads, p.Settings.Memory, p.Settings.Device = 0, 0, ""
	return p
}

// Scope returns the kind of input and the steps that the job had, which decide the settings that affected it.
func (p Provenance) Scope() setting.Scope {
	scope := setting.Output | setting.Series
	if p.Inputs.Tomograms {
		scope = setting.Output | setting.Tomograms
	}
	switch method := cmp.Or(p.Settings.Method, MethodDeepDeWedge); {
	case method == MethodWBP:
		return scope | setting.WBP
	case method != MethodDeepDeWedge:
		return scope
	case p.Model != "":
		return scope | setting.Network
	}
	return scope | setting.Network | setting.Training
}

// Changes lists the differences between the provenance of a result and the one that it would have if it were made now.
func (p Provenance) Changes(now Provenance) setting.Changes {
	changes := p.Inputs.Files.Changes(now.Inputs.Files)
	scope := p.Scope() & now.Scope()
	changes = changes.And(p.Inputs.Data != now.Inputs.Data || p.Inputs.Tomograms != now.Inputs.Tomograms, "other data")
	changes = changes.And(p.Inputs.FromWarp != now.Inputs.FromWarp,
		"the hand, which is mirrored back for a stack in Warp's tiltstack folder")
	changes = changes.And(p.Model != now.Model || p.Continue != now.Continue, "another model")
	changes = changes.And(p.Mask != now.Mask && scope&setting.Training != 0, "another mask")

	// A value that the user gives is no change if opening had chosen the same value.
	was, is := &p.Inputs.Options, &now.Inputs.Options
	was.DoseWeight, is.DoseWeight = was.WeightsByDose(), is.WeightsByDose()
	sameBin := p.Inputs.Bin > 0 && p.Inputs.Bin == now.Inputs.Bin
	if sameBin {
		is.Bin = was.Bin
	}
	if cmp.Or(p.Settings.Thickness, p.Inputs.Thickness) == cmp.Or(now.Settings.Thickness, now.Inputs.Thickness) {
		now.Settings.Thickness = p.Settings.Thickness
	}
	if reflect.DeepEqual(was, is) && reflect.DeepEqual(p.Settings, now.Settings) { // a shortcut, since the window asks at every redraw
		return changes
	}
	rows := Table(is, &now.Settings).Within(scope)
	correctsCTF := p.Inputs.HasCTF && p.Settings.CTF != CTFOff && (scope&setting.Network != 0 || p.Settings.CTF.correctsWBP())
	for i, row := range rows {
		if row.Name == "pixel-size" && (!sameBin || is.DoseWeight || correctsCTF) { // The pixel size then does more than label the voxels.
			rows[i].Outdates = setting.ReachTraining
		}
	}
	return append(changes, Table(was, &p.Settings).Within(scope).Changes(rows)...)
}

// Renamed returns the provenance with other paths for its files, which changes nothing that is compared.
func (p Provenance) Renamed(rename func(path string) string) Provenance {
	p.Inputs.Files = slices.Clone(p.Inputs.Files)
	paths := []*safefile.Path{&p.Inputs.Opened, &p.Inputs.SumsFolder, &p.ModelPath, &p.MaskPath}
	for i := range p.Inputs.Files {
		paths = append(paths, &p.Inputs.Files[i].Path)
	}
	for _, path := range paths {
		if *path != "" {
			*path = safefile.Path(rename(string(*path)))
		}
	}
	if p.Earlier != nil {
		p.Earlier = new(p.Earlier.Renamed(rename))
	}
	return p
}

// Inputs says what a series or tomograms were read from, and how.
type Inputs struct {
	// Opened is the stack, the folder or the first tomogram that the user named. It is empty for an input made in memory.
	Opened    safefile.Path `json:"opened,omitempty"`
	Tomograms bool          `json:"tomograms,omitempty"`
	Files     locate.Stamps `json:"files,omitempty"`
	// Data is a digest of an input that was made in memory.
	Data string `json:"data,omitempty"`
	// Options lacks the files' names. They are among Files, where a setting's name is its file's role.
	Options OpenOptions `json:"options,omitzero"`

	// These hold the choices of opening, where they are known, so that giving the same values counts as no change.
	Bin       int `json:"bin,omitempty"`
	Thickness int `json:"thickness,omitempty"` // the default
	// HasCTF says that a defocus was given, or could be sought in the views.
	HasCTF bool `json:"hasCtf,omitempty"`

	// FromWarp says that the stack lay in Warp's tiltstack folder, which decides the hand.
	FromWarp bool `json:"fromWarp,omitempty"`
	// SumsFolder is that of the options, for a series of movies. It isn't compared.
	SumsFolder safefile.Path `json:"sumsFolder,omitempty"`
}

// StampSeries returns the inputs that [Open] would read now. It doesn't read a large file again if
// its size and time are the same as in the earlier inputs, which may be empty.
func StampSeries(path string, options OpenOptions, earlier Inputs) Inputs {
	in := Inputs{Opened: locate.Absolute(path), Options: options, Bin: options.Bin, Thickness: earlier.Thickness}
	paths, odd, _ := discover.InputFiles(path, options) // With no stack, there are no files.
	stack := cmp.Or(paths...)
	in.Options.OddPath = odd
	in.Options.SumsFolder = ""
	earlier.Files = slices.Concat(earlier.Files, movie.KeptStamps(movie.Folder(options.SumsFolder, stack)))
	_, in.FromWarp = locate.WarpAngles(stack)
	in.Files.Add("stack", stack, earlier.Files)
	if info, err := os.Stat(path); err == nil && !info.IsDir() && path != stack {
		in.Files.Add("opened", path, earlier.Files)
	}
	in.Files.Take(Table(&in.Options, nil), earlier.Files)
	for _, sidecar := range paths {
		in.Files.Add(locate.SidecarStamp, sidecar, earlier.Files)
	}
	return in
}

// StampTomograms is [StampSeries] for [OpenTomograms].
func StampTomograms(even, odd string, options OpenOptions, earlier Inputs) Inputs {
	in := Inputs{Opened: locate.Absolute(even), Options: options, Tomograms: true, Bin: 1}
	in.Files.Add("even", even, earlier.Files)
	in.Options.OddPath = odd
	in.Files.Take(Table(&in.Options, nil), earlier.Files)
	return in
}

// NamedOptions returns the options with their files' names.
func (in Inputs) NamedOptions() OpenOptions {
	in.Files.Restore(Table(&in.Options, nil))
	in.Options.SumsFolder = string(in.SumsFolder)
	return in.Options
}

// inputs returns the stamps that opening made, or else a digest of an input that was made in memory.
func (j Job) inputs() (in Inputs) {
	switch s, t := j.Series, j.Tomograms; {
	case s != nil:
		in = s.Inputs
		if j.Settings.Thickness == 0 { // With a given thickness, opening doesn't look for one.
			in.Thickness = s.DefaultThickness()
		}
		in.HasCTF = s.CTF != nil || s.Raw != nil && s.Raw.IsRaw() && s.Raw.Imaging.VoltageKnown
		if in.Files == nil {
			pixels := locate.DigestOfVolumes(s.Views, s.FrameHalves[0])
			in.Bin = 1
			in.Data = locate.DigestOfText(fmt.Sprint(pixels, s.Angles, s.Excluded, s.FromCounts, s.ZShift, s.XAxisTilt) + s.CTF.Digest())
		}
	case t != nil:
		in = t.Inputs
		in.HasCTF = t.CTF != nil
		if in.Files == nil {
			in.Tomograms = true
			in.Data = locate.DigestOfText(fmt.Sprint(locate.DigestOfVolumes(t.Even, t.Odd), t.WedgeLow, t.WedgeHigh) + t.CTF.Digest())
		}
	}
	return in
}
