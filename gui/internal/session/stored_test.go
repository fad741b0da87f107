package session

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/viewer/render"
)

// finishedSeries has a batch reconstruct a series.
func finishedSeries(t *testing.T, settings recon.Settings) batch.Item {
	stack := writeSeries(t)
	b, err := batch.Plan(batch.Request{
		Inputs: []string{stack}, Folder: beside(stack, "out"), Settings: settings, ModelPath: modelFor(settings.Method),
	})
	must(t, err)
	must(t, b.Run(t.Context(), batch.Watcher{}))
	if b.Items[0].Status != batch.Done {
		t.Fatal(b.Items[0].Problem)
	}
	return b.Items[0]
}

func modelFor(method recon.Method) string {
	if method == recon.MethodWBP {
		return ""
	}
	return "testdata/version1/TS.unwedge.model"
}

func TestAFinishedSeriesKeepsItsPartsAndItsVerdictWithoutItsStack(t *testing.T) {
	item := finishedSeries(t, recon.Settings{FlipAngles: true, Exclude: []int{0, 1, 2, 3}})
	h := newHarness(t, sketch)
	h.Open.Prepared(item)
	h.settle()
	lines := h.Layers.Baseline().Measured
	h.Training.Refine()
	h.settle()
	if h.Layers.stored() == nil || h.Parts.Result != h.Training.Result() {
		t.Error("refining lost the queue's result, or left that as the one to split")
	}

	must(t, os.Remove(item.Stack))
	h = newHarness(t, nil)
	h.Open.Queued(item)
	h.settle()
	whole := h.Layers.Shown()[0]
	if _, verdict := h.Judged(); !strings.Contains(verdict, "wedge") || whole.Measured != lines || lines.Low == -lines.High {
		t.Errorf("the verdict is %q, and the lines are at %v, where the WBP has %v", verdict, whole.Measured, lines)
	}
	var parts [2][]float32
	for i, part := range []Part{Measured, Inferred} {
		h.Layers.ShowPart(part)
		h.settle()
		parts[i] = h.Layers.Shown()[0].Volume.Data
	}
	// Each part has the mean, so their sum exceeds the whole by a constant.
	excess := func(i int) float32 { return parts[0][i] + parts[1][i] - whole.Volume.Data[i] }
	if miss := excess(100) - excess(900); miss*miss > 1e-8 || slices.Equal(parts[0], parts[1]) {
		t.Errorf("the parts miss the whole by %g, or are the same", miss)
	}
	if loss := h.Document.AtRisk(); loss != "" {
		t.Error(loss)
	}
}

func TestALargeTomogramShowsItsCentralSlicesFirst(t *testing.T) {
	small, large := finishedSeries(t, recon.Settings{Method: recon.MethodWBP}), finishedSeries(t, recon.Settings{Method: recon.MethodWBP})
	volume, random := mrcio.NewVolume(256, 254, 130), rand.New(rand.NewPCG(1, 2))
	for i := 0; i < len(volume.Data); i += 7 {
		volume.Data[i] = random.Float32()
	}
	must(t, mrcio.Write(large.Output, volume, ""))
	h := newHarness(t, nil)
	glimpse := func() *Layer {
		h.Open.Queued(large)
		h.until(func() bool { return h.Stored.Item.Stack == large.Stack })
		return h.Layers.Shown()[0]
	}
	first := glimpse()
	for plane, index := range map[render.Plane]int{render.XY: 65, render.XZ: 127} {
		got := render.Section{Volume: first.Volume, Blocks: first.Blocks, Plane: plane, Index: index, Slab: 4}.Cut()
		if want := (render.Section{Volume: volume, Plane: plane, Index: index, Slab: 4}).Cut(); !slices.Equal(got.Data, want.Data) {
			t.Errorf("%v differs", plane)
		}
	}
	h.Open.Queued(small)
	h.settle()
	if shown := h.Layers.Shown()[0]; first.Volume.Data != nil || len(h.Layers.All) != 1 || shown.Volume.NX != 16 {
		t.Error("the whole was read first, or it came after the next series")
	}
	glimpse()
	h.settle()
	if whole := h.Layers.Shown()[0]; whole.Blocks != nil || !slices.Equal(whole.Volume.Data, volume.Data) {
		t.Error("the whole never came")
	}
}

func TestAReplacedTomogramIsReadAgain(t *testing.T) {
	item := finishedSeries(t, recon.Settings{Method: recon.MethodWBP})
	h := newHarness(t, nil)
	h.Open.Queued(item)
	h.settle()
	must(t, mrcio.Write(item.Output, mrcio.NewVolume(4, 4, 4), ""))
	item.Seconds++
	h.Stored.Update(item)
	h.settle()
	if h.Layers.Shown()[0].Volume.NX != 4 {
		t.Error("the old one is still on screen")
	}
}
