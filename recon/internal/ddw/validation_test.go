package ddw

import (
	"slices"
	"testing"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

func TestHeldLinesLieInTheSpecimen(t *testing.T) {
	lump := make([]float64, 64)
	copy(lump[50:], []float64{1, -0.1, 1, 1, 1, 1, 1, 1, 1, 1, 1})
	last := make([]float64, 16)
	last[15] = 1
	for _, c := range []struct {
		covariances []float64
		want        []int
	}{
		{lump, []int{154, 155, 157, 158}},
		{make([]float64, 64), []int{121, 122, 142, 143}},
		{last, []int{114, 115}},
		{make([]float64, 15), nil},
	} {
		if got := heldLines(imageops.Box{Min: [3]int{0, 100, 0}}, c.covariances); !slices.Equal(got, c.want) {
			t.Errorf("of %d lines, %v are held, not %v", len(c.covariances), got, c.want)
		}
	}
}

func TestOnlyALongRunOnASmallVolumeEndsWithMorePasses(t *testing.T) {
	for _, c := range []struct {
		steps, side, passes int
		fromScratch         bool
	}{{2400, 64, 7, false}, {500, 64, 5, false}, {2400, 256, 5, false}, {2400, 64, 5, true}} {
		network := &Network{Design: Choices{Preset: Standard, FromScratch: c.fromScratch}.Design()}
		run := &Training{Network: network, draws: []*blockDraw{{source: &Source{Box: imageops.Cube(c.side)}}}}
		run.State.Steps = c.steps
		if kept, err := run.Choose(t.Context()); err != nil || kept.Passes != c.passes {
			t.Errorf("%+v ends with %d passes and the error %v", c, kept.Passes, err)
		}
	}
}
