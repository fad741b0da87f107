// Package benchmark measures Unwedge on simulated data. [MeasureSpeed] times the parts of a job on this machine, and [PrintSuite]
// scores the methods against known truths.
package benchmark

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gomlx/gomlx/backends"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/simd"
	"github.com/unwedge/unwedge/recon/internal/tomo"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// Speed is how fast this machine does the parts of a job. Times are medians, in seconds.
type Speed struct {
	Kernels string `json:"kernels"` // the CPU's instruction set: avx512, avx2, neon, or go for none
	Threads int    `json:"threads"`
	Device  string `json:"device"`

	// Step and PaperStep are for one training step on two 32-cubes, with the default and the published network.
	Step      float64 `json:"stepSeconds"`
	PaperStep float64 `json:"paperStepSeconds"`
	// Forward is one pass of the default network over a 128-cube.
	Forward float64 `json:"forwardSeconds"`
	// WBP and Projection go between 41 views of 1024 x 1024 and 1024 x 1024 x 300 voxels. They are timed on 64 rows in y.
	WBP        float64 `json:"wbpSeconds"`
	Projection float64 `json:"projectionSeconds"`
}

// MeasureSpeed times this machine. It takes about ten seconds and 1 GiB of memory. A thread count of 0 means all cores.
func MeasureSpeed(ctx context.Context, threads int, deviceName string) (speed Speed, err error) {
	defer engine.Recover(&err)
	pool := parallel.New(threads)
	defer pool.Close()
	backend, err := engine.OpenDevice(deviceName, pool)
	if err != nil {
		return Speed{}, err
	}
	defer backend.Finalize()
	speed = Speed{Kernels: simd.Kernels(), Threads: pool.Workers(), Device: cmp.Or(deviceName, "cpu")}
	light := ddw.Choices{Preset: ddw.Standard}.Design()
	paper := ddw.Choices{Preset: ddw.Standard, Published: true}.Design()
	// The slowest part goes first, since an idle machine takes a second to reach its full speed.
	if speed.PaperStep, err = timeStep(ctx, backend, paper); err != nil {
		return speed, err
	}
	if speed.Step, err = timeStep(ctx, backend, light); err != nil {
		return speed, err
	}
	if speed.Forward, err = timeForward(ctx, backend, light); err != nil {
		return speed, err
	}
	speed.WBP, speed.Projection, err = timeRays(ctx, pool)
	return speed, err
}

// medianSeconds times some work. It runs the work once to warm up, and then for a second and at least three times.
func medianSeconds(ctx context.Context, work func() error) (float64, error) {
	var seconds []float64
	for began := time.Now(); len(seconds) < 4 || time.Since(began) < time.Second; {
		started := time.Now()
		if err := cmp.Or(work(), ctx.Err()); err != nil {
			return 0, err
		}
		seconds = append(seconds, time.Since(started).Seconds())
	}
	seconds = seconds[1:]
	slices.Sort(seconds)
	return seconds[len(seconds)/2], nil
}

func uniformNoise(random *rand.Rand, count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = random.Float32()
	}
	return values
}

func timeStep(ctx context.Context, backend backends.Backend, d ddw.Design) (float64, error) {
	random := rand.New(rand.NewPCG(0, 0))
	batch := unet.NewBatch(2, 32)
	size := len(batch.Target)
	batch.Source, batch.Target = uniformNoise(random, size*d.Inputs()), uniformNoise(random, size)
	batch.Weights = slices.Repeat([]float32{1}, size)
	state := unet.NewState(d.Architecture.InitialWeights(random))
	trainer := unet.NewTrainer(backend, d.Architecture, d.Method().Optimiser(), state, batch)
	return medianSeconds(ctx, func() error {
		trainer.Step(batch, 4e-4, 0.01)
		return nil
	})
}

func timeForward(ctx context.Context, backend backends.Backend, d ddw.Design) (float64, error) {
	const side = 128
	random := rand.New(rand.NewPCG(0, 0))
	evaluator := unet.NewEvaluator(backend, d.Architecture)
	weights := d.Architecture.InitialWeights(random)
	output := make([]float32, side*side*side)
	input := uniformNoise(random, len(output)*d.Inputs())
	return medianSeconds(ctx, func() error {
		evaluator.Forward(output, input, [3]int{side, side, side}, weights)
		return nil
	})
}

func timeRays(ctx context.Context, pool *parallel.Pool) (wbp, projection float64, err error) {
	const side, rows = 1024, 64
	g := tomo.Geometry{NX: side, NZ: 300, Width: side, Angles: phantom.Angles(-60, 60, 3)}
	views := mrcio.NewVolume(side, rows, len(g.Angles))
	views.Data = uniformNoise(rand.New(rand.NewPCG(0, 0)), len(views.Data))
	plan := tomo.NewWBP(pool, g, tomo.IMODFilter, tomo.MeasuredRange(g.Angles))
	projector := tomo.NewProjector(pool, g)
	var volume *mrcio.Volume
	wbp, err = medianSeconds(ctx, func() (err error) {
		volume, err = plan.Reconstruct(ctx, views, nil)
		return err
	})
	if err != nil {
		return 0, 0, err
	}
	projection, err = medianSeconds(ctx, func() error {
		_, err := projector.Project(ctx, volume)
		return err
	})
	return wbp * side / rows, projection * side / rows, err
}
