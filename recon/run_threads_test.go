package recon

import (
	"fmt"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/parallel/rehearsal"
	"github.com/unwedge/unwedge/recon/internal/testvolume"
)

func TestThreadsChangeNoBitOfAResult(t *testing.T) {
	// It has two bands, so that blocks are weighed and bands are fitted side by side.
	blobs, angles := testvolume.Scatter(60, 14, 70, 10, 1), testvolume.Angles(-60, 60, 10)
	series := &Series{Views: testvolume.AddNoise(testvolume.Views(blobs, 20, 70, angles, 0), 2, 1), Angles: angles, Thickness: 16}
	// A model that goes on training makes all its passes at once.
	model := mustRun(t, Job{Series: series, Settings: Settings{Channels: 8, Depth: 1, Patch: 8, Steps: 2}}).Model
	model.header.Steps = 1000
	on := func(threads int) *Result {
		return mustRun(t, Job{Series: series, Continue: model, Disagreement: true, Settings: Settings{Steps: 4, Threads: threads}})
	}
	want := on(1)
	if passes := want.Model.header.Network.Passes; passes < 2 {
		t.Fatalf("the network makes %d passes, so no lesson runs it", passes)
	}
	for _, threads := range []int{3, 32} {
		got := on(threads)
		if !slices.Equal(got.Volume.Data, want.Volume.Data) || !slices.Equal(got.Disagreement.Data, want.Disagreement.Data) {
			t.Errorf("on %d threads the volume is off by %g", threads, testvolume.Error(got.Volume, want.Volume))
		}
	}
}

// BenchmarkCores runs jobs on this machine's cores, and predicts their times on others.
func BenchmarkCores(b *testing.B) {
	for _, job := range []struct {
		name    string
		prepare func(*testing.B) func(*parallel.Pool)
	}{
		{"steps", hundredSteps}, {"cube", simulatedJob(64, 64)}, {"slab", simulatedJob(512, 150)},
	} {
		b.Run(job.name+"/real", func(b *testing.B) {
			work, pool := job.prepare(b), parallel.New(0)
			defer pool.Close()
			for b.Loop() {
				work(pool)
			}
		})
		for _, cores := range []int{1, 2, 32} {
			b.Run(fmt.Sprintf("%s/imagined=%d", job.name, cores), func(b *testing.B) {
				predicted := rehearsal.Run(cores, 2, job.prepare(b))
				b.ReportMetric(float64(predicted.Wall), "ns/op")
				b.ReportMetric(100*float64(predicted.Work)/float64(predicted.Wall)/float64(cores), "%busy")
			})
		}
	}
}

func simulatedJob(side, thickness int) func(*testing.B) func(*parallel.Pool) {
	return func(b *testing.B) func(*parallel.Pool) {
		simulation := DefaultSimulation()
		simulation.NX, simulation.NY, simulation.NZ = side, side, thickness
		series, _, err := Simulate(b.Context(), simulation)
		if err != nil {
			b.Fatal(err)
		}
		return func(pool *parallel.Pool) {
			job := Job{Series: series, Settings: Settings{Thickness: thickness}}
			must(must(plannedTask(job))(b).run(b.Context(), pool))(b)
		}
	}
}

// hundredSteps takes the steps that [Benchmark] times.
func hundredSteps(*testing.B) func(*parallel.Pool) {
	return func(pool *parallel.Pool) {
		step := noiseStep(engine.New(pool), Settings{}.design())
		for range 100 {
			step()
		}
	}
}
