package recon

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/model"
)

// brief trains a small network for two short epochs.
var brief = Settings{Channels: 8, Depth: 1, Patch: 16, Batch: 1, Steps: 30}

// noisyBox is 28 x 22 x 20, with nothing outside it.
func noisyBox(seed uint64) (*Series, *mrcio.Volume) {
	blobs, angles := phantom.Scatter(60, 20, 22, 13, seed), phantom.Angles(-60, 60, 5)
	views := phantom.AddNoise(phantom.Views(blobs, 28, 22, angles, 0), 2, seed)
	views.VoxelSize = 10
	return &Series{Views: views, Angles: angles, Thickness: 20}, phantom.Render(blobs, 28, 22, 20)
}

func mustRun(t *testing.T, job Job) *Result {
	t.Helper()
	result, err := Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestTrainingBeatsWBPAndTheModelCarriesOver(t *testing.T) {
	series, truth := noisyBox(1)
	var epochs []Epoch
	var fractions []float64
	result := mustRun(t, Job{
		Series: series, Settings: Settings{Patch: 16, Steps: 150, Filter: FilterHamming}, Previews: true,
		OnEpoch:    func(e Epoch) { epochs = append(epochs, e) },
		OnProgress: func(p Progress) { fractions = append(fractions, p.Fraction) },
	})
	refined, wbp := phantom.Error(result.Volume, truth), phantom.Error(result.WBP, truth)
	if refined > 0.7*wbp {
		t.Errorf("the result is off by %g and WBP by %g", refined, wbp)
	}
	if instant := epochs[0]; instant.Number != 0 || instant.Step != 0 || phantom.Error(instant.Preview, truth) > wbp {
		t.Errorf("before training comes %+v", instant)
	}
	first, last := epochs[1], epochs[len(epochs)-1]
	if last.Number != first.Total || last.Step != 150 || last.ValidationLoss >= first.ValidationLoss ||
		phantom.Error(last.Preview, truth) > wbp {
		t.Errorf("the epochs run from %+v to %+v", first, last)
	}
	for i, fraction := range fractions[1:] {
		if fraction < fractions[i]-1e-9 || fraction > 1 {
			t.Fatalf("progress goes from %g to %g", fractions[i], fraction)
		}
	}

	other, truth := noisyBox(2)
	other.Views.VoxelSize = 20
	applied := mustRun(t, Job{Series: other, Model: result.Model, Settings: Settings{Filter: FilterHamming}})
	if refined, wbp := phantom.Error(applied.Volume, truth), phantom.Error(applied.WBP, truth); refined > 0.75*wbp {
		t.Errorf("on another series the result is off by %g and WBP by %g", refined, wbp)
	}
	if warnings := strings.Join(applied.Record.Warnings, ""); !strings.Contains(warnings, "voxel size is 20") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestScaleAndOffsetDoNotMatter(t *testing.T) {
	series, _ := noisyBox(1)
	want := mustRun(t, Job{Series: series, Settings: brief})
	for _, scale := range []float32{1e-20, 3e15} {
		series, _ := noisyBox(1)
		for i, value := range series.Views.Data {
			series.Views.Data[i] = scale * (value + 50)
		}
		got := mustRun(t, Job{Series: series, Settings: brief})
		imageops.Rescale(got.Volume, 1/float64(scale), 0)
		imageops.Rescale(got.Halves[0], 1/float64(scale), 0)
		// Rounding can tip the final fit between two dampings that score alike.
		if network, fitted := phantom.Error(got.Halves[0], want.Halves[0]), phantom.Error(got.Volume, want.Volume); network > 0.005 ||
			fitted > 0.1 {
			t.Errorf("at a scale of %g the network's estimate moves by %g, and the result by %g", scale, network, fitted)
		}
	}
}

func TestAResumedJobEndsAsAnUnbrokenOne(t *testing.T) {
	series, _ := noisyBox(1)
	want := mustRun(t, Job{Series: series, Settings: brief})
	job := Job{Series: series, Settings: brief, Resume: true, Checkpoint: filepath.Join(t.TempDir(), "a.checkpoint")}
	ctx, cancel := context.WithCancel(t.Context())
	job.OnEpoch = func(Epoch) { cancel() }
	if _, err := Run(ctx, job); !errors.Is(err, context.Canceled) {
		t.Fatalf("a cancelled job gives %v", err)
	}
	var numbers []int
	job.OnEpoch = func(e Epoch) { numbers = append(numbers, e.Number) }
	for range 2 { // The second run finds training done.
		if got := mustRun(t, job); !slices.Equal(got.Volume.Data, want.Volume.Data) || !slices.Equal(numbers, []int{2}) {
			t.Errorf("after the epochs %v the volume is off by %g", numbers, phantom.Error(got.Volume, want.Volume))
		}
	}
	other := job
	other.Series, _ = noisyBox(2)
	job.Settings.Seed++
	for _, job := range []Job{job, other} {
		if _, err := Run(t.Context(), job); !errors.Is(err, model.ErrUnusableCheckpoint) || !strings.Contains(err.Error(), job.Checkpoint) {
			t.Errorf("another job's checkpoint gives %v", err)
		}
	}
}

func TestAnUnwritableCheckpointWarnsOnce(t *testing.T) {
	series, _ := noisyBox(1)
	result := mustRun(t, Job{Series: series, Settings: brief, Checkpoint: filepath.Join(t.TempDir(), "gone", "a.checkpoint")})
	if warnings := strings.Join(result.Record.Warnings, ""); strings.Count(warnings, "can't be resumed") != 1 {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestFinishingEarlyAndContinuing(t *testing.T) {
	series, _ := noisyBox(1)
	control := &Control{}
	early := mustRun(t, Job{Series: series, Settings: brief, Control: control, OnEpoch: func(Epoch) { control.Finish() }})
	if early.Model.Steps() != 20 || early.Record.Fit == nil {
		t.Fatalf("the job ended after %d steps, with the fit %v", early.Model.Steps(), early.Record.Fit)
	}
	weights := slices.Clone(early.Model.weights)
	var last Epoch
	later := mustRun(t, Job{Series: series, Settings: Settings{Steps: 10}, Continue: early.Model, OnEpoch: func(e Epoch) { last = e }})
	if later.Model.Steps() != 30 || last.Number != 2 || last.Total != 2 || !slices.Equal(weights, early.Model.weights) {
		t.Errorf("continuing ends at %+v, or has changed the first model", last)
	}
}

func TestDivergenceIsReported(t *testing.T) {
	series, _ := noisyBox(1)
	model := mustRun(t, Job{Series: series, Settings: brief}).Model
	for i := range model.weights {
		model.weights[i] *= 1e20
	}
	if _, err := Run(t.Context(), Job{Series: series, Settings: brief, Continue: model}); err == nil ||
		!strings.Contains(err.Error(), "diverged") {
		t.Errorf("training gives %v", err)
	}
	if _, err := Run(t.Context(), Job{Series: series, Model: model}); err == nil || !strings.Contains(err.Error(), "finite") {
		t.Errorf("applying gives %v", err)
	}
}

func TestOddInputsGiveFiniteVolumes(t *testing.T) {
	for name, change := range map[string]func(*Job){
		"two views": func(j *Job) {
			j.Series.Views, j.Series.Angles = phantom.AddNoise(mrcio.NewVolume(9, 5, 2), 1, 1), []float64{-10, 20}
		},
		"one section":  func(j *Job) { j.Settings.Thickness = 1 },
		"one line":     func(j *Job) { j.Settings.Region = Region{X: 3, Y: 7, Width: 5, Height: 1} },
		"X-axis tilt":  func(j *Job) { j.Series.XAxisTilt, j.Mask = 8, phantom.AddNoise(mrcio.NewVolume(28, 22, 20), 1, 1) },
		"paper recipe": func(j *Job) { j.Settings.Recipe = RecipePaper },
		"frames":       func(j *Job) { j.Series.FrameHalves = [2]*mrcio.Volume{j.Series.Views, j.Series.Views} },
	} {
		t.Run(name, func(t *testing.T) {
			job := Job{Settings: brief, Disagreement: true, Previews: true, OnEpoch: func(Epoch) {}}
			job.Series, _ = noisyBox(1)
			job.Settings.Steps = 3
			change(&job)
			result := mustRun(t, job)
			for _, v := range []*mrcio.Volume{result.Volume, result.Disagreement} {
				if stats := v.Stats(); stats.NonFinite > 0 || [3]int{v.NX, v.NY, v.NZ} != result.Record.Size {
					t.Errorf("a volume is %d x %d x %d, with %+v", v.NX, v.NY, v.NZ, stats)
				}
			}
			if _, err := json.Marshal(result.Record); err != nil {
				t.Error(err)
			}
		})
	}
}
