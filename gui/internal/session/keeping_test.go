package session

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
)

func (h *harness) asksOnQuitting() bool {
	h.questions, h.declines = nil, true
	h.Quit(func() {})
	h.declines = false
	return len(h.questions) > 0
}

func TestQuittingAsksAboutEditsAndFurtherTraining(t *testing.T) {
	h := opened(t, sketch)
	if h.configure(func(s *recon.Settings) { s.Filter, s.Threads = recon.FilterRamp, 1 }); h.asksOnQuitting() {
		t.Error("it asks about what the window remembers anyway")
	}
	if h.ToggleView(3); !h.asksOnQuitting() {
		t.Error("an exclusion is lost with no question")
	}
	h.Refine()
	h.settle()
	h.saveProject()
	if h.configure(func(s *recon.Settings) { s.Filter = recon.FilterHamming }); !h.asksOnQuitting() {
		t.Error("an edit of the project is lost with no question")
	}
	h.saveProject()
	h.Continue()
	h.settle()
	h.save(VolumeExport(beside(h.CurrentFile(), "out.mrc"), h.Result()))
	if h.settle(); !h.asksOnQuitting() {
		t.Error("the further training is lost with no question")
	}
	if h.saveProject(); h.asksOnQuitting() {
		t.Errorf("after saving it asks %q", h.questions)
	}
}

func TestAResultOutlastsAReplacementThatFails(t *testing.T) {
	var problem error
	folder := t.TempDir()
	h := opened(t, func(ctx context.Context, job recon.Job) (*recon.Result, error) {
		if job.Checkpoint != "" && problem == nil {
			must(t, os.WriteFile(job.Checkpoint, nil, 0o600))
		}
		result, err := sketch(ctx, job)
		return result, errors.Join(err, problem)
	})
	h.KeepRecoveries(folder)
	h.Refine()
	h.settle()
	result := h.Result()
	problem = errors.New("it diverged")
	h.Refine()
	h.expectFailure("diverged")
	checkpoints, _ := filepath.Glob(filepath.Join(folder, "*", recoveryCheckpoint))
	if h.Result() != result || h.Shown()[1] != result || len(h.Training.Epochs) != 1 || len(checkpoints) != 1 {
		t.Errorf("it left the epochs %v and the checkpoints %v, or lost the result", h.Training.Epochs, checkpoints)
	}
}

func TestAFailedSaveLeavesTheProjectWhole(t *testing.T) {
	h := refined(t, sketch)
	path := h.saveProject()
	before, err := os.ReadFile(path + ".mrc")
	must(t, err)
	h.Refine()
	h.settle()
	h.Result().Volume.Data[0]++
	h.Training.Outcome.layer.Disagreement = &Layer{Volume: new(mrcio.Volume)} // which can't be written
	h.save(h.ProjectExport(path))
	h.expectFailure("disagreement")
	if after, _ := os.ReadFile(path + ".mrc"); string(after) != string(before) {
		t.Error("the old project now names a new volume")
	}
}

func TestHiddenSettingsStayWithTheirSeries(t *testing.T) {
	h := opened(t, sketch)
	want := h.Settings
	want.Preset, want.Threads = recon.PresetBest, 1
	h.configure(func(s *recon.Settings) {
		*s = want
		s.HoldOut, s.Seed, s.Steps, s.Channels, s.Origin = true, 5, 7, 8, recon.OriginIMOD
	})
	h.Open(writeSeries(t))
	if h.settle(); !reflect.DeepEqual(h.Settings, want) {
		t.Errorf("the next series has %+v, want %+v", h.Settings, want)
	}
}

func TestSavedFilesNameNoFolderAbove(t *testing.T) {
	h := refined(t, trainsOnly)
	path := h.saveProject()
	h.save(VolumeExport(beside(path, "out.mrc"), h.Result()))
	h.settle()
	for _, name := range []string{"work.unwedge", "out.json"} {
		text, err := os.ReadFile(beside(path, name))
		if must(t, err); strings.Contains(string(text), t.Name()) || !strings.Contains(string(text), "TS_01.tlt") {
			t.Errorf("%s holds %s", name, text)
		}
	}
}

func TestOddNamesSurviveAndStayText(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems refuse such names")
	}
	stack := writeSeries(t)
	odd := beside(stack, "a\x1b[2J\n\xe9")
	must(t, errors.Join(os.Rename(stack, odd+".mrc"), os.Rename(beside(stack, "TS_01.tlt"), odd+".tlt"), os.Rename(beside(stack, "truth.mrc"), odd+"_truth.mrc")))
	h := newHarness(t, sketch)
	h.Open(odd+".mrc", odd+"_truth.mrc")
	h.settle()
	for _, text := range []string{h.Command(), h.Stem(), h.Truth, h.Input.Origin.Name()} {
		if strings.ContainsAny(text, "\x1b\n") || strings.Contains(text, "\xe9") {
			t.Errorf("%q holds the name as it is", text)
		}
	}
	if later := reopened(t, h.saveProject()); later.CurrentFile() != odd+".mrc" {
		t.Errorf("the project names %q", later.CurrentFile())
	}
	for system, want := range map[string]string{"linux": `$'\\\'\x1b$'`, "windows": `"\'$([char]27)` + "`$\""} {
		if got := quote("\\'\x1b$", system); got != want {
			t.Errorf("on %s a name becomes %s, want %s", system, got, want)
		}
	}
}
