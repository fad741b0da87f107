package recon

import (
	"slices"
	"testing"

	"github.com/unwedge/unwedge/recon/internal/phantom"
)

func TestThreadsChangeNoBitOfAResult(t *testing.T) {
	// It has two bands, so that blocks are weighed and bands are fitted side by side.
	blobs, angles := phantom.Scatter(60, 14, 70, 10, 1), phantom.Angles(-60, 60, 10)
	series := &Series{Views: phantom.AddNoise(phantom.Views(blobs, 20, 70, angles, 0), 2, 1), Angles: angles, Thickness: 16}
	// A model that goes on training makes all its passes at once.
	model := mustRun(t, Job{Series: series, Settings: Settings{Channels: 8, Depth: 1, Patch: 8, Steps: 2}}).Model
	model.header.Steps = 1000
	on := func(threads int) *Result {
		return mustRun(t, Job{Series: series, Continue: model, Disagreement: true, Settings: Settings{Steps: 4, Threads: threads}})
	}
	want := on(1)
	if passes := want.Model.header.Network.Passes; passes < 2 {
		t.Fatalf("the network makes %d passes, so no example runs it", passes)
	}
	for _, threads := range []int{3, 32} {
		got := on(threads)
		if !slices.Equal(got.Volume.Data, want.Volume.Data) || !slices.Equal(got.Disagreement.Data, want.Disagreement.Data) {
			t.Errorf("on %d threads the volume is off by %g", threads, phantom.Error(got.Volume, want.Volume))
		}
	}
}
