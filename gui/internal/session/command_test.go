package session

import (
	"reflect"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/record"
	"github.com/unwedge/unwedge/recon/setting"
	"github.com/unwedge/unwedge/recon/setting/settingtest"
)

func TestEachSettingGoesThroughAProjectIntoTheCommand(t *testing.T) {
	h := opened(t, sketch)
	stack := h.Layers.CurrentFile()
	settingtest.Each(t, beside(stack, "TS_01.tlt"),
		func(t *testing.T, row setting.Setting, options recon.OpenOptions, settings recon.Settings) {
			path := beside(stack, "work.unwedge")
			must(t, project.Project{Input: &project.Input{Path: stack, Options: options}, Settings: settings}.Save(path))
			loaded, err := project.Load(path)
			must(t, err)
			if !reflect.DeepEqual(loaded.Input.Options, options) || !reflect.DeepEqual(loaded.Settings, settings) {
				t.Fatalf("the project gives %+v and %+v", loaded.Input.Options, loaded.Settings)
			}
			h.Settings, h.Input.stamps = settings, recon.StampSeries(stack, options, recon.Inputs{})
			if row.Needs&setting.Tomograms != 0 {
				h.Input.stamps = recon.StampTomograms(stack, "", options, recon.Inputs{})
			}
			want := " --" + row.Name + " "
			if row.Kind != "" {
				want += record.LocalShell().Quote(row.String()) + " "
			}
			if !strings.Contains(h.Training.Command(), want) && row.Name != "method" { // The command is always for the refined volume.
				t.Errorf("%s lacks %s", h.Training.Command(), want)
			}
		})
}

func TestTheCommandOfANetworkThatWasTrainedFurtherHasBothRuns(t *testing.T) {
	h := refined(t, recon.Run)
	h.configure(func(settings *recon.Settings) { settings.Steps = 3 })
	h.Training.Continue()
	h.settle()
	first, second, _ := strings.Cut(h.Training.Command(), "\n")
	_, model, _ := strings.Cut(first, " --save-model ")
	if !strings.Contains(first, "--steps 2 ") || model == "" || !strings.Contains(second, "--steps 3 ") ||
		!strings.Contains(second, "--model "+model) {
		t.Errorf("the command is:\n%s", h.Training.Command())
	}
}
