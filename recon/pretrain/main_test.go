package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/recon/internal/prior"
)

// train returns the weights that a run writes.
func train(t *testing.T, o options) []byte {
	o.device, o.output = "cpu", filepath.Join(t.TempDir(), "weights.bin")
	if err := run(t.Context(), o); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(o.output)
	if err != nil || len(data) != 4*len(prior.Weights(!o.small)) {
		t.Fatalf("it wrote %d bytes: %v", len(data), err)
	}
	return data
}

func TestARunCarriesOnFromItsCheckpoint(t *testing.T) {
	o := options{specimens: 1, small: true, fromScratch: true, checkpoint: filepath.Join(t.TempDir(), "a.checkpoint")}
	train(t, o)
	o.specimens = 2
	train(t, o)
	if state, specimens, err := o.start(); err != nil || specimens != 2 || state.Steps != 2 {
		t.Errorf("after two runs of a step each, the checkpoint has %d specimens and %d steps: %v", specimens, state.Steps, err)
	}
	o.small = false
	if err := run(t.Context(), o); err == nil || !strings.Contains(err.Error(), o.checkpoint) {
		t.Errorf("another network's checkpoint gives %v", err)
	}
}

func TestTheSeedAloneFixesTheWeights(t *testing.T) {
	weights := func(seed uint64, threads int) []byte {
		return train(t, options{specimens: 2, seed: seed, threads: threads, checkpoint: filepath.Join(t.TempDir(), "a.checkpoint")})
	}
	first := weights(1, 1)
	if same, other := bytes.Equal(first, weights(1, 3)), bytes.Equal(first, weights(2, 1)); !same || other {
		t.Errorf("the weights are the same on other threads: %v, and for another seed: %v", same, other)
	}
}
