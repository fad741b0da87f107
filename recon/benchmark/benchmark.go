// Package benchmark measures how fast this machine does the parts of a job.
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
	"github.com/unwedge/unwedge/recon/internal/simd"
	"github.com/unwedge/unwedge/recon/internal/tomo"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// Speed is how fast this machine does the parts of a job. Times are medians, in seconds.
type Speed struct {
	Kernels string `json:"kernels"` // the CPU's instruction set: avx512, avx2, neon, or go for none
	Threads int    `json:"threads"`
	Device  string `json:"device"`

	// A training step on two 32-cubes, of the default and of the published network.
	Step      float64 `json:"stepSeconds"`
	PaperStep float64 `json:"paperStepSeconds"`
	// Forward is one pass of the default network over a 128-cube.
	Forward float64 `json:"forwardSeconds"`
	// From 41 views of 1024 x 1024 to 1024 x 1024 x 300 and back: 64 rows in y are timed, and count 16 times.
	WBP        float64 `json:"wbpSeconds"`
	Projection float64 `json:"projectionSeconds"`
}

// Run measures the machine, in about ten seconds and with 1 GiB of memory. Zero threads are all cores.
func Run(ctx context.Context, threads int, deviceName string) (speed Speed, err error) {
	defer engine.Recover(&err)
	pool := parallel.New(threads)
	defer pool.Close()
	backend, err := engine.OpenDevice(deviceName, pool)
	if err != nil {
		return Speed{}, err
	}
	defer backend.Finalize()
	speed = Speed{Kernels: simd.Kernels(), Threads: pool.Workers(), Device: cmp.Or(deviceName, "cpu")}
	light, paper := ddw.Choices{Preset: ddw.Standard}.Design(), ddw.Choices{Preset: ddw.Standard, Published: true}.Design()
	for _, part := range []func() error{
		// The longest warm-up goes first: an idle machine takes a second to reach its pace.
		func() error { return timeStep(ctx, &speed.PaperStep, backend, paper) },
		func() error { return timeStep(ctx, &speed.Step, backend, light) },
		func() error { return timeForward(ctx, &speed.Forward, backend, light) },
		func() error { return timeRays(ctx, &speed, pool) },
	} {
		if err := part(); err != nil {
			return Speed{}, err
		}
	}
	return speed, nil
}

// timeMedian runs work once to warm up, and then for a second and at least three times.
func timeMedian(ctx context.Context, median *float64, work func() error) error {
	var seconds []float64
	for began := time.Now(); len(seconds) < 4 || time.Since(began) < time.Second; {
		started := time.Now()
		if err := cmp.Or(work(), ctx.Err()); err != nil {
			return err
		}
		seconds = append(seconds, time.Since(started).Seconds())
	}
	seconds = seconds[1:]
	slices.Sort(seconds)
	*median = seconds[len(seconds)/2]
	return nil
}

func uniformNoise(random *rand.Rand, count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = random.Float32()
	}
	return values
}

// noiseStep returns a training step on two 32-cubes of noise.
func noiseStep(backend backends.Backend, d ddw.Design) func() {
	random, batch := rand.New(rand.NewPCG(0, 0)), unet.NewBatch(2, 32)
	size := len(batch.Target)
	batch.Source, batch.Target, batch.Weights = uniformNoise(random, size*d.Inputs()), uniformNoise(random, size), slices.Repeat([]float32{1}, size)
	trainer := unet.NewTrainer(backend, d.Architecture, d.Method().Optimiser(), unet.NewState(d.Architecture.InitialWeights(random)), batch)
	return func() { trainer.Step(batch, 4e-4, 0.01) }
}

func timeStep(ctx context.Context, seconds *float64, backend backends.Backend, d ddw.Design) error {
	step := noiseStep(backend, d)
	return timeMedian(ctx, seconds, func() error {
		step()
		return nil
	})
}

func timeForward(ctx context.Context, seconds *float64, backend backends.Backend, d ddw.Design) error {
	const side = 128
	random, evaluator := rand.New(rand.NewPCG(0, 0)), unet.NewEvaluator(backend, d.Architecture)
	weights, output := d.Architecture.InitialWeights(random), make([]float32, side*side*side)
	input := uniformNoise(random, len(output)*d.Inputs())
	return timeMedian(ctx, seconds, func() error {
		evaluator.Forward(output, input, [3]int{side, side, side}, weights)
		return nil
	})
}

func timeRays(ctx context.Context, speed *Speed, pool *parallel.Pool) error {
	const side, rows = 1024, 64
	g := tomo.Geometry{NX: side, NZ: 300, Width: side}
	for angle := -60.0; angle <= 60; angle += 3 {
		g.Angles = append(g.Angles, angle)
	}
	views := mrcio.NewVolume(side, rows, len(g.Angles))
	views.Data = uniformNoise(rand.New(rand.NewPCG(0, 0)), len(views.Data))
	plan, projector := tomo.NewWBP(pool, g, tomo.IMODFilter, tomo.MeasuredRange(g.Angles)), tomo.NewProjector(pool, g)
	var volume *mrcio.Volume
	err := timeMedian(ctx, &speed.WBP, func() (err error) {
		volume, err = plan.Reconstruct(ctx, views, nil)
		return err
	})
	if err != nil {
		return err
	}
	err = timeMedian(ctx, &speed.Projection, func() error {
		_, err := projector.Project(ctx, volume)
		return err
	})
	speed.WBP, speed.Projection = speed.WBP*side/rows, speed.Projection*side/rows
	return err
}
