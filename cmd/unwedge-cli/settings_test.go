package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/record"
	"github.com/unwedge/unwedge/recon/setting"
	"github.com/unwedge/unwedge/recon/setting/settingtest"
)

func TestAMemoryCapBindsTheCollectorToo(t *testing.T) {
	const limit = 500 << 20
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	must(t, (&choices{settings: recon.Settings{Memory: limit}}).settle())
	if got := debug.SetMemoryLimit(-1); got >= limit || got < limit/2 {
		t.Errorf("the collector aims at %d bytes", got)
	}
}

// commandsWith lists the commands that have a setting's flag.
func commandsWith(name string) (commands []*cobra.Command) {
	for _, cmd := range newRootCommand().Commands() {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Annotations[headingKey] != nil {
			commands = append(commands, cmd)
		}
	}
	return commands
}

// shellWords returns the words into which bash splits a command.
func shellWords(t *testing.T, line string) []string {
	t.Helper()
	if record.LocalShell() != record.Bash {
		t.Skip("there may be no bash")
	}
	out, err := exec.CommandContext(t.Context(), "bash", "-c", `printf '%s\0' `+line).Output()
	must(t, err)
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
}

// parsed returns the options and settings that a command line gives.
func parsed(t *testing.T, args []string) (c choices) {
	t.Helper()
	cmd, rest, err := newRootCommand().Find(args)
	must(t, errors.Join(err, cmd.ParseFlags(rest)))
	for _, row := range recon.Table(&c.options, &c.settings) {
		if flag := cmd.Flags().Lookup(row.Name); flag != nil {
			must(t, row.Set(flag.Value.String()))
		}
	}
	return c
}

func TestEachSettingGoesFromItsFlagThroughTheRecordAndBack(t *testing.T) {
	enterTinySeries(t)
	const file = "it's $HOME.txt"
	put(t, file, "anything")
	settingtest.Each(t, file, func(t *testing.T, row setting.Setting, options recon.OpenOptions, settings recon.Settings) {
		first := parsed(t, []string{commandsWith(row.Name)[0].Name(), "--" + row.Name + "=" + row.String()})
		if !reflect.DeepEqual(first, choices{options: options, settings: settings}) {
			t.Fatalf("the flag gives %+v", first)
		}
		provenance := func(c choices) recon.Provenance {
			if row.Needs&setting.WBP != 0 {
				c.settings.Method = recon.MethodWBP
			}
			if row.Needs&setting.Tomograms != 0 {
				return recon.Provenance{Inputs: recon.StampTomograms("TS.mrc", "", c.options, recon.Inputs{}), Settings: c.settings}
			}
			return recon.Provenance{Inputs: recon.StampSeries("TS.mrc", c.options, recon.Inputs{}), Settings: c.settings}
		}
		made := provenance(first)
		if reach := provenance(choices{}).Changes(made).Reach(); reach < row.Outdates ||
			(reach == setting.ReachNothing) != (row.Group == "Machine") {
			t.Errorf("its change reaches %d", reach)
		}
		itsRecord := &recon.Record{Provenance: &made, StageSeconds: map[recon.Stage]float64{recon.StageTrain: 1}}
		must(t, record.SaveTomogram("out.mrc", mrcio.NewVolume(1, 1, 1), "", itsRecord))
		itsRecord, err := record.Load("out.json")
		must(t, err)
		last := parsed(t, shellWords(t, itsRecord.Command)[1:])
		if got := recon.Table(&last.options, &last.settings).Named(row.Name).String(); got != row.String() {
			t.Errorf("%s gives %q, not %q", itsRecord.Command, got, row)
		}
		if changes := itsRecord.Provenance.Changes(provenance(last)); changes != nil {
			t.Errorf("%s differs from its record: %s", itsRecord.Command, changes)
		}
	})
}

func TestTheTableHasARowForEachStoredField(t *testing.T) {
	stored := 0
	for _, field := range slices.Concat(reflect.VisibleFields(reflect.TypeFor[recon.OpenOptions]()),
		reflect.VisibleFields(reflect.TypeFor[recon.Settings]())) {
		if field.IsExported() && !field.Anonymous && field.Tag.Get("json") != "-" {
			stored++
		}
	}
	if rows := len(recon.Table(nil, nil)); rows != stored {
		t.Errorf("there are %d rows for %d fields", rows, stored)
	}
}

func TestARecordsCommandMakesTheSameVolume(t *testing.T) {
	t.Chdir(t.TempDir())
	writeTinySeries(t, "my data/TS", "1")
	must(t, os.Rename("my data/TS.tlt", "angles.tlt"))
	writeTinySeries(t, "more/TS", "2")
	mask := mrcio.NewVolume(12, 8, 12)
	for voxel := range mask.Data {
		mask.Data[voxel] = float32(voxel / 6 % 2)
	}
	must(t, errors.Join(mrcio.Write("mask.mrc", mask, ""), os.Mkdir("out", 0o700)))
	const stack, few = `'my data/TS.mrc' --angles angles.tlt `, tiny + " --steps 3"
	for _, c := range []struct{ output, line string }{
		{"even", "reconstruct " + stack + "--method wbp --filter ramp --exclude 2,4,6,8 --z-shift -1"},
		{"odd", "reconstruct " + stack + "--method wbp --filter ramp --exclude 1,3,5,7,9 --z-shift -1"},
		{"first", "reconstruct " + stack + "--exclude 1 --save-model m --seed 4" + few},
		{"further", "reconstruct " + stack + "--model m --mask mask.mrc --strength 0.2" + few},
		{"applied", "apply " + stack + "--model m --preset quick --flip-angles"},
		{"borrowed", "apply out/even.mrc out/odd.mrc --model m --preset quick --input-kind tomogram"},
		{"refined", "refine out/even.mrc out/odd.mrc --wedge 45" + few},
		{"TS_ddw", "batch more" + few},
	} {
		output := "out/" + c.output + ".mrc"
		if c.output == "TS_ddw" {
			output = "out"
		}
		succeed(t, shellWords(t, c.line+" -o "+output)...)
		t.Run(c.output, func(t *testing.T) {
			t.Chdir("out")
			itsRecord, err := record.Load(c.output + ".json")
			must(t, errors.Join(err, os.Remove(c.output+".mrc")))
			succeed(t, shellWords(t, itsRecord.Command)[1:]...)
			if same, err := record.Describes(itsRecord, c.output+".mrc"); err != nil || !same {
				t.Errorf("%s makes another volume (%v)", itsRecord.Command, err)
			}
		})
	}
}

var update = flag.Bool("update", false, "write the manual's reference of settings")

func TestTheManualListsTheSettingsAsTheyAre(t *testing.T) {
	const path = "../../docs/settings.md"
	introduction, _, _ := strings.Cut(string(contents(t, path)), "\n## ")
	want := introduction
	for rows := recon.Table(nil, nil); len(rows) > 0; {
		end := 1
		for end < len(rows) && rows[end].Group == rows[0].Group {
			end++
		}
		want += manualSection(rows[:end])
		rows = rows[end:]
	}
	if *update {
		put(t, path, want)
	}
	if strings.ReplaceAll(string(contents(t, path)), "\r", "") != strings.ReplaceAll(want, "\r", "") {
		t.Error("docs/settings.md is out of date; run: go test ./cmd/unwedge-cli -run Manual -update")
	}
}

// manualSection names the commands that take every setting of a group once, and the others in each row.
func manualSection(rows setting.Table) string {
	takes := func(row setting.Setting) (names []string) {
		for _, cmd := range commandsWith(row.Name) {
			names = append(names, cmd.Name())
		}
		return names
	}
	common := takes(rows[0])
	for _, row := range rows {
		common = slices.DeleteFunc(common, func(name string) bool { return !slices.Contains(takes(row), name) })
	}
	text := "\n## " + rows[0].Group + "\n\n"
	if len(common) > 0 {
		text += "For " + strings.Join(common, ", ") + ".\n\n"
	}
	text += "| Flag | Meaning | Values (default) | Also for |\n|---|---|---|---|\n"
	for _, row := range rows {
		values := row.Limits()
		if row.Path != nil {
			values = "a file"
		}
		if usual := cmp.Or(row.Default, row.Unset); usual != "" {
			values = strings.TrimSpace(values + " (" + usual + ")")
		}
		mark := map[setting.Reach]string{setting.ReachNothing: "⁰", setting.ReachHeader: "¹", setting.ReachVolume: "²"}[row.Outdates]
		others := slices.DeleteFunc(takes(row), func(name string) bool { return slices.Contains(common, name) })
		text += fmt.Sprintf("| `--%s`%s | %s | %s | %s |\n", row.Name, mark, row.Help, values, strings.Join(others, ", "))
	}
	return text
}
