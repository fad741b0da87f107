package recon

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/testvolume"
	"github.com/unwedge/unwedge/recon/measure"
)

func TestAFlawedLamellaComesOutRight(t *testing.T) {
	simulation := LamellaSimulation()
	simulation.Flaws = true
	series, truth, err := Simulate(t.Context(), simulation)
	if err != nil {
		t.Fatal(err)
	}
	result := mustRun(t, Job{Series: series, Settings: Settings{Preset: PresetQuick, Steps: 150}})
	record := result.Record
	got := must(measure.ScoreSlab(result.Volume, truth, record.Measured[0], record.Measured[1]))(t)
	t.Logf("%+v %v %v", got, record.Wedge, record.Occluded)
	// The best WBP has 0.48 in all, and 0.15 in the wedge.
	if got.All < 0.64 || got.Wedge < 0.47 || record.Wedge.Gain < 0.9 {
		t.Errorf("the scores are %+v. %v", got, record.Wedge)
	}
	if len(record.Occluded) != 3 || record.Occluded[2].View != 2 || record.Background.OutsideShare < 0.1 {
		t.Errorf("the summary is %q", record.Summary())
	}
}

// noisierSlab has so much noise that filters matter.
func noisierSlab(width float64) (*Series, *mrcio.Volume) {
	series, truth := noisySlab(width)
	testvolume.AddNoise(series.Views, 10, 2)
	return series, truth
}

func TestAFilterStandsInForAUselessNetwork(t *testing.T) {
	for _, width := range []float64{42, 150} {
		series, truth := noisierSlab(width)
		model := mustRun(t, Job{Series: series, Settings: brief}).Model
		random := rand.New(rand.NewPCG(1, 1))
		for i := range model.weights {
			model.weights[i] = float32(0.05 * random.NormFloat64())
		}
		result := mustRun(t, Job{Series: series, Model: model, Settings: Settings{Filter: FilterHamming}})
		got, plain := must(measure.Correlation(result.Volume, truth))(t), must(measure.Correlation(result.WBP, truth))(t)
		if summary := strings.Join(result.Record.Summary(), "\n"); got < plain || !strings.Contains(summary, "worse than a filter") {
			t.Errorf("a specimen %g wide correlates at %g and its WBP at %g, with the summary %q", width, got, plain, summary)
		}
	}
}

func TestStrengthTakesOutEverMoreOfTheData(t *testing.T) {
	for _, width := range []float64{42, 150} {
		series, _ := noisierSlab(width)
		trained := mustRun(t, Job{Series: series, Settings: brief})
		var last float64
		for _, strength := range []float64{0, 0.25, DefaultStrength, 1} {
			result := mustRun(t, Job{Series: series, Model: trained.Model, Settings: Settings{Strength: &strength}})
			removed := 1 - must(measure.Correlation(MeasuredPart(result.Volume, -60, 60), result.WBP))(t)
			if removed <= last || strength == DefaultStrength && !slices.Equal(result.Volume.Data, trained.Volume.Data) {
				t.Errorf("a specimen %g wide departs from its WBP by %g at a strength of %g, and by %g below it", width, removed, strength, last)
			}
			last = removed
		}
	}
}

func TestUnalignedViewsAreNotCalledCutOff(t *testing.T) {
	series, _ := noisySlab(150)
	random, views := rand.New(rand.NewPCG(1, 1)), series.Views
	for view := range views.NZ {
		section := &mrcio.Volume{NX: views.NX, NY: views.NY, NZ: 1, Data: views.Section(view)}
		moved := grid.Box{Min: [3]int{0, random.IntN(13) - 6, random.IntN(13) - 6}, Size: [3]int{1, views.NY, views.NX}}
		copy(section.Data, testvolume.AddNoise(grid.Crop(section, moved), 1, uint64(view)).Data)
	}
	var said string
	_, err := Run(t.Context(), Job{Series: series, Settings: brief, OnWarning: func(text string) { said += text }})
	if said += fmt.Sprint(err); strings.Contains(said, "cut off") || !strings.Contains(said, "align") {
		t.Errorf("the job says %q", said)
	}
}
