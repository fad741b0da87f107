package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/prior"
)

func TestTheSeedAloneFixesTheWeights(t *testing.T) {
	weights := func(seed uint64, threads int) []byte {
		path := filepath.Join(t.TempDir(), "weights.bin")
		if err := run(t.Context(), ddw.Recipe{Steps: 3, Batch: 1, Rate: 1e-3, Seed: seed}, "cpu", threads, path); err != nil {
			t.Fatal(err)
		}
		data, err := os.ReadFile(path)
		if err != nil || len(data) != 4*len(prior.Weights()) {
			t.Fatalf("it wrote %d bytes: %v", len(data), err)
		}
		return data
	}
	first := weights(1, 1)
	if same, other := bytes.Equal(first, weights(1, 3)), bytes.Equal(first, weights(2, 1)); !same || other {
		t.Errorf("the weights are the same on other threads: %v, and for another seed: %v", same, other)
	}
}
