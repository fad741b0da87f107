package unet

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

func normals(random *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

func randomBatch(random *rand.Rand, count, patch int) *Batch {
	size := count * patch * patch * patch
	ones := slices.Repeat([]float32{1}, size)
	return &Batch{count, patch, normals(random, size), normals(random, size), ones, slices.Clone(ones)}
}

func TestLossIsTheWeightedPowerSpectrum(t *testing.T) {
	const n = 6
	random := rand.New(rand.NewPCG(1, 1))
	residual, weights := normals(random, 2*n*n*n), normals(random, 2*n*n*n)
	want := 0.0
	for i := range weights {
		cube, kx, ky, kz := i/(n*n*n), i/(n*n)%n, i/n%n, i%n
		weights[i] = weights[min(i, ((cube*n+(n-kx)%n)*n+(n-ky)%n)*n+(n-kz)%n)]
		var coefficient complex128
		for j, value := range residual[cube*n*n*n:][:n*n*n] {
			coefficient += cmplx.Rect(float64(value), -2*math.Pi*float64(kz*(j/(n*n))+ky*(j/n%n)+kx*(j%n))/n)
		}
		want += float64(weights[i]) * math.Pow(cmplx.Abs(coefficient), 2) / (n * n * n) / float64(len(weights))
	}
	c := newComputation(engine.New(nil), "loss")
	c.Compile(fourierLoss(c.input("residual", 2, n, n, n), c.input("weights", 2, n, n, n)))
	var got [1]float32
	download(got[:], c.Backend(), c.run(nil, residual, weights)[0])
	if math.Abs(float64(got[0])-want) > 1e-5 {
		t.Errorf("the loss is %g, want %g", got[0], want)
	}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	for _, a := range []Architecture{
		{Kind: Light, Channels: 8, Depth: 2, Residual: true},
		{Kind: Paper, Channels: 8, Depth: 1, Residual: true},
	} {
		random := rand.New(rand.NewPCG(2, 2))
		c, batch := newComputation(engine.New(nil), "gradient"), randomBatch(random, 2, 8)
		net := newNetwork(a, c.input("weights", a.WeightCount()))
		loss := fourierLoss(graph.Sub(net.forward(c.input("source", 2, 8, 8, 8)), c.input("target", 2, 8, 8, 8)), c.input("w", 2, 8, 8, 8))
		c.Compile(loss, flatten(graph.Gradient(loss, net.weights...)))
		evaluate := func(weights []float32) (float64, []float32) {
			outputs := c.run(nil, weights, batch.Source, batch.Target, batch.Weights)
			value, gradient := []float32{0}, make([]float32, len(weights))
			download(value, c.Backend(), outputs[0])
			download(gradient, c.Backend(), outputs[1])
			return float64(value[0]), gradient
		}
		weights := a.InitialWeights(random)
		copy(weights[len(weights)-9:], normals(random, 9))
		_, gradient := evaluate(weights)
		start := 0
		for index, layer := range a.Layers() {
			end, squares := start+layer.kernelSize()+layer.Out, 0.0
			for _, value := range gradient[start:end] {
				squares += float64(value * value)
			}
			// Along the layer's own gradient, far enough to change the loss by 4e-4.
			lossAt := func(sign float32) float64 {
				moved := slices.Clone(weights)
				for i := start; i < end; i++ {
					moved[i] += sign * float32(2e-4/squares) * gradient[i]
				}
				value, _ := evaluate(moved)
				return value
			}
			if ratio := (lossAt(1) - lossAt(-1)) / 4e-4; !(math.Abs(ratio-1) < 0.03) {
				t.Errorf("%s layer %d: the loss changes by %.3f of what its gradient says", a.Kind, index, ratio)
			}
			start = end
		}
	}
}

func TestTrainingLearnsTheSameOnAnyThreadCountAndAllocatesLittle(t *testing.T) {
	train := func(workers int) []float32 {
		pool := parallel.New(workers)
		defer pool.Close()
		random := rand.New(rand.NewPCG(3, 3))
		batch := randomBatch(random, 2, 16)
		optimiser := Optimiser{Beta1: 0.9, Beta2: 0.99, Clip: 1, Orthogonal: 10}
		trainer := NewTrainer(engine.New(pool), Default, optimiser, NewState(Default.InitialWeights(random)), batch)
		first, last := trainer.Step(batch, 1e-3, 0.5), 0.0
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range 10 {
			last = trainer.Step(batch, 1e-3, 0.5)
		}
		runtime.ReadMemStats(&after)
		if bytes := (after.TotalAlloc - before.TotalAlloc) / 10; bytes > 100<<10 {
			t.Errorf("a step allocates %d bytes", bytes)
		}
		if !(last < 0.99*first) {
			t.Errorf("the loss went from %g to %g", first, last)
		}
		return trainer.State().Average
	}
	if !slices.Equal(train(1), train(32)) {
		t.Error("1 and 32 threads give different weights")
	}
}

func TestNothingPastTheHaloAffectsTheLightNetwork(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	weights, halo := Default.InitialWeights(random), Default.Halo()
	copy(weights[len(weights)-17:], normals(random, 17))
	evaluator, size := NewEvaluator(engine.New(nil), Default), [3]int{2*halo + 20, 4, 4}
	whole := normals(random, size[0]*16)
	part := slices.Clone(whole[8*16:][:(2*halo+4)*16])
	evaluator.Forward(whole, whole, size, weights)
	evaluator.Forward(part, part, [3]int{2*halo + 4, 4, 4}, weights)
	for i := halo * 16; i < (halo+4)*16; i++ {
		if math.Abs(float64(part[i]-whole[8*16+i])) > 2e-5 {
			t.Fatalf("voxel %d is %g in the tile and %g in the whole", i, part[i], whole[8*16+i])
		}
	}
}
