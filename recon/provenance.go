package recon

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Provenance is all that made a result. [Provenance.Changes] is the one rule for whether a
// tomogram, a model or a checkpoint is still current. It can be stored as JSON.
type Provenance struct {
	Inputs   Inputs   `json:"inputs"`
	Settings Settings `json:"settings"` // as they were given, so that a change of defaults outdates nothing
	// Digests, empty for none.
	Model    string `json:"model,omitempty"`    // that was applied
	Continue string `json:"continue,omitempty"` // the model that training started from
	Mask     string `json:"mask,omitempty"`
}

// Provenance says what the job's result would be made from. It reads all of a mask, and of an
// input that came from no file.
func (j Job) Provenance() Provenance {
	p := Provenance{Inputs: j.inputs(), Settings: j.Settings, Model: j.Model.Digest(), Continue: j.Continue.Digest(), Mask: volumeDigest(j.Mask)}
	p.Settings.Threads, p.Settings.Memory, p.Settings.Device = 0, 0, ""
	return p
}

// Reach is how much of a result a change outdates. Each includes those before it.
type Reach int

// The reaches.
const (
	ReachNothing  Reach = iota // the result is current
	ReachHeader                // the voxels stand, but not their size or origin
	ReachVolume                // the trained network stands, and must be applied again
	ReachTraining              // nothing stands
)

// Change is one difference between what made a result and what would make it now.
type Change struct {
	What  string // for the user, as in "TS_01.xf has changed"
	Reach Reach
}

// Changes is empty for a result that is current.
type Changes []Change

// Reach is that of the change that reaches furthest.
func (c Changes) Reach() (reach Reach) {
	for _, change := range c {
		reach = max(reach, change.Reach)
	}
	return reach
}

// String lists the first few changes for the user.
func (c Changes) String() string {
	const most = 4
	var texts []string
	for _, change := range c[:min(len(c), most)] {
		texts = append(texts, change.What)
	}
	if len(c) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(c)-most))
	}
	return strings.Join(texts, ", ")
}

// Changes lists what would make the result differ, were it made now. Files are compared by name
// and contents, wherever they lie. A setting counts unless it is known not to matter.
func (p Provenance) Changes(now Provenance) Changes {
	changes := changedFiles(p.Inputs.Files, now.Inputs.Files)
	// With no training, there is no network to keep.
	afterTraining := ReachVolume
	if cmp.Or(now.Settings.Method, MethodDeepDeWedge) != MethodDeepDeWedge {
		afterTraining = ReachTraining
	}
	for _, part := range []struct {
		name    string
		differs bool
	}{
		{"data", p.Inputs.Data != now.Inputs.Data}, {"wedge", p.Inputs.Wedge != now.Inputs.Wedge},
		{"model", p.Model != now.Model || p.Continue != now.Continue}, {"mask", p.usedMask() != now.usedMask()},
	} {
		if part.differs {
			changes = append(changes, Change{"another " + part.name, ReachTraining})
		}
	}
	before, after := p.decisive(), now.decisive()
	reaches := map[string]Reach{"origin": ReachHeader, "strength": afterTraining}
	if bin := p.Inputs.Bin; bin > 0 && bin == now.Inputs.Bin {
		after.options.Bin = before.options.Bin
		if !after.options.DoseWeight {
			reaches["pixelSize"] = ReachHeader
		}
	}
	if thickness := cmp.Or(before.settings.Thickness, p.Inputs.Thickness); thickness == cmp.Or(after.settings.Thickness, now.Inputs.Thickness) {
		after.settings.Thickness = before.settings.Thickness
	}
	return slices.Concat(changes, changedFields(before.options, after.options, reaches), changedFields(before.settings, after.settings, reaches))
}

func (p Provenance) trains() bool {
	return cmp.Or(p.Settings.Method, MethodDeepDeWedge) == MethodDeepDeWedge && p.Model == ""
}

func (p Provenance) usedMask() string {
	if !p.trains() {
		return ""
	}
	return p.Mask
}

// choices are the options and settings that decide a result, with one spelling for each meaning.
type choices struct {
	options  OpenOptions
	settings Settings
}

func (p Provenance) decisive() choices {
	o, s := p.Inputs.Options, p.Settings
	o.Alignment = cmp.Or(o.Alignment, AlignmentAuto)
	o.Counts, o.HotPixels, o.DarkViews = cmp.Or(o.Counts, GuessAuto), cmp.Or(o.HotPixels, GuessAuto), cmp.Or(o.DarkViews, GuessAuto)

	s.Threads, s.Memory, s.Device = 0, 0, ""
	s.Method, s.Filter, s.Origin = cmp.Or(s.Method, MethodDeepDeWedge), cmp.Or(s.Filter, FilterIMOD), cmp.Or(s.Origin, OriginStack)
	s.Preset, s.Recipe, s.Strength = cmp.Or(s.Preset, PresetStandard), cmp.Or(s.Recipe, RecipeUnwedge), cmp.Or(s.Strength, new(DefaultStrength))
	s.Exclude = slices.Compact(slices.Sorted(slices.Values(s.Exclude)))
	if s.Method != MethodWBP {
		s.Filter = FilterIMOD
	}
	if !p.trains() {
		s.Recipe, s.Network, s.Channels, s.Depth, s.Batch, s.Steps, s.LearningRate, s.Seed = RecipeUnwedge, "", 0, 0, 0, 0, 0, 0
	}
	if s.Method != MethodDeepDeWedge {
		s.Preset, s.Patch, s.Strength = PresetStandard, 0, new(DefaultStrength)
	}
	return choices{o, s}
}

// changedFields goes by JSON, so that a field that is added later counts by itself.
func changedFields[T OpenOptions | Settings](before, after T, reaches map[string]Reach) (changes Changes) {
	var fields [2]map[string]json.RawMessage
	for i, value := range []T{before, after} {
		text, _ := json.Marshal(value) // Only NaN fails, which the checks refuse.
		fields[i] = map[string]json.RawMessage{}
		_ = json.Unmarshal(text, &fields[i])
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(fields[0])), maps.Keys(fields[1]))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		was, is := string(fields[0][name]), string(fields[1][name])
		switch {
		case was == is:
		case name == "exclude": // Its views count from 0, and a user's from 1.
			changes = append(changes, Change{"other views are excluded", ReachTraining})
		default:
			what := fmt.Sprintf("%s was %s and is now %s", name, cmp.Or(was, "not set"), cmp.Or(is, "not set"))
			changes = append(changes, Change{strings.ReplaceAll(what, `"`, ""), cmp.Or(reaches[name], ReachTraining)})
		}
	}
	return changes
}

func changedFiles(before, after []Stamp) (changes Changes) {
	counterpart := func(among []Stamp, s Stamp) int {
		return slices.IndexFunc(among, func(other Stamp) bool { return other.Role == s.Role && other.name() == s.name() })
	}
	for _, stamp := range after {
		if i := counterpart(before, stamp); i < 0 {
			changes = append(changes, Change{stamp.name() + " is new", ReachTraining})
		} else if before[i].Digest != stamp.Digest {
			changes = append(changes, Change{stamp.name() + " has changed", ReachTraining})
		}
	}
	for _, stamp := range before {
		if counterpart(after, stamp) < 0 {
			changes = append(changes, Change{stamp.name() + " is no longer used", ReachTraining})
		}
	}
	return changes
}
