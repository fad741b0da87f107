package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/fft"
)

var steepTilts = []float64{-60, -45, 0, 45, 60}

// enterSlopedRings moves to a new folder with TS.mrc, TS.tlt and an identity TS.xf. The views are amorphous matter
// at 3 µm in pixels of 5 Å, and their defocus rises with hand x tan θ.
func enterSlopedRings(t *testing.T, hand float64) {
	t.Chdir(t.TempDir())
	const width, height, band, pixel = 384, 128, 32, 5.0
	stack := mrcio.NewVolume(width, height, len(steepTilts))
	stack.VoxelSize = pixel
	plan := fft.NewPlan(width, height, 1)
	random := rand.New(rand.NewPCG(1, 1))
	var angles string
	for view, tilt := range steepTilts {
		for left := 0; left < width; left += band {
			defocus := 3e4 + hand*pixel*float64(left+band/2-width/2)*math.Tan(tilt*math.Pi/180)
			spectrum := plan.Forward(func(_, _, _ int) float64 { return random.NormFloat64() })
			for i := range spectrum {
				kx, ky, _ := plan.Frequency(i)
				squared := (kx*kx + ky*ky) / (pixel * pixel)
				spectrum[i] *= complex(math.Sin(0.061849*squared*(defocus-5232*squared)+0.07), 0)
			}
			for y, line := range plan.Inverse(spectrum) {
				for x := left; x < left+band; x++ {
					stack.Section(view)[y*width+x] = float32(line[x] + 0.3*random.NormFloat64())
				}
			}
		}
		angles += fmt.Sprintln(tilt)
	}
	must(t, mrcio.Write("TS.mrc", stack, ""))
	put(t, "TS.tlt", angles)
	put(t, "TS.xf", strings.Repeat("1 0 0 1 0.5 0\n", len(steepTilts)))
}

func TestTheSlopeOfTheDefocusGetsAVerdict(t *testing.T) {
	for hand, verdicts := range map[float64][2]evidence.DefocusSlope{
		1:  {evidence.SlopeUsual, evidence.SlopeReversed},
		-1: {evidence.SlopeReversed, evidence.SlopeUsual},
		0:  {evidence.SlopeUnclear, evidence.SlopeUnclear},
	} {
		enterSlopedRings(t, hand)
		if printed := succeed(t, flipping("--voltage", "300")...); !strings.Contains(printed.stdout+printed.stderr, verdicts[0].Verdict()) {
			t.Errorf("a hand of %g printed %v", hand, printed)
		}
		for i, flags := range [][]string{{"--voltage", "300"}, {"--voltage", "300", "--flip-angles"}} {
			if got := recordOfFlipping(t, flags...).DefocusSlope(); got != verdicts[i] {
				t.Errorf("a hand of %g with %v has the verdict %q", hand, flags, got)
			}
		}
	}
}
