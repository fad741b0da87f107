package recon

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/measure"
)

// small trains for long enough to learn something.
var small = Settings{Channels: 8, Depth: 1, Steps: 200}

func TestDataWithNoSignalAreRefusedBeforeTraining(t *testing.T) {
	angles := phantom.Angles(-60, 60, 4)
	noise := func(nz int, seed uint64) *mrcio.Volume {
		return phantom.AddNoise(mrcio.NewVolume(32, 32, nz), 1, seed)
	}
	for name, job := range map[string]Job{
		"noise":         {Series: &Series{Views: noise(31, 1), Angles: angles}},
		"noisy counts":  {Series: &Series{Views: noise(31, 2), Angles: angles, FromCounts: true}},
		"blank views":   {Series: &Series{Views: mrcio.NewVolume(32, 32, 31), Angles: angles}},
		"two tomograms": {Tomograms: &Tomograms{Even: noise(32, 3), Odd: noise(32, 4), WedgeLow: -60, WedgeHigh: 60}},
	} {
		for _, preset := range Presets() {
			if name != "noise" && preset != PresetStandard {
				continue
			}
			job.Settings, job.OnEpoch = Settings{Preset: preset}, func(Epoch) { t.Fatalf("%s: training began", name) }
			if _, err := Run(t.Context(), job); !errors.Is(err, ErrNoSignal) || !strings.Contains(err.Error(), "noise") {
				t.Errorf("%s at %s: got %v", name, preset, err)
			}
		}
	}
}

func TestHeldOutViewsAffectNothingButTheScore(t *testing.T) {
	series, _ := noisyBox(1)
	settings := small
	settings.HoldOut = true
	result := mustRun(t, Job{Series: series, Settings: settings})
	held := result.Record.HeldOut
	if math.Abs(held.Angles[0]) != 60 || len(held.Views) < 2 || !(0 < held.WBP && held.WBP < held.Result && held.Result < 1) {
		t.Errorf("the held-out figures are %+v", *held)
	}
	for _, view := range held.Views {
		slices.Reverse(series.Views.Section(view))
	}
	spoilt := mustRun(t, Job{Series: series, Settings: settings})
	if !slices.Equal(spoilt.Volume.Data, result.Volume.Data) || spoilt.Record.HeldOut.Result > held.Result/2 {
		t.Errorf("spoiling the held-out views moves the volume by %g, and the score to %g",
			phantom.Error(spoilt.Volume, result.Volume), spoilt.Record.HeldOut.Result)
	}
}

func TestDisagreementIsWhereTheErrorIs(t *testing.T) {
	series, truth := noisyBox(1)
	result := mustRun(t, Job{Series: series, Settings: small, Disagreement: true})
	for i, value := range result.Volume.Data {
		truth.Data[i] = float32(math.Abs(float64(truth.Data[i] - value)))
	}
	if correlation := must(measure.Correlation(result.Disagreement, truth))(t); correlation < 0.1 {
		t.Errorf("disagreement correlates with the error at %g", correlation)
	}
}
