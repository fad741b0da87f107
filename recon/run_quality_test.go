package recon

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/measure"
)

// runWithWarnings returns a job's result and what it warned of.
func runWithWarnings(t *testing.T, series *Series, settings Settings) (result *Result, warnings string) {
	t.Helper()
	result, err := Run(t.Context(), Job{Series: series, Settings: settings, OnWarning: func(text string) { warnings += text }})
	if err != nil {
		t.Fatal(err)
	}
	return result, warnings
}

// noisySlab is 48 x 30 x 20, cut from a specimen of the given width.
func noisySlab(width float64) (*Series, *mrcio.Volume) {
	blobs, angles := phantom.Scatter(8*int(width), width, 30, 15, 1), phantom.Angles(-60, 60, 4)
	views := phantom.AddNoise(phantom.Views(blobs, 48, 30, angles, 0), 3, 1)
	return &Series{Views: views, Angles: angles, Thickness: 20}, phantom.Render(blobs, 48, 30, 20)
}

func TestSIRTBeatsWBP(t *testing.T) {
	for _, width := range []float64{42, 150} {
		series, truth := noisySlab(width)
		result, warnings := runWithWarnings(t, series, Settings{Method: MethodSIRT})
		sirt, wbp := phantom.Error(result.Volume, truth), phantom.Error(result.WBP, truth)
		if sirt > min(0.65, wbp) || warnings != "" || !strings.Contains(result.Label, "SIRT") {
			t.Errorf("%q is off by %g and WBP by %g; warnings: %q", result.Label, sirt, wbp, warnings)
		}
	}
}

func TestALargeOffsetDoesNotShowInWBP(t *testing.T) {
	for _, width := range []float64{42, 150} {
		series, _ := noisySlab(width)
		want := backProject(t, series, Settings{})
		for i := range series.Views.Data {
			series.Views.Data[i] += 3000
		}
		if off := phantom.Error(backProject(t, series, Settings{}), want); off > 0.05 {
			t.Errorf("with a specimen %g wide, the volume moves by %g", width, off)
		}
	}
}

func TestAThinVolumeGetsAHint(t *testing.T) {
	series, _ := noisySlab(150)
	if _, warnings := runWithWarnings(t, series, Settings{Method: MethodWBP, Thickness: 8}); !strings.Contains(warnings, "cut off in z") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestTinyAndBlankSeriesGiveFiniteVolumes(t *testing.T) {
	for seed := range uint64(24) {
		views := mrcio.NewVolume(2+int(seed%5), 1+int(seed%3), 2+int(seed%2))
		series := &Series{
			Views: phantom.AddNoise(views, float64(seed%4), seed), Angles: []float64{0, 90, -0.01}[:views.NZ],
			FromCounts: seed%7 == 0, ZShift: float64(seed % 11 * 3), XAxisTilt: float64(seed % 6 * 9),
		}
		result, _ := runWithWarnings(t, series, Settings{Method: MethodSIRT, Thickness: 1 + int(seed*seed)})
		if result.Volume.Stats().NonFinite+result.WBP.Stats().NonFinite > 0 {
			t.Errorf("seed %d gives NaN", seed)
		}
	}
}

// openCase returns one of the public 64-cubes, and a function that scores a volume in dB.
func openCase(t *testing.T, name string) (*Series, func(*mrcio.Volume) float64) {
	t.Helper()
	folder := phantom.Shared(t, filepath.Join("cases", name))
	truth := must(mrcio.Read(filepath.Join(folder, "truth.mrc")))(t)
	raw := must(Open(t.Context(), filepath.Join(folder, "tilt_series.mrc"), OpenOptions{}))(t)
	return must(Prepare(t.Context(), raw, Work{}))(t), func(v *mrcio.Volume) float64 { return must(measure.PSNR(v, truth))(t) }
}

func TestLinearMethodsOnTheCubeCases(t *testing.T) {
	// In dB: a reference Hamming WBP, and a reference SIRT that was stopped by the truth.
	for name, want := range map[string][2]float64{
		"cell": {16.72, 16.89}, "cell-noisy": {12.05, 14.86}, "ribosome": {24.14, 28.38}, "tomogram": {24.53, 26.15},
	} {
		series, psnr := openCase(t, name)
		result, warnings := runWithWarnings(t, series, Settings{Method: MethodSIRT, Filter: FilterHamming})
		for i, volume := range []*mrcio.Volume{result.WBP, result.Volume} {
			if got := psnr(volume); got < want[i]-0.2 || warnings != "" {
				t.Errorf("%s: %.2f dB, want %.2f; warnings: %q", name, got, want[i], warnings)
			}
		}
	}
}

// Each bound is 0.15 dB under what the code gives. The truth of "tomogram" is a reconstruction
// itself, with little in its wedge, so it needs the wedge's gain. "ribosome" needs data consistency.
func TestQualityOnTheCubeCases(t *testing.T) {
	for _, c := range []struct {
		name   string
		preset Preset
		least  float64
	}{
		{"cell", PresetInstant, 21.21}, {"ribosome", PresetInstant, 37.34}, {"tomogram", PresetInstant, 31.56},
		{"cell", PresetQuick, 21.84},
	} {
		series, psnr := openCase(t, c.name)
		result := mustRun(t, Job{Series: series, Settings: Settings{Preset: c.preset}})
		if got, kept := psnr(result.Volume), result.Record.Fit.WedgeGain; got < c.least || (kept < 0.85) != (c.name == "tomogram") {
			t.Errorf("%s at %s: %.2f dB, with a wedge gain of %.2f", c.name, c.preset, got, kept)
		}
	}
}
