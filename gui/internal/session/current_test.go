package session

import (
	"context"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// refined returns a harness with a finished result.
func refined(t *testing.T, run Runner) *harness {
	h := opened(t, run)
	h.Training.Refine()
	h.settle()
	return h
}

func (h *harness) configure(change func(*recon.Settings)) {
	h.t.Helper()
	h.Configure(change)
	h.settle()
}

// prepare opens the input again with other options.
func (h *harness) prepare(change func(*recon.OpenOptions)) {
	h.t.Helper()
	origin := h.Input.Origin
	change(&origin.Options)
	h.Open.Input(origin)
	h.settle()
}

func (h *harness) saveProject() (path string) {
	h.t.Helper()
	path = beside(h.Layers.CurrentFile(), "work.unwedge")
	h.save(h.Document.Export(path))
	h.settle()
	return path
}

func reopened(t *testing.T, path string) *harness {
	h := newHarness(t, trainsOnly)
	h.Open.Paths(path)
	h.settle()
	return h
}

func flip(settings *recon.Settings) { settings.FlipAngles = !settings.FlipAngles }

func shiftViews(t *testing.T, stack, pixels string) {
	must(t, os.WriteFile(beside(stack, "TS_01.xf"), []byte(strings.Repeat("1 0 0 1 "+pixels+" 0\n", 41)), 0o644))
}

func TestNoExportWritesTheOldHand(t *testing.T) {
	h := refined(t, sketch)
	path, wbp := beside(h.Layers.CurrentFile(), "out.mrc"), h.Layers.Baseline()
	h.Configure(flip)
	for _, export := range []Export{
		FigureExport(path, render.Page{}, 300), VolumeExport(path, wbp), VolumeExport(path, h.Training.Result()),
		VolumeExport(path, h.Layers.Get("Epoch 1")),
	} {
		h.save(export)
		h.expectFailure("flip-angles")
	}
	if exists(path) || h.Layers.Shown()[1] != nil {
		t.Error("the old hand was written, or lies beside the new WBP")
	}
	h.configure(flip)
	h.save(VolumeExport(path, h.Layers.Shown()[1]))
	h.settle()
	if !exists(path) {
		t.Error("flipping back didn't bring the result back")
	}
}

func TestEverySettingThatChangesAResultOutdatesIt(t *testing.T) {
	h := refined(t, sketch)
	before := h.Settings
	for name, c := range map[string]struct {
		change       func(*recon.Settings)
		stale, shown bool
	}{
		"seed":              {func(s *recon.Settings) { s.Seed = 5 }, true, true},
		"hold-out":          {func(s *recon.Settings) { s.HoldOut = true }, true, true},
		"exclusion":         {func(s *recon.Settings) { s.Exclude = []int{3} }, true, false},
		"filter":            {func(s *recon.Settings) { s.Filter = recon.FilterRamp }, false, true},
		"threads":           {func(s *recon.Settings) { s.Threads = 1 }, false, true},
		"default thickness": {func(s *recon.Settings) { s.Thickness = 16 }, false, true},
	} {
		h.configure(c.change)
		if h.Training.Stale() != c.stale || (h.Layers.Shown()[1] != nil) != c.shown {
			t.Errorf("%s: stale is %v, and the side shows %v", name, h.Training.Stale(), h.Layers.Shown()[1] != nil)
		}
		h.configure(func(settings *recon.Settings) { *settings = before })
	}
}

func TestAProjectNoticesItsChangedSidecar(t *testing.T) {
	stack := writeSeries(t)
	shiftViews(t, stack, "0")
	h := newHarness(t, sketch)
	h.Open.Paths(stack)
	h.settle()
	h.Training.Refine()
	h.settle()
	path := h.saveProject()
	shiftViews(t, stack, "2")
	later := reopened(t, path)
	if !later.Training.Stale() || later.Layers.Shown()[1] != nil {
		t.Error("the old result lies beside the new WBP")
	}
	later.saveProject()
	shiftViews(t, stack, "0")
	if again := reopened(t, path); again.Training.Stale() || again.Layers.Shown()[1] == nil {
		t.Error("saving lost the result, or what made it")
	}
}

func TestAVersion1ProjectOpensWholeAndNoticesANewerSidecar(t *testing.T) {
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS("testdata/version1")))
	h := reopened(t, folder+"/TS.unwedge")
	if h.Training.Stale() || h.Layers.Shown()[1] == nil || !h.Training.HasNetwork() || !h.Excluded(2) || len(h.Training.Epochs) == 0 ||
		h.Document.AtRisk() != "" {
		t.Fatalf("it opened with %+v and %v; at risk: %q", h.Settings, h.Layers.Choices(), h.Document.AtRisk())
	}
	longAgo := h.Training.Result().Record.Started.Add(-time.Hour)
	must(t, os.Chtimes(h.Layers.CurrentFile(), longAgo, longAgo))
	must(t, os.Chtimes(folder+"/TS.tlt", longAgo, longAgo.Add(2*time.Hour)))
	if later := reopened(t, folder+"/TS.unwedge"); !later.Training.Stale() {
		t.Error("angles from after the run outdate nothing")
	}
}

func TestAPixelSizeOnlyRelabels(t *testing.T) {
	h := refined(t, trainsOnly)
	voxels := h.Training.Result().Volume.Data
	h.prepare(func(options *recon.OpenOptions) { options.PixelSize = 7 })
	if len(h.questions) > 0 || h.Training.Result() == nil || !h.Training.HasNetwork() {
		t.Fatalf("it asked %q, or lost the result", h.questions)
	}
	later := reopened(t, h.saveProject())
	result := later.Training.Result()
	if later.Training.Stale() || !slices.Equal(result.Volume.Data, voxels) || result.Volume.VoxelSize != 7 || result.Record.VoxelSize != 7 {
		t.Errorf("the voxels are %g Å, and %g Å in the record", result.Volume.VoxelSize, result.Record.VoxelSize)
	}
	later.save(later.Training.ModelExport(beside(h.Layers.CurrentFile(), "cell.model")))
	later.settle()
	later.Open.Model(beside(h.Layers.CurrentFile(), "cell.model"))
	later.settle()
	later.Training.Apply()
	later.settle()
	if slices.ContainsFunc(later.Warnings(), func(warning string) bool { return strings.Contains(warning, "voxel size") }) {
		t.Errorf("the network kept its old voxel size: %q", later.Warnings())
	}
}

func TestBinningKeepsTheExclusionsAndTheExtent(t *testing.T) {
	h := opened(t, sketch)
	h.prepare(func(options *recon.OpenOptions) { options.ZShift = new(3.0) })
	h.configure(func(s *recon.Settings) {
		s.Thickness, s.Exclude, s.Region = 10, []int{3}, recon.Region{X: 4, Y: 2, Width: 12, Height: 4}
	})
	h.Training.Refine()
	h.settle()
	h.prepare(func(options *recon.OpenOptions) { options.Bin = 2 })
	if s := h.Settings; s.Thickness != 5 || !h.Excluded(3) || s.Region != (recon.Region{X: 2, Y: 1, Width: 6, Height: 2}) ||
		h.Input.Series.ZShift != 1.5 {
		t.Errorf("binning left %+v, and a z shift of %g", s, h.Input.Series.ZShift)
	}
	if !h.Training.Stale() || h.Layers.Shown()[1] != nil {
		t.Error("the unbinned result was dropped, or is still on show")
	}
}

func TestStrengthAppliesTheSameNetworkAgain(t *testing.T) {
	var trainings int
	h := refined(t, func(ctx context.Context, job recon.Job) (*recon.Result, error) {
		if job.Settings.Method == recon.MethodDeepDeWedge && job.Model == nil {
			trainings++
		}
		return trainsOnly(ctx, job)
	})
	first, epochs := h.Training.Result(), len(h.Training.Epochs)
	h.Configure(func(settings *recon.Settings) { settings.Strength = new(0.9) })
	h.configure(func(settings *recon.Settings) { settings.Strength, settings.Origin = new(0.0), recon.OriginIMOD })
	later := reopened(t, h.saveProject())
	record := later.Training.Result().Record
	if strength := record.Settings.Strength; trainings != 1 || h.Training.Result() == first || later.Training.Stale() || strength == nil ||
		*strength != 0 {
		t.Fatalf("%d trainings gave a record with %+v", trainings, record.Settings)
	}
	if !slices.Equal(record.Epochs, first.Record.Epochs) || record.Settings.Steps != 2 || record.Provenance.Model != "" ||
		len(later.Training.Epochs) != epochs {
		t.Errorf("the history became %+v", record)
	}
	for _, want := range []string{" reconstruct ", "--strength 0", "--origin imod"} {
		if !strings.Contains(later.Training.Command(), want) {
			t.Errorf("%s lacks %s", later.Training.Command(), want)
		}
	}
}

func TestNoRecordStaysBesideAnotherVolume(t *testing.T) {
	h := refined(t, sketch)
	path := beside(h.Layers.CurrentFile(), "out.mrc")
	for _, layer := range []*Layer{h.Training.Result(), h.Layers.Get("Epoch 1")} {
		h.save(VolumeExport(path, layer))
		h.settle()
	}
	if _, err := mrcio.Read(path); err != nil || exists(beside(path, "out.json")) {
		t.Errorf("the result's record describes a preview (%v)", err)
	}
}

func TestRestoringBringsTheResultBack(t *testing.T) {
	h := refined(t, sketch)
	result := h.Training.Result()
	h.prepare(func(options *recon.OpenOptions) { options.Bin = 2 })
	h.configure(func(s *recon.Settings) { s.FlipAngles, s.Seed, s.Filter = true, 3, recon.FilterRamp })
	h.Restore()
	h.settle()
	if h.Training.Stale() || h.Layers.Shown()[1] != result || !Comparable(h.Layers.Baseline(), result) ||
		h.Settings.Filter != recon.FilterRamp {
		t.Errorf("it is left with %+v, since %s", h.Settings, h.Changes(result))
	}
}

func TestAPixelSizeSparesARunUnderWay(t *testing.T) {
	typed := make(chan struct{})
	h := opened(t, func(ctx context.Context, job recon.Job) (*recon.Result, error) {
		if job.Control != nil {
			select {
			case <-typed:
			case <-ctx.Done():
			}
		}
		return sketch(ctx, job)
	})
	h.Training.Refine()
	origin := h.Input.Origin
	origin.Options.PixelSize = 7
	h.Open.Input(origin)
	h.until(func() bool { return h.Input.Samples().VoxelSize == 7 })
	close(typed)
	h.settle()
	if len(h.questions) > 0 || h.Training.Result() == nil || h.Training.Result().Volume.VoxelSize != 7 {
		t.Errorf("it asked %q, or lost the run or the pixel size", h.questions)
	}
}

func TestNoOrderOfEditsLosesAResultOrShowsAWrongOne(t *testing.T) {
	h := refined(t, sketch) // A result that is current then equals the WBP beside it.
	random := rand.New(rand.NewPCG(1, 2))
	steps := []func(){
		h.Training.Refine, h.Training.Refine, h.Restore, h.Restore,
		func() { h.Configure(flip) },
		func() { h.ToggleView(random.IntN(2)) },
		func() { h.Configure(func(s *recon.Settings) { s.Origin = recon.Origins()[random.IntN(2)] }) },
		func() { h.prepare(func(o *recon.OpenOptions) { o.Bin = random.IntN(3) }) },
		func() { h.prepare(func(o *recon.OpenOptions) { o.PixelSize = float64(5 * random.IntN(3)) }) },
		func() { h.Open.Paths(h.saveProject()) },
		func() {
			writeAngles(t, beside(h.Layers.CurrentFile(), "TS_01.tlt"), recon.DefaultSimulation().Angles, 1-0.01*float64(random.IntN(2)))
			h.Open.Paths(h.saveProject())
		},
	}
	shown := 0
	for round := range 60 {
		step := random.IntN(len(steps))
		steps[step]()
		h.settle()
		if h.Training.Result() == nil || h.Training.Stale() != (h.Layers.Shown()[1] == nil) {
			t.Fatalf("round %d, step %d: the result is lost, or shown though %s", round, step, h.Changes(h.Training.Result()))
		}
		if !h.Training.Stale() {
			shown++
			if !reflect.DeepEqual(h.Training.Result().Volume, h.Layers.Baseline().Volume) ||
				h.Training.Result().Record.VoxelSize != h.Layers.Baseline().Volume.VoxelSize {
				t.Fatalf("round %d, step %d: the result passes for current, and isn't", round, step)
			}
		}
	}
	if shown < 15 || shown > 50 {
		t.Errorf("the result was current in %d rounds, which tries too little", shown)
	}
}

func TestTheLiveStrengthIsNearWhatLettingGoGives(t *testing.T) {
	h := refined(t, trainsOnly)
	h.Strengths.SetLive(true)
	h.settle()
	for _, strength := range []float64{0.2, 0.8} {
		h.Strengths.Try(&strength)
		before, blend := h.Training.Result(), h.Strengths.Blend(h.Training.Result())
		h.Strengths.Try(nil)
		h.configure(func(s *recon.Settings) { s.Strength = &strength })
		var change, miss float64
		for i, exact := range h.Training.Result().Volume.Data {
			mixed := (1-blend.Share)*float64(blend.Between[0].Data[i]) + blend.Share*float64(blend.Between[1].Data[i])
			change, miss = change+math.Pow(float64(exact-before.Volume.Data[i]), 2), miss+math.Pow(float64(exact)-mixed, 2)
		}
		if !(miss < 0.01*change) || h.Strengths.Blend(h.Training.Result()) != (viewer.Blend{}) {
			t.Errorf("at %g the blend misses %g of a change of %g, or stays", strength, miss, change)
		}
	}
}
