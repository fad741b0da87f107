package recon

import (
	"math"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/measure"
)

// Each test here fails if one step of Run is lost. It compares the result with the truth, with the WBP or with the result
// of flawless views, and never with an earlier output, so its bounds hold for any sound network.

func atMost(t *testing.T, what string, got, most float64) {
	t.Helper()
	t.Logf("%s is %.3f", what, got)
	if !(got <= most) {
		t.Errorf("%s should be at most %.3f", what, most)
	}
}

func atLeast(t *testing.T, what string, got, least float64) {
	t.Helper()
	t.Logf("%s is %.3f", what, got)
	if !(got >= least) {
		t.Errorf("%s should be at least %.3f", what, least)
	}
}

// slabOf returns views, as from counts, of a specimen and any further blobs. The volume is 48 x 32 x 24.
func slabOf(more ...phantom.Blob) (series *Series, truth *mrcio.Volume) {
	blobs := append(phantom.Scatter(700, 130, 32, 18, 1), more...)
	angles := phantom.Angles(-60, 60, 4)
	views := phantom.AddNoise(phantom.Views(blobs, 48, 32, angles, 0), 1, 1)
	return &Series{Views: views, Angles: angles, Thickness: 24, FromCounts: true}, phantom.Render(blobs, 48, 32, 24)
}

func TestAGridBarLeavesNoStreaks(t *testing.T) {
	series, _ := slabOf()
	want := backProject(t, series, Settings{})
	for view := range 2 {
		for pixel := range series.Views.Section(view) {
			if pixel%48 < 16 {
				series.Views.Section(view)[pixel] = -100
			}
		}
	}
	atMost(t, "the change that the bar makes", phantom.Error(backProject(t, series, Settings{}), want), 0.4)
}

func TestABeadIsKeptAndItsStreaksAreNot(t *testing.T) {
	bead := phantom.Blob{X: 0.5, Y: 0.5, Z: 0.5, Sigma: 1.2, Peak: 300}
	series, truth := slabOf(bead)
	result := mustRun(t, Job{Series: series, Settings: instant})
	atLeast(t, "the share of the bead's peak that is kept", result.Volume.Stats().Max/bead.Peak, 0.6)
	beside := imageops.Box{Min: [3]int{0, 13, 29}, Size: [3]int{24, 7, 19}}
	errorBeside := func(v *mrcio.Volume) float64 {
		return phantom.Error(imageops.Crop(v, beside), imageops.Crop(truth, beside))
	}
	atMost(t, "the error beside the bead", errorBeside(result.Volume), 0.9)
	atLeast(t, "the WBP's error beside the bead", errorBeside(result.WBP), 1.5)
}

func TestFrostAboveASlabStaysOutOfIt(t *testing.T) {
	series, truth := slabOf(phantom.Blob{X: -8, Y: -6, Z: 24, Sigma: 3, Peak: 12}, phantom.Blob{X: 10, Y: 8, Z: -25, Sigma: 3, Peak: 12})
	for view := range series.Angles { // Each view has an offset of its own.
		for pixel := range series.Views.Section(view) {
			series.Views.Section(view)[pixel] += float32(view % 5)
		}
	}
	result := mustRun(t, Job{Series: series, Settings: instant})
	atLeast(t, "the correlation with the truth", must(measure.Correlation(result.Volume, truth))(t), 0.785)
}

// The network never sees the coarse part of a dense region as broad as this slab's, so that part must be put back.
func TestASlabKeepsItsCoarseDensity(t *testing.T) {
	const width, height, thickness = 320, 8, 12
	blobs := phantom.Scatter(2000, 2.2*width, 2*height, 6, 1)
	for i := range blobs {
		if math.Abs(blobs[i].X) < 45 {
			blobs[i].Peak++
		}
	}
	angles := phantom.Angles(-60, 60, 10)
	views := phantom.AddNoise(phantom.Views(blobs, width, height, angles, 0), 1, 1)
	series := &Series{Views: views, Angles: angles, Thickness: thickness, FromCounts: true}
	p := must(newPlan(Job{Series: series}))(t)
	r := must(newReport(workload{plans: []plan{p}}))(t)
	specimen := must(isolate(t.Context(), nil, p, must(screen(t.Context(), nil, p, ctfCorrections{}, r))(t), r))(t)
	volume := specimen.Source.Box.NewVolume()
	specimen.Restore(volume, specimen.Source.Box)
	densityAt := func(x int) float64 {
		return imageops.Crop(volume, imageops.Box{Min: [3]int{0, 0, x}, Size: [3]int{thickness, height, 40}}).Stats().Mean
	}
	excess := densityAt(140) - max(densityAt(20), densityAt(260))
	atLeast(t, "the region's excess in an empty estimate, in deviations", excess/volume.Stats().Deviation, 1)
}

func TestDeconvolutionRestoresTheCoarseContrastOfAWBP(t *testing.T) {
	series, truth := defocused(t)
	correlation := func(mode CTFMode) float64 {
		return must(measure.Correlation(backProject(t, series, Settings{CTF: mode}), truth))(t)
	}
	atLeast(t, "the gain in correlation", correlation(CTFWarp)-correlation(CTFOff), 0.05)
}

// The halves are the network's own estimates, which no later step has corrected.
func TestTrainingFromScratchTeachesTheNetwork(t *testing.T) {
	series, truth := noisyBox(1)
	settings := Settings{Channels: 8, Depth: 1, Patch: 16, Batch: 1, Steps: 150, Filter: FilterHamming}
	result := mustRun(t, Job{Series: series, Settings: settings})
	atMost(t, "the error from half of the views, over the WBP's from all",
		phantom.Error(result.Halves[0], truth)/phantom.Error(result.WBP, truth), 1)
}

// No linear filter of the WBP can raise its correlation in a shell, or put the right detail in its wedge.
func TestTheNetworkBeatsEveryLinearFilter(t *testing.T) {
	for name, simulation := range map[string]Simulation{
		"box":  {NX: 32, NY: 24, NZ: 32, Noise: 0.5},
		"slab": {NX: 48, NY: 24, NZ: 32, Noise: 0.5, Slab: true},
	} {
		simulation.Angles = phantom.Angles(-60, 60, 4)
		made := must(simulation.Make(t.Context()))(t)
		result := mustRun(t, Job{Series: made.Series, Settings: instant})
		meanFSC := func(v *mrcio.Volume) (mean float64) {
			shells := must(measure.FSC(v, made.Truth))(t)
			for _, shell := range shells {
				mean += shell.Correlation / float64(len(shells))
			}
			return mean
		}
		atLeast(t, "the "+name+"'s gain in mean FSC", meanFSC(result.Volume)-meanFSC(result.WBP), 0.12)
		wedge := func(v *mrcio.Volume) float64 { return must(measure.ScoreSlab(v, made.Truth, -62, 62))(t).Wedge }
		atLeast(t, "the "+name+"'s gain in the wedge's correlation", wedge(result.Volume)-wedge(result.WBP), 0.15)
	}
}

func TestABoxWithAnEmptyWedgeKeepsItEmpty(t *testing.T) {
	simulation := Simulation{NX: 32, NY: 16, NZ: 32, Angles: phantom.Angles(-60, 60, 3), Noise: 0.02}
	simulation.Volume = measure.MeasuredPart(must(simulation.Make(t.Context()))(t).Truth, -60, 60)
	made := must(simulation.Make(t.Context()))(t)
	result := mustRun(t, Job{Series: made.Series, Settings: instant})
	inWedge := func(v *mrcio.Volume) float64 { return phantom.Error(measure.MeasuredPart(v, -68, 68), v) }
	atMost(t, "the wedge's amplitude, over that in the network's estimate", inWedge(result.Volume)/inWedge(result.Halves[0]), 0.35)
}

func TestAMaskDecidesWhereTheNetworkLearns(t *testing.T) {
	angles := phantom.Angles(-60, 60, 10)
	views := phantom.AddNoise(phantom.Views(phantom.Scatter(100, 10, 96, 10, 1), 16, 96, angles, 0), 1, 1)
	trainedOn := func(y int) []float32 {
		mask := mrcio.NewVolume(16, 96, 16)
		mask.Section(8)[y*16+8] = 1
		job := Job{Series: &Series{Views: views, Angles: angles}, Mask: mask, Settings: barelyTrained}
		return must(Fit(t.Context(), job))(t).weights
	}
	if slices.Equal(trainedOn(10), trainedOn(85)) {
		t.Error("masks at either end of the volume give the same network")
	}
}

// At a strength of 1 the result is the network's own estimate.
func TestASlabsResidualRestoresDetailThatTheNetworkMissed(t *testing.T) {
	series, truth := slabOf()
	errorAt := func(strength float64) float64 {
		result := mustRun(t, Job{Series: series, Settings: Settings{Preset: PresetInstant, Strength: &strength}})
		return phantom.Error(measure.MeasuredPart(result.Volume, -60, 60), measure.MeasuredPart(truth, -60, 60))
	}
	atMost(t, "the error, over that of the network alone", errorAt(DefaultStrength)/errorAt(1), 0.97)
}

func TestABoxIsFittedToViewsThatHaveLittleNoise(t *testing.T) {
	made := must(Simulation{NX: 32, NY: 8, NZ: 32, Angles: phantom.Angles(-60, 60, 3), Noise: 0.02}.Make(t.Context()))(t)
	errorAt := func(strength float64) float64 {
		result := mustRun(t, Job{Series: made.Series, Settings: Settings{Preset: PresetInstant, Strength: &strength}})
		return phantom.Error(measure.MeasuredPart(result.Volume, -60, 60), measure.MeasuredPart(made.Truth, -60, 60))
	}
	atMost(t, "the error, over that of the network alone", errorAt(DefaultStrength)/errorAt(1), 0.97)
}

func TestSIRTRemovesNoiseThatWBPKeeps(t *testing.T) {
	series, truth := noisyBox(1)
	result := mustRun(t, Job{Series: series, Settings: Settings{Method: MethodSIRT}})
	atMost(t, "the error, over that of the WBP", phantom.Error(result.Volume, truth)/phantom.Error(result.WBP, truth), 0.95)
}
