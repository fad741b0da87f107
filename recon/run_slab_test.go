package recon

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/measure"
)

func TestAFlawedLamellaComesOutRight(t *testing.T) {
	simulation := LamellaSimulation()
	simulation.Flaws = true
	series, truth, err := Simulate(t.Context(), simulation)
	if err != nil {
		t.Fatal(err)
	}
	result := mustRun(t, Job{Series: series, Settings: instant})
	record := result.Record
	got := must(measure.ScoreSlab(result.Volume, truth, record.Measured[0], record.Measured[1]))(t)
	// The best WBP has 0.48 in all, and 0.15 in the wedge.
	if got.All < 0.745 || got.Wedge < 0.73 || record.Wedge.Gain < 0.9 {
		t.Errorf("the scores are %+v. %v", got, record.Wedge)
	}
	if len(record.Occluded) != 3 || record.Occluded[0].Share > 0.7 || record.Occluded[2].View != 2 || record.Background.OutsideShare < 0.1 {
		t.Errorf("the summary is %q", record.Summary())
	}
}

func TestAFilterStandsInForAUselessNetwork(t *testing.T) {
	for _, width := range []float64{42, 150} {
		series, truth := noisySlab(width)
		model := mustRun(t, Job{Series: series, Settings: Settings{Channels: 8, Depth: 1, Patch: 8, Steps: 1}}).Model
		random := rand.New(rand.NewPCG(1, 1))
		for i := range model.weights {
			model.weights[i] = float32(0.05 * random.NormFloat64())
		}
		result := mustRun(t, Job{Series: series, Model: model, Settings: Settings{HoldOut: true}})
		if detail := result.Record.HeldOut.Detail; detail.Result.Within < detail.Filter.Within-0.01 {
			t.Errorf("a specimen %g wide scores %+v", width, detail)
		}
		got := must(measure.Correlation(result.Volume, truth))(t)
		if summary := strings.Join(result.Record.Summary(), "\n"); got < 0.8 || !strings.Contains(summary, "worse than a filter") {
			t.Errorf("a specimen %g wide correlates at %g, with the summary %q", width, got, summary)
		}
	}
}

func TestEachStrengthLeavesLessOfTheNoise(t *testing.T) {
	box, _ := noisyBox(1)
	slab, _ := noisySlab(150)
	for name, series := range map[string]*Series{"box": box, "slab": slab} {
		clean := backProject(t, series, Settings{})
		phantom.AddNoise(series.Views, 6, 2)
		trained, last := mustRun(t, Job{Series: series, Settings: brief}), 1.1
		noise := trained.WBP.Data
		imageops.AddScaled(noise, -1, clean.Data)
		for _, strength := range []float64{0, DefaultStrength, 1} {
			result := mustRun(t, Job{Series: series, Model: trained.Model, Settings: Settings{Strength: &strength}})
			left := imageops.Dot(result.Volume.Data, noise) / imageops.Energy(noise)
			if left >= last || strength == 0 && left < 0.8 || strength == DefaultStrength &&
				!slices.Equal(result.Volume.Data, trained.Volume.Data) {
				t.Errorf("a %s keeps %g of the noise at a strength of %g, and %g below it", name, left, strength, last)
			}
			last = left
		}
	}
}

func TestUnalignedViewsAreNotCalledCutOff(t *testing.T) {
	series, _ := noisySlab(150)
	series.FromCounts = true
	random, views := rand.New(rand.NewPCG(1, 1)), series.Views
	for view := range views.NZ {
		section := &mrcio.Volume{NX: views.NX, NY: views.NY, NZ: 1, Data: views.Section(view)}
		moved := imageops.Box{Min: [3]int{0, random.IntN(25) - 12, random.IntN(25) - 12}, Size: [3]int{1, views.NY, views.NX}}
		copy(section.Data, phantom.AddNoise(imageops.Crop(section, moved), 1, uint64(view)).Data)
	}
	var said string
	_, err := Run(t.Context(), Job{Series: series, Settings: brief, OnWarning: func(text string) { said += text }})
	if said += fmt.Sprint(err); strings.Contains(said, "cut off") || !strings.Contains(said, "align") {
		t.Errorf("the job says %q", said)
	}
}
