package session

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
)

// harness is a session whose interface goroutine is the test's.
type harness struct {
	*Session
	t     *testing.T
	pool  *worker.Pool
	calls chan func()

	failures  []error
	questions []string
	several   []string
	declines  bool // how questions are answered
}

func newHarness(t *testing.T, run Runner) *harness {
	h := &harness{t: t, calls: make(chan func(), 1<<12)}
	failed := func(err error) { h.failures = append(h.failures, err) }
	pool := worker.NewPool(func(call func()) { h.calls <- call }, failed)
	h.pool = pool
	h.Session = New(pool, run, recon.Settings{Preset: recon.PresetQuick, Steps: 2, Patch: 16}, Hooks{
		Changed: func() {}, Opened: func(string) {}, Failed: failed, Several: func(paths []string) { h.several = paths },
		Confirm: func(loss string, proceed func()) {
			h.questions = append(h.questions, loss)
			if !h.declines {
				proceed()
			}
		},
	})
	t.Cleanup(func() { <-pool.Close() })
	return h
}

// until serves the workers' calls until a condition holds.
func (h *harness) until(condition func() bool) {
	h.t.Helper()
	for deadline := time.After(2 * time.Minute); !condition(); {
		select {
		case call := <-h.calls:
			call()
		case <-deadline:
			h.t.Fatalf("the session never got there; it failed with %v", h.failures)
		}
	}
}

// settle waits for all work, none of which may fail.
func (h *harness) settle() {
	h.t.Helper()
	h.until(h.pool.Idle)
	if len(h.failures) > 0 {
		h.t.Fatal(h.failures)
	}
}

// expectFailure waits for all work, which must fail once with some words.
func (h *harness) expectFailure(words string) {
	h.t.Helper()
	h.until(h.pool.Idle)
	if len(h.failures) != 1 || !strings.Contains(h.failures[0].Error(), words) {
		h.t.Fatalf("the failures are %v, want one with %q", h.failures, words)
	}
	h.failures = nil
}

func (h *harness) save(export Export) {
	h.Exports.Save(export, func(_ []string, proceed func()) { proceed() }, func() {})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// simulated is made once, and small, since the race detector slows the arithmetic tenfold.
var simulated = sync.OnceValues(func() (*recon.Series, *mrcio.Volume) {
	simulation := recon.DefaultSimulation()
	simulation.NX, simulation.NY, simulation.NZ = 16, 8, 16
	series, truth, err := recon.Simulate(context.Background(), simulation)
	if err != nil {
		panic(err)
	}
	return series, truth
})

// writeSeries puts a small tilt series and its truth in a new folder, and returns the stack's path.
func writeSeries(t *testing.T) string {
	series, truth := simulated()
	stack := filepath.Join(t.TempDir(), "TS_01.mrc")
	must(t, mrcio.Write(stack, series.Views, ""))
	must(t, mrcio.Write(beside(stack, "truth.mrc"), truth, ""))
	writeAngles(t, beside(stack, "TS_01.tlt"), series.Angles, 1)
	return stack
}

func writeAngles(t *testing.T, path string, angles []float64, factor float64) {
	var text []byte
	for _, angle := range angles {
		text = fmt.Appendln(text, angle*factor)
	}
	must(t, os.WriteFile(path, text, 0o644))
}

func beside(path, name string) string { return filepath.Join(filepath.Dir(path), name) }

// opened returns a harness with a series open and back-projected.
func opened(t *testing.T, run Runner) *harness {
	h := newHarness(t, run)
	h.Open.Paths(writeSeries(t))
	h.settle()
	return h
}

// mockTraining stands in for DeepDeWedge: it reports the WBP as the preview of
// some epochs, and then calls end.
func mockTraining(epochs int, end func(context.Context) error) Runner {
	return func(ctx context.Context, job recon.Job) (*recon.Result, error) {
		if job.Settings.Method != recon.MethodDeepDeWedge {
			return recon.Run(ctx, job)
		}
		result, err := recon.Run(ctx, recon.Job{Series: job.Series, Settings: recon.Settings{Method: recon.MethodWBP}})
		if err != nil {
			return nil, err
		}
		for number := 1; number <= epochs; number++ {
			job.OnEpoch(recon.Epoch{Number: number, Total: epochs, Preview: result.Volume})
		}
		return result, end(ctx)
	}
}

func finish(context.Context) error { return nil }

func neverFinish(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

// sketch stands in for every method at no cost. Its volume changes with all that changes a WBP.
func sketch(_ context.Context, job recon.Job) (*recon.Result, error) {
	views, settings := job.Series.Views, job.Settings
	volume := mrcio.NewVolume(views.NX, views.NY, cmp.Or(settings.Thickness, views.NX))
	volume.VoxelSize = views.VoxelSize
	if settings.Origin == recon.OriginIMOD {
		volume.Origin[0] = 1
	}
	copy(volume.Data, views.Data)
	for _, view := range settings.Exclude {
		volume.Data[view] = 0
	}
	volume.Data[0] += float32(job.Series.Angles[0])
	if settings.FlipAngles {
		slices.Reverse(volume.Data)
	}
	record := &recon.Record{Format: 2, VoxelSize: volume.VoxelSize, StageSeconds: map[recon.Stage]float64{recon.StageTrain: 1}}
	if settings.Method != recon.MethodDeepDeWedge {
		return &recon.Result{Volume: volume, Record: record}, nil
	}
	job.OnEpoch(recon.Epoch{Number: 1, Total: 1, Preview: volume})
	model, err := recon.LoadModel("testdata/version1/TS.unwedge.model")
	return &recon.Result{Volume: volume, Record: record, Model: model}, err
}

// trainsOnly does DeepDeWedge in earnest, and sketches the rest.
func trainsOnly(ctx context.Context, job recon.Job) (*recon.Result, error) {
	if job.Settings.Method == recon.MethodDeepDeWedge {
		return recon.Run(ctx, job)
	}
	return sketch(ctx, job)
}
