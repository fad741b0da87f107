package recon

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/setting"
)

func TestHowFarEachChangeReaches(t *testing.T) {
	type edit = func(*Provenance)
	wbp := func(p *Provenance) { p.Settings.Method = MethodWBP }
	applied := func(p *Provenance) { p.Model = "a" }
	doses := func(p *Provenance) { p.Inputs.Options.DoseWeight = true }
	pixelSize := func(p *Provenance) { p.Inputs.Options.PixelSize = 3 }
	for name, c := range map[string]struct {
		both, now edit
		want      setting.Reach
	}{
		"the machine": {now: func(p *Provenance) { p.Settings.Threads, p.Settings.Memory = 3, 1<<30 }},
		"typed defaults": {now: func(p *Provenance) {
			p.Settings = Settings{Method: MethodDeepDeWedge, Preset: PresetStandard, Origin: OriginStack, Strength: new(0.5),
				Thickness: 30, Exclude: []int{2, 1, 2}}
			p.Inputs.Options = OpenOptions{Bin: 2, Alignment: AlignmentAuto, Counts: GuessAuto}
		}},
		"the WBP's filter":        {now: func(p *Provenance) { p.Settings.Filter = FilterRamp }},
		"a filter":                {wbp, func(p *Provenance) { p.Settings.Filter = FilterRamp }, setting.ReachTraining},
		"the steps of a WBP":      {both: wbp, now: func(p *Provenance) { p.Settings.Steps, p.Settings.Strength = 9, new(1.0) }},
		"the steps of a model":    {both: applied, now: func(p *Provenance) { p.Settings.Steps = 9 }},
		"the steps":               {nil, func(p *Provenance) { p.Settings.Steps = 9 }, setting.ReachTraining},
		"the strength":            {nil, func(p *Provenance) { p.Settings.Strength = new(0.0) }, setting.ReachVolume},
		"the origin":              {nil, func(p *Provenance) { p.Settings.Origin = OriginIMOD }, setting.ReachHeader},
		"the pixel size":          {nil, pixelSize, setting.ReachHeader},
		"a pixel size with doses": {doses, pixelSize, setting.ReachTraining},
		"a pixel size that bins":  {nil, func(p *Provenance) { p.Inputs.Options.PixelSize, p.Inputs.Bin = 3, 4 }, setting.ReachTraining},
		"the hand":                {nil, func(p *Provenance) { p.Settings.FlipAngles = true }, setting.ReachTraining},
		"the exclusions":          {nil, func(p *Provenance) { p.Settings.Exclude = nil }, setting.ReachTraining},
		"the tilt axis":           {nil, func(p *Provenance) { p.Inputs.Options.TiltAxis = new(0.0) }, setting.ReachTraining},
		"the mask":                {nil, func(p *Provenance) { p.Mask = "b" }, setting.ReachTraining},
		"the model":               {applied, func(p *Provenance) { p.Model = "b" }, setting.ReachTraining},
	} {
		made := Provenance{Inputs: Inputs{Bin: 2, Thickness: 30}, Settings: Settings{Exclude: []int{1, 2}}}
		if c.both != nil {
			c.both(&made)
		}
		now := made
		c.now(&now)
		if changes := made.Changes(now); changes.Reach() != c.want || (len(changes) == 0) != (c.want == setting.ReachNothing) {
			t.Errorf("%s: %q reaches %d, want %d", name, changes, changes.Reach(), c.want)
		}
	}
}

func TestFilesAreComparedByWhatTheyHold(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(name, text string) { must(0, os.WriteFile(name, []byte(text), 0o600))(t) }
	must(0, os.Mkdir("a", 0o700))(t)
	series, _ := noisyBox(1)
	saveSeries(t, "a/TS", series)
	stamp := func(stack string) Provenance { return Provenance{Inputs: StampSeries(stack, OpenOptions{}, Inputs{})} }
	var made Provenance
	must(0, json.Unmarshal(must(json.Marshal(stamp("a/TS.mrc")))(t), &made))(t)
	expect := func(want string) {
		t.Helper()
		if got := made.Changes(stamp("b/TS.mrc")).String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	must(0, os.Rename("a", "b"))(t)
	must(0, os.Chtimes("b/TS.mrc", time.Time{}, time.Unix(1e9, 0)))(t)
	expect("")
	write("b/TS.xf", strings.Repeat("1 0 0 1 0 0\n", len(series.Angles)))
	expect("TS.xf is new")
	made = stamp("b/TS.mrc")
	write("b/TS.xf", strings.Repeat("1 0 0 1 0 1\n", len(series.Angles)))
	expect("TS.xf has changed")
	must(0, os.Remove("b/TS.xf"))(t)
	expect("TS.xf is no longer used")
}

func saveSeries(t *testing.T, stem string, series *Series) {
	t.Helper()
	must(0, os.MkdirAll(filepath.Dir(stem), 0o700))(t)
	must(0, mrcio.WriteStack(stem+".mrc", series.Views, ""))(t)
	must(0, mrcio.WriteAngles(stem+".tlt", series.Angles))(t)
}

// A given thickness spares the search for the specimen, so the default that opening reports may be too thin.
func TestAGivenThicknessIsNotTakenForTheDefault(t *testing.T) {
	series, _ := noisyBox(1)
	given := Job{Series: series, Settings: Settings{Thickness: series.DefaultThickness()}}.Provenance()
	unopened := given
	unopened.Settings.Thickness = 0
	if given.Changes(unopened) == nil {
		t.Error("a result stays current, though the default thickness was never found")
	}
	if found := (Job{Series: series}).Provenance(); given.Changes(found) != nil || found.Changes(given) != nil {
		t.Error("the default that was found differs from the same one typed out")
	}
}
