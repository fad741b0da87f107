package recon

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

var instant = Settings{Preset: PresetInstant, Filter: FilterHamming}

func TestInstantBeatsWBPInEitherContrast(t *testing.T) {
	series, truth, err := Simulate(t.Context(), Simulation{NX: 32, NY: 24, NZ: 32, Angles: phantom.Angles(-60, 60, 4), Noise: 0.5})
	if err != nil {
		t.Fatal(err)
	}
	bright := mustRun(t, Job{Series: series, Settings: instant})
	if got, wbp := phantom.Error(bright.Volume, truth), phantom.Error(bright.WBP, truth); got > 0.7*wbp || len(bright.Record.Epochs) > 0 {
		t.Errorf("after %d epochs the result is off by %g, and WBP by %g", len(bright.Record.Epochs), got, wbp)
	}
	imageops.Rescale(series.Views, -1, 0)
	dark := mustRun(t, Job{Series: series, Settings: instant})
	imageops.Rescale(dark.Volume, -1, 0)
	if off := phantom.Error(dark.Volume, bright.Volume); off > 1e-3 || bright.Record.Prior.DenseIsDark || !dark.Record.Prior.DenseIsDark {
		t.Errorf("the contrasts differ by %g, with %+v and %+v", off, bright.Record.Prior, dark.Record.Prior)
	}
}

func TestAModelKeepsWhereItStartedFrom(t *testing.T) {
	series, _ := noisyBox(1)
	path := filepath.Join(t.TempDir(), "a.model")
	want := mustRun(t, Job{Series: series, Settings: instant})
	if err := want.Model.Save(path); err != nil {
		t.Fatal(err)
	}
	model := must(LoadModel(path))(t)
	if got := mustRun(t, Job{Series: series, Model: model, Settings: instant}); !got.Record.Pretrained ||
		!slices.Equal(got.Volume.Data, want.Volume.Data) {
		t.Errorf("applied again, it is pretrained: %v, and off by %g", got.Record.Pretrained, phantom.Error(got.Volume, want.Volume))
	}
	if got := mustRun(t, Job{Series: series, Settings: Settings{FromScratch: true, Steps: 1}}).Record; got.Pretrained || got.Prior != nil {
		t.Errorf("a run from scratch tried the prior: %+v", got.Prior)
	}
	for name, job := range map[string]Job{
		"instant from scratch":  {Settings: Settings{Preset: PresetInstant, FromScratch: true}},
		"instant, as published": {Settings: Settings{Preset: PresetInstant, Recipe: RecipePaper}},
		"continued":             {Continue: model, Settings: Settings{FromScratch: true}},
	} {
		job.Series = series
		if _, err := Run(t.Context(), job); err == nil || !strings.Contains(err.Error(), "pretrained") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestThePriorInventsNothingBesideASpecimen(t *testing.T) {
	// The specimen fills 24 lines of 72, and the first 16 are far from it.
	blobs, angles := phantom.Scatter(80, 28, 20, 20, 1), phantom.Angles(-60, 60, 4)
	series := &Series{Views: phantom.AddNoise(phantom.Views(blobs, 40, 72, angles, 0), 3, 1), Angles: angles, Thickness: 32}
	result := mustRun(t, Job{Series: series, Settings: Settings{Preset: PresetInstant}})
	empty := func(v *mrcio.Volume) float64 {
		return imageops.Crop(v, imageops.Box{Size: [3]int{32, 16, 40}}).Stats().Deviation
	}
	if share := empty(result.Volume) / empty(result.WBP); share > 0.13 {
		t.Errorf("empty ice has %.2f of WBP's deviation", share)
	}
}
