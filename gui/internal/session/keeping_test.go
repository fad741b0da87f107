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
	"github.com/unwedge/unwedge/viewer"
)

func (h *harness) asksOnQuitting() bool {
	h.questions, h.declines = nil, true
	h.Quit(func() {})
	h.declines = false
	return len(h.questions) > 0
}

func TestQuittingAsksAboutEditsAndFurtherTraining(t *testing.T) {
	h := opened(t, sketch)
	h.configure(func(s *recon.Settings) { s.Filter, s.Threads = recon.FilterRamp, 1 })
	if h.asksOnQuitting() {
		t.Error("it asks about what the window remembers anyway")
	}
	h.ToggleView(3)
	if !h.asksOnQuitting() {
		t.Error("an exclusion is lost with no question")
	}
	h.Training.Refine()
	h.settle()
	h.saveProject()
	h.configure(func(s *recon.Settings) { s.Filter = recon.FilterHamming })
	if !h.asksOnQuitting() {
		t.Error("an edit of the project is lost with no question")
	}
	h.saveProject()
	h.Training.Continue()
	h.settle()
	h.save(VolumeExport(beside(h.Layers.CurrentFile(), "out.mrc"), h.Training.Result()))
	h.settle()
	if !h.asksOnQuitting() {
		t.Error("the further training is lost with no question")
	}
	h.saveProject()
	if h.asksOnQuitting() {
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
	h.Recovery.KeepIn(folder)
	h.Training.Refine()
	h.settle()
	result := h.Training.Result()
	problem = errors.New("it diverged")
	h.Training.Refine()
	h.expectFailure("diverged")
	checkpoints, _ := filepath.Glob(filepath.Join(folder, "*", recoveryCheckpoint))
	if h.Training.Result() != result || h.Layers.Shown()[1] != result || len(h.Training.Epochs) != 1 || len(checkpoints) != 1 {
		t.Errorf("it left the epochs %v and the checkpoints %v, or lost the result", h.Training.Epochs, checkpoints)
	}
}

func TestAFailedSaveLeavesTheProjectWhole(t *testing.T) {
	h := refined(t, sketch)
	path := h.saveProject()
	before, err := os.ReadFile(path + ".mrc")
	must(t, err)
	h.Training.Refine()
	h.settle()
	h.Training.Result().Volume.Data[0]++
	h.Training.Outcome.layer.Disagreement = &Layer{Layer: viewer.Layer{Volume: new(mrcio.Volume)}} // which can't be written
	h.save(h.Document.Export(path))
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
	h.Open.Paths(writeSeries(t))
	h.settle()
	if !reflect.DeepEqual(h.Settings, want) {
		t.Errorf("the next series has %+v, want %+v", h.Settings, want)
	}
}

func TestSavedFilesNameNoFolderAbove(t *testing.T) {
	h := refined(t, trainsOnly)
	path := h.saveProject()
	h.save(VolumeExport(beside(path, "out.mrc"), h.Training.Result()))
	h.settle()
	for _, name := range []string{"work.unwedge", "out.json"} {
		text, err := os.ReadFile(beside(path, name))
		must(t, err)
		if strings.Contains(string(text), t.Name()) || !strings.Contains(string(text), "TS_01.tlt") {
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
	must(t, errors.Join(os.Rename(stack, odd+".mrc"), os.Rename(beside(stack, "TS_01.tlt"), odd+".tlt"),
		os.Rename(beside(stack, "truth.mrc"), odd+"_truth.mrc")))
	h := newHarness(t, sketch)
	h.Open.Paths(odd+".mrc", odd+"_truth.mrc")
	h.settle()
	for _, text := range []string{h.Training.Command(), h.Layers.Stem(), h.Layers.Truth, h.Input.Origin.Name()} {
		if strings.ContainsAny(text, "\x1b\n") || strings.Contains(text, "\xe9") {
			t.Errorf("%q holds the name as it is", text)
		}
	}
	if later := reopened(t, h.saveProject()); later.Layers.CurrentFile() != odd+".mrc" {
		t.Errorf("the project names %q", later.Layers.CurrentFile())
	}
}
