package pretrain

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/recon/internal/ddw"
)

// train returns the weights that a run writes.
func train(t *testing.T, o Options) []byte {
	o.Device, o.Output = "cpu", filepath.Join(t.TempDir(), "weights.bin")
	if err := Run(t.Context(), o); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(o.Output)
	if err != nil || len(data) != 4*len(ddw.PriorWeights(!o.Small)) {
		t.Fatalf("it wrote %d bytes: %v", len(data), err)
	}
	return data
}

func TestARunCarriesOnFromItsCheckpoint(t *testing.T) {
	o := Options{Specimens: 1, Small: true, FromScratch: true, Checkpoint: filepath.Join(t.TempDir(), "a.checkpoint")}
	train(t, o)
	o.Specimens = 2
	train(t, o)
	if state, specimens, err := o.start(); err != nil || specimens != 2 || state.Steps != 2 {
		t.Errorf("after two runs of a step each, the checkpoint has %d specimens and %d steps: %v", specimens, state.Steps, err)
	}
	o.Small = false
	if err := Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), o.Checkpoint) {
		t.Errorf("another network's checkpoint gives %v", err)
	}
}

func TestTheSeedAloneFixesTheWeights(t *testing.T) {
	weights := func(seed uint64, threads int) []byte {
		return train(t, Options{Specimens: 2, Seed: seed, Threads: threads, Checkpoint: filepath.Join(t.TempDir(), "a.checkpoint")})
	}
	first := weights(1, 1)
	if same, other := bytes.Equal(first, weights(1, 3)), bytes.Equal(first, weights(2, 1)); !same || other {
		t.Errorf("the weights are the same on other Threads: %v, and for another Seed: %v", same, other)
	}
}
