package chart

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/plotter"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

func TestPowerPeaksInAWavesDirection(t *testing.T) {
	wave := mrcio.NewVolume(64, 1, 64)
	for i := range wave.Data {
		wave.Data[i] = float32(math.Cos(2 * math.Pi * 0.2 * (float64(i%64)*math.Sqrt(3)/2 + float64(i/64)/2)))
	}
	points := Power([2]*session.Layer{{Layer: viewer.Layer{Spectrum: render.Spectrum(wave)}}}).Curves[0].Points
	if peak := slices.MaxFunc(points, func(a, b plotter.XY) int { return cmp.Compare(a.Y, b.Y) }); math.Abs(peak.X-30) > angleStep {
		t.Errorf("a wave at 30° peaks at %g°", peak.X)
	}
}

func TestFilesHoldTheNumbersAndKeepNamesAsText(t *testing.T) {
	chart := Loss([]recon.Epoch{
		{Number: 1, Total: 2, TrainingLoss: 4, ValidationLoss: 0.5}, {Number: 2, Total: 2, TrainingLoss: 3, ValidationLoss: 0.25},
	})
	chart.Curves[0].Name = "=a<b"
	for name, want := range map[string]string{"a.csv": "'=a<b,2,3\nValidation,1,0.5\n", "a.svg": "=a&lt;b", "a.png": "\x89PNG"} {
		path := filepath.Join(t.TempDir(), name)
		if err := chart.Write(path); err != nil {
			t.Fatal(err)
		}
		if text, _ := os.ReadFile(path); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q", name, want)
		}
	}
}

func TestTheFSCOfHalvesClaimsNoResolution(t *testing.T) {
	for _, truth := range []bool{false, true} {
		if title := FSC(session.Comparison{HasHalves: true, AgainstTruth: truth}).Title; !strings.Contains(title, "not gold standard") {
			t.Errorf("the title is %q", title)
		}
	}
}
