package session

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/measure"
	"github.com/unwedge/unwedge/viewer/render"
)

func TestWBPFollowsTheLatestSettings(t *testing.T) {
	h := opened(t, recon.Run)
	for thickness := 5; thickness <= 12; thickness++ {
		h.Configure(func(settings *recon.Settings) { settings.Thickness = thickness })
	}
	h.ToggleView(0)
	h.settle()
	if wbp := h.Layers.Get(LayerWBP); wbp.Volume.NZ != 12 || wbp.Measured != (render.TiltRange{Low: -58.5, High: 61.5}) {
		t.Errorf("the WBP is %d thick and measures %v", wbp.Volume.NZ, wbp.Measured)
	}
	h.Configure(func(settings *recon.Settings) { settings.Thickness = 1 << 20 })
	h.expectFailure("thickness")
	if h.Settings.Thickness != 12 {
		t.Errorf("a refused thickness left %d", h.Settings.Thickness)
	}
}

func TestDropsAreToldApart(t *testing.T) {
	stack := writeSeries(t)
	for _, dropped := range [][]string{{stack}, {beside(stack, "TS_01.tlt")}, {beside(stack, ".")}, {beside(stack, "truth.mrc"), stack}} {
		h := newHarness(t, recon.Run)
		h.Open.Paths(dropped...)
		h.settle()
		if h.Layers.CurrentFile() != stack || h.Layers.Get(LayerWBP) == nil {
			t.Errorf("%v opened %q", dropped, h.Layers.CurrentFile())
		}
	}
	h := newHarness(t, recon.Run)
	h.Open.Paths(beside(stack, "truth.mrc"))
	h.settle()
	if h.Input != nil || h.Layers.Sides[0] != "truth.mrc" {
		t.Errorf("a file with no angles gave the sides %v", h.Layers.Sides)
	}
	h.Open.Paths(stack)
	h.settle()
	h.Open.Volume(stack)
	h.settle()
	if h.Input != nil || h.Layers.Shown()[0].Volume.NZ != 41 {
		t.Errorf("the stack as a volume gave the sides %v", h.Layers.Sides)
	}
}

func TestABadFileCostsNothing(t *testing.T) {
	h := opened(t, recon.Run)
	before, bad := h.Layers.Get(LayerWBP), beside(h.Layers.CurrentFile(), "cut.mrc")
	must(t, os.WriteFile(bad, make([]byte, 100), 0o644))
	h.Open.Paths(bad)
	h.expectFailure("cut.mrc")
	if h.Layers.Get(LayerWBP) != before {
		t.Error("the WBP was lost")
	}
}

func TestScoresFollowTheSides(t *testing.T) {
	h := opened(t, recon.Run)
	h.Open.Paths(beside(h.Layers.CurrentFile(), "truth.mrc"))
	h.settle()
	sharp := *h.Comparer.Scores[0]
	h.Configure(func(settings *recon.Settings) { settings.Filter = recon.FilterHamming })
	h.settle()
	want, err := measure.PSNR(h.Layers.Baseline().Volume, h.Layers.Get(h.Layers.Truth).Volume)
	if soft := h.Comparer.Scores[0]; err != nil || soft.PSNR != want || soft.Correlation == sharp.Correlation {
		t.Errorf("the sharp filter scores %v, and the soft one %v, want %g dB (%v)", sharp, soft, want, err)
	}
}

func TestExportSparesInputsAndAsksBeforeReplacing(t *testing.T) {
	h := opened(t, recon.Run)
	wbp, path := h.Layers.Get(LayerWBP), beside(h.Layers.CurrentFile(), "out.mrc")
	h.save(VolumeExport(h.Layers.CurrentFile(), wbp))
	h.expectFailure("TS_01.mrc")

	must(t, os.WriteFile(path, []byte("precious"), 0o644))
	var asked []string
	h.Exports.Save(VolumeExport(path, wbp), func(existing []string, _ func()) { asked = existing }, func() { t.Error("it was saved") })
	h.settle()
	if text, _ := os.ReadFile(path); string(text) != "precious" || !slices.Equal(asked, []string{path}) {
		t.Errorf("it asked about %v, and left %d bytes", asked, len(text))
	}

	h.save(VolumeExport(path, wbp))
	h.settle()
	volume, err := mrcio.Read(path)
	must(t, err)
	if !slices.Equal(volume.Data, wbp.Volume.Data) {
		t.Error("the file differs from the WBP")
	}
}

func TestCommandHoldsTheSettings(t *testing.T) {
	h := opened(t, recon.Run)
	h.Configure(func(settings *recon.Settings) {
		settings.Thickness, settings.Exclude, settings.FlipAngles = 10, []int{0, 4, 5, 6}, true
	})
	for _, want := range []string{"unwedge-cli reconstruct ", "--thickness 10", "1,5-7", "--flip-angles", "--preset quick"} {
		if !strings.Contains(h.Training.Command(), want) {
			t.Errorf("%s lacks %s", h.Training.Command(), want)
		}
	}
}
