package recon

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/ctf"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/tomo"
	"github.com/unwedge/unwedge/recon/measure"
)

// uniformCTF returns the CTF of a number of views at 300 kV and one underfocus in µm, with no slope of defocus across them.
func uniformCTF(defocus float64, views int) *CTF {
	return ctf.Uniform(ctf.UsualOptics(), mrcio.Defocus{Mean: 1e4 * defocus}, views, 0, "the settings")
}

var barelyTrained = Settings{Preset: PresetQuick, Channels: 8, Depth: 1, Patch: 8, Steps: 1, Threads: 1}

// defocused is a slab of 7 Å pixels at 4 µm, whose first zero is at a quarter of a cycle a pixel. The simulator applies the CTF.
func defocused(t *testing.T) (series *Series, truth *mrcio.Volume) {
	blobs, angles := phantom.Scatter(900, 110, 32, 14, 1), phantom.Angles(-80, 80, 5)
	for i := range blobs {
		blobs[i].Sigma -= 0.5
	}
	views := phantom.Views(blobs, 48, 32, angles, 0)
	views.VoxelSize = 7
	if err := phantom.ApplyCTF(t.Context(), views, 4e4); err != nil {
		t.Fatal(err)
	}
	series = &Series{Views: phantom.AddNoise(views, 0.2, 1), Angles: angles, Thickness: 20, FromCounts: true,
		CTF: uniformCTF(4, len(angles))}
	return series, phantom.Render(blobs, 48, 32, 20)
}

func TestDeepDeWedgeUndoesAKnownCTF(t *testing.T) {
	series, truth := defocused(t)
	settings := barelyTrained
	settings.HoldOut = true
	on := mustRun(t, Job{Series: series, Settings: settings})
	settings.CTF = CTFOff
	off := mustRun(t, Job{Series: series, Settings: settings})
	with, without := must(measure.Correlation(on.Volume, truth))(t), must(measure.Correlation(off.Volume, truth))(t)
	if with < without+0.1 || !slices.Equal(on.WBP.Data, off.WBP.Data) {
		t.Errorf("the result correlates at %g, and at %g uncorrected; the WBP must stay as it is", with, without)
	}
	if found := on.Record.CTF; off.Record.CTF != nil || found.MedianNm != 4000 || len(found.DefocusNm) != len(series.Angles) {
		t.Errorf("the records have %v and %v", found, off.Record.CTF)
	}
	// Its projections get the CTF again before they meet the held-out views.
	if a, b := on.Record.HeldOut.Detail.Result.All, off.Record.HeldOut.Detail.Result.All; a < b-0.03 {
		t.Errorf("held-out views are predicted at %g, and at %g uncorrected", a, b)
	}
	for _, trained := range []*Result{on, off} {
		if restores := must(newPlan(Job{Series: series, Model: trained.Model}))(t).restoresCTF(); restores != (trained == on) {
			t.Errorf("a model that was trained with %v has the CTF undone: %v", trained.Record.CTF, restores)
		}
	}
}

func TestOneSeriesWithNoDefocusDoesNotCostTheOthersTheirCorrection(t *testing.T) {
	series, _ := defocused(t)
	unknown := *series
	unknown.CTF = nil
	for name, jobs := range map[string][]Job{
		"instant": {{Series: &unknown, Settings: instant}},
		"trained": {{Series: &unknown, Settings: barelyTrained}, {Series: series, Settings: barelyTrained}},
	} {
		model := must(Fit(t.Context(), jobs...))(t)
		if !must(newPlan(Job{Series: series, Model: model}))(t).restoresCTF() {
			t.Errorf("the %s model leaves a known CTF uncorrected", name)
		}
	}
}

func TestADoubtfulDefocusCostsALowDoseLamellaLittle(t *testing.T) {
	simulation := Simulation{NX: 96, NY: 40, NZ: 40, Angles: phantom.Angles(-60, 60, 3), Slab: true, PixelSize: 10, Defocus: 4, Dose: 1}
	series, truth, err := Simulate(t.Context(), simulation)
	if err != nil {
		t.Fatal(err)
	}
	correlation := func(doubt float64) float64 {
		series.CTF = uniformCTF(4, len(series.Angles))
		series.CTF.Doubt = doubt
		return must(measure.Correlation(mustRun(t, Job{Series: series, Settings: instant}).Volume, truth))(t)
	}
	if exact, doubtful := correlation(0), correlation(0.15); doubtful < exact-0.02 {
		t.Errorf("the result correlates at %.3f, and at %.3f with the doubt of an .mdoc's target", exact, doubtful)
	}
}

func TestRefiningUndoesTheCTFOfTomograms(t *testing.T) {
	series, truth := defocused(t)
	tomograms := &Tomograms{Even: backProject(t, series, Settings{}), WedgeLow: -82, WedgeHigh: 82}
	tomograms.Odd = phantom.AddNoise(imageops.Copy(tomograms.Even), 0.01, 2)
	without := must(measure.Correlation(mustRun(t, Job{Tomograms: tomograms, Settings: barelyTrained}).Volume, truth))(t)
	tomograms.CTF = uniformCTF(4, 1)
	if with := must(measure.Correlation(mustRun(t, Job{Tomograms: tomograms, Settings: barelyTrained}).Volume,
		truth))(t); with < without+0.1 {
		t.Errorf("the result correlates at %g, and at %g with no defocus", with, without)
	}
	tomograms.Deconvolved = true
	if _, err := Run(t.Context(), Job{Tomograms: tomograms, Settings: barelyTrained}); err == nil ||
		!strings.Contains(err.Error(), "deconvolved already") {
		t.Errorf("a deconvolved tomogram gives %v", err)
	}
}

// Matter high above the middle is nearer to focus. Slow electrons and tiny pixels make that tell in a small volume.
func TestTheCorrectionFollowsDepth(t *testing.T) {
	const pixel, defocus, height, nx, ny, nz = 0.4, 40, 19, 48, 24, 48
	blobs, angles := phantom.Scatter(150, 10, ny, 4, 1), phantom.Angles(-24, 24, 3)
	for i := range blobs {
		blobs[i].Z, blobs[i].Sigma = blobs[i].Z+height, 0.7
	}
	views, truth := phantom.Views(blobs, nx, ny, angles, 0), phantom.Render(blobs, nx, ny, nz)
	for view, angle := range angles {
		one, there := &mrcio.Volume{NX: nx, NY: ny, NZ: 1, Data: views.Section(view)}, defocus-pixel*height*math.Cos(angle*math.Pi/180)
		fft.NewMask(nx, ny, 2, func(ky, kx float64) float64 {
			return math.Sin(math.Pi*0.122*there*(kx*kx+ky*ky)/(pixel*pixel) + 0.07)
		}).ApplyToViews(nil, one, one)
	}
	views.VoxelSize = pixel
	series := &Series{Views: phantom.AddNoise(views, 0.05, 1), Angles: angles, Thickness: nz, FromCounts: true,
		CTF: uniformCTF(defocus/1e4, len(angles))}
	series.CTF.Voltage, series.CTF.Cs = 10, 0
	for name, settings := range map[string]Settings{
		"DeepDeWedge": barelyTrained, "a WBP": {Method: MethodWBP, CTF: CTFFlip},
		"a mirrored WBP": {Method: MethodWBP, CTF: CTFFlip, FlipAngles: true},
	} {
		var scores [2]float64
		for hand := range scores {
			series.CTF.Hand = hand
			result := mustRun(t, Job{Series: series, Settings: settings})
			if settings.FlipAngles {
				sections := slices.Collect(slices.Chunk(result.Volume.Data, nx*ny))
				slices.Reverse(sections)
				result.Volume.Data = slices.Concat(sections...)
			}
			scores[hand] = must(measure.Correlation(result.Volume, truth))(t)
			if layers := result.Record.CTF.Layers; (layers > 1) != (hand == 1) {
				t.Errorf("%s has %d layers with a hand of %d", name, layers, hand)
			}
		}
		if scores[1] < scores[0]+0.12 {
			t.Errorf("%s correlates at %.3f by depth, and at %.3f with one defocus", name, scores[1], scores[0])
		}
	}
}

func TestErasedGoldIsInNoVolume(t *testing.T) {
	specimen, angles := phantom.Scatter(400, 90, 32, 18, 1), phantom.Angles(-60, 60, 4)
	seriesOf := func(blobs []phantom.Blob) *Series {
		series := &Series{Views: phantom.AddNoise(phantom.Views(blobs, 48, 32, angles, 0), 1, 1), Angles: angles, Thickness: 24,
			FromCounts: true}
		series.frame.Field = tomo.Field{Width: 48, Height: 32}
		return series
	}
	golden := seriesOf(append([]phantom.Blob{{X: 4, Y: -3, Z: 6, Sigma: 1.2, Peak: 80}}, specimen...))
	// A field that reaches past the views has them resampled, which a WBP does by itself.
	for _, top := range []int{0, -1} {
		clean := seriesOf(specimen)
		golden.frame.Field.Y, clean.frame.Field.Y = top, top
		want := backProject(t, clean, Settings{})
		if left := phantom.Error(backProject(t, golden, Settings{EraseGold: true}), want) /
			phantom.Error(backProject(t, golden, Settings{}), want); left > 0.2 {
			t.Errorf("from line %d, %g of the bead and its streaks is left in the WBP", top, left)
		}
	}
	settings := barelyTrained
	settings.EraseGold = true
	if result := mustRun(t, Job{Series: golden, Settings: settings}); result.Volume.Stats().Max > 10 || result.WBP.Stats().Max > 10 ||
		!result.Record.BeadsErased {
		t.Errorf("the result reaches %g and its WBP %g, of a bead's 80", result.Volume.Stats().Max, result.WBP.Stats().Max)
	}
}
