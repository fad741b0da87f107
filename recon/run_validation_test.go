package recon

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

// A network can learn so small a volume by heart. Only lines that it learns nothing from would show that.
func TestNoiseThatIsLearntByHeartDoesNotValidate(t *testing.T) {
	series := &Series{Views: phantom.AddNoise(mrcio.NewVolume(8, 16, 13), 1, 1), Angles: phantom.Angles(-60, 60, 10)}
	result := mustRun(t, Job{Series: series, Settings: Settings{Preset: PresetQuick, Patch: 8, Batch: 2, Steps: 620}})
	if epochs := result.Record.Epochs; epochs[len(epochs)-1].ValidationLoss < 1 {
		t.Errorf("noise seems predictable after the epochs %v", epochs)
	}
}

func TestTrainingThatHarmsAModelIsUndoneAlsoAfterResuming(t *testing.T) {
	series, _ := noisyBox(1)
	good := mustRun(t, Job{Series: series, Settings: small})
	if epochs := len(good.Record.Epochs); good.Record.KeptEpoch != epochs {
		t.Fatalf("a run that improves keeps epoch %d of %d", good.Record.KeptEpoch, epochs)
	}
	job := Job{
		Series: series, Settings: Settings{Steps: 20, LearningRate: 0.3}, Continue: good.Model,
		Resume: true, Checkpoint: filepath.Join(t.TempDir(), "a.checkpoint"),
	}
	for range 2 { // The second run has the good network from the checkpoint alone.
		harmed := mustRun(t, job)
		if warnings := strings.Join(harmed.Record.Warnings, ""); !slices.Equal(harmed.Volume.Data, good.Volume.Data) ||
			!strings.Contains(warnings, "epoch 2 is kept") {
			t.Errorf("the volume has moved by %g, with the warnings %q", phantom.Error(harmed.Volume, good.Volume), warnings)
		}
	}
}

func TestAModelIsScaledDownOnNoisierData(t *testing.T) {
	series, truth := noisyBox(1)
	own := mustRun(t, Job{Series: series, Settings: small})
	phantom.AddNoise(series.Views, 20, 2)
	noisier := mustRun(t, Job{Series: series, Model: own.Model, Settings: Settings{Filter: FilterHamming}})
	refined, wbp := phantom.Error(noisier.Volume, truth), phantom.Error(noisier.WBP, truth)
	if own.Record.Gain < 0.9 || noisier.Record.Gain > 0.8 || refined > 0.75*wbp ||
		!strings.Contains(strings.Join(noisier.Record.Warnings, ""), "bear out only") {
		t.Errorf("the gain goes from %g to %g; the result is off by %g and WBP by %g", own.Record.Gain, noisier.Record.Gain, refined, wbp)
	}
}
