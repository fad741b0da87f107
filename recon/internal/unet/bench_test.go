package unet

import (
	"math/rand/v2"
	"testing"

	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

func benchmarkStep(b *testing.B, a Architecture) {
	pool := parallel.New(0)
	defer pool.Close()
	random := rand.New(rand.NewPCG(1, 1))
	batch := randomBatch(random, 2, 32)
	trainer := NewTrainer(engine.New(pool), a, Optimiser{Beta1: 0.9, Beta2: 0.99, Clip: 1}, NewState(a.InitialWeights(random)), batch)
	trainer.Step(batch, 1e-3, 0.01)
	b.ReportAllocs()
	for b.Loop() {
		trainer.Step(batch, 1e-3, 0.01)
	}
}

func BenchmarkStep(b *testing.B) { benchmarkStep(b, Default) }

func BenchmarkPaperStep(b *testing.B) {
	benchmarkStep(b, Architecture{Kind: Paper, Channels: 32, Depth: 3, Residual: true})
}

func BenchmarkForward(b *testing.B) {
	pool := parallel.New(0)
	defer pool.Close()
	random := rand.New(rand.NewPCG(1, 1))
	evaluator, weights := NewEvaluator(engine.New(pool), Default), Default.InitialWeights(random)
	volume, output := normals(random, 128*128*128), make([]float32, 128*128*128)
	evaluator.Forward(output, volume, [3]int{128, 128, 128}, weights)
	for b.Loop() {
		evaluator.Forward(output, volume, [3]int{128, 128, 128}, weights)
	}
}
