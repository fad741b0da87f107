package gui

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
	"github.com/unwedge/unwedge/recon/setting/settingtest"
)

func TestMessagesNameTheWindowsControls(t *testing.T) {
	flipped := recon.Table(nil, nil).Changes(recon.Table(nil, &recon.Settings{FlipAngles: true, Thickness: 90, CTF: recon.CTFOff}))
	for message, want := range map[string]string{
		flipped.String(): "“Thickness” was automatic and is now 90, “Flip the angles” was off and is now on, " +
			"“CTF” was “DeepDeWedge corrects it” and is now “Not corrected”.",
		"give it (--pixel-size), or set --ctf to off": "Give it (Prepare > Views > Pixel size), or set “CTF” to “Not corrected”.",
		"other settings (--bin was 2 and is now 4)":   "Other settings (“Binning” was 2 and is now 4).",
		"set --counts and --dark-views to auto":       "Set “Counts” and “Dark views” to “Auto”.",
		"choose --method wbp":                         "Choose “Method” “WBP”.",
		"run a--bin.sh, or refine --config x":         "Run a--bin.sh, or refine --config x.",
	} {
		if got := sentence(message); got != want {
			t.Errorf("%q is shown as %q, want %q", message, got, want)
		}
	}
}

func TestEverySettingIsNamedAsItsControlIs(t *testing.T) {
	// These have no control of their own name: the window chooses the device, and the rest have a button or a row of choices.
	unlabelled := []string{"device", "preset", "region", "method", "exclude", "wedge"}
	h := newHarness(t, sketch)
	h.openSeries(1)
	h.unfold()
	labels := mapped(showing[*text](h), func(line *text) string { return line.words })
	labels = append(labels, mapped(showing[*check](h), func(box *check) string { return box.Text })...)
	titles := map[string]bool{}
	settingtest.Each(t, "a.txt", func(t *testing.T, row setting.Setting, options recon.OpenOptions, settings recon.Settings) {
		if titles[row.Title()] {
			t.Errorf("two settings are called %q", row.Title())
		}
		titles[row.Title()] = true
		if placeOf(row.Name) == nil && !slices.Contains(labels, row.Title()) && !slices.Contains(unlabelled, row.Name) {
			t.Errorf("no control is called %q", row.Title())
		}
		for _, change := range recon.Table(nil, nil).Changes(recon.Table(&options, &settings)) {
			shown := withControls(change.What)
			if !strings.HasPrefix(change.What, "--"+row.Name+" was") || !strings.HasPrefix(shown, "“"+row.Title()+"” was") ||
				strings.Contains(shown, "--") || strings.Contains(shown, "true") {
				t.Errorf("%q is shown as %q", change.What, shown)
			}
		}
	})
}

// A message that names a setting in any other way than by its flag would reach the window untranslated.
func TestReconNamesSettingsOnlyByTheirFlags(t *testing.T) {
	var hyphenated []string
	for _, row := range settingsTable {
		if strings.Contains(row.Name, "-") {
			hyphenated = append(hyphenated, row.Name)
		}
	}
	leak := regexp.MustCompile(`[ "(](--[a-z]|(` + strings.Join(hyphenated, "|") + `|insist)\b|set ctf|ctf setting)`)
	must(t, filepath.WalkDir("../recon", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		var words scanner.Scanner
		words.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
		for _, kind, literal := words.Scan(); kind != token.EOF; _, kind, literal = words.Scan() {
			shown := withControls(strings.Trim(literal, `"`))
			if kind == token.STRING && strings.Contains(literal, " ") && leak.MatchString(`"`+shown) {
				t.Errorf("%s: the window would show %q", path, shown)
			}
		}
		return err
	}))
}
