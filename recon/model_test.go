package recon

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// storedJob is the job that made the models and checkpoints in testdata. It ended after its second epoch.
func storedJob() Job {
	series, _ := noisyBox(1)
	return Job{Series: series, Settings: Settings{Channels: 2, Depth: 1, Patch: 8, Batch: 1, Steps: 340}}
}

func TestModelsOfEveryFormatStillWork(t *testing.T) {
	for stored, steps := range map[string]int{"testdata/format1": 320, "testdata/format2": 340} {
		model := must(LoadModel(stored + ".model"))(t)
		want := must(mrcio.Read(stored + "-result.mrc"))(t)
		got := mustRun(t, Job{Series: storedJob().Series, Model: model}).Halves[0].Section(10)
		if off := phantom.Error(&mrcio.Volume{NX: want.NX, NY: want.NY, NZ: 1, Data: got}, want); off > 1e-3 {
			t.Errorf("the estimate of %s has moved by %g", stored, off)
		}
		if low, high := model.Wedge(); low != -62.5 || high != 62.5 || model.Steps() != steps {
			t.Errorf("%s has %d steps, for %g° to %g°", stored, model.Steps(), low, high)
		}
	}
}

func TestStoredCheckpointsStillResume(t *testing.T) {
	for _, stored := range []string{"testdata/format1.checkpoint", "testdata/format3.checkpoint"} {
		job := storedJob()
		job.Checkpoint, job.Resume = filepath.Join(t.TempDir(), "a.checkpoint"), true
		if err := os.WriteFile(job.Checkpoint, must(os.ReadFile(stored))(t), 0o600); err != nil {
			t.Fatal(err)
		}
		if epochs := mustRun(t, job).Record.Epochs; len(epochs) != 1 || epochs[0].Step != 340 {
			t.Errorf("resumed from %s, the job has the epochs %v", stored, epochs)
		}
	}
}

func TestASavedModelLoadsWhole(t *testing.T) {
	want, path := must(LoadModel("testdata/format1.model"))(t), filepath.Join(t.TempDir(), "a.model")
	if err := want.Save(path); err != nil {
		t.Fatal(err)
	}
	if got := must(LoadModel(path))(t); got.header != want.header || !slices.Equal(got.weights, want.weights) {
		t.Errorf("%+v came back as %+v", want.header, got.header)
	}
}

func TestBadModelsAreRefused(t *testing.T) {
	good, path := must(os.ReadFile("testdata/format1.model"))(t), filepath.Join(t.TempDir(), "a.model")
	refused := func(data []byte, cause string) {
		t.Helper()
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := LoadModel(path); err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), cause) {
			t.Fatalf("wanted %q, got %v", cause, err)
		}
	}
	refused(nil, "no model")
	refused(must(os.ReadFile("testdata/format1.checkpoint"))(t), "no model")
	refused(bytes.Replace(good, []byte("MODEL\x01"), []byte("MODEL\x03"), 1), "newer version")
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		damaged := slices.Clone(good)
		damaged[12+random.IntN(len(good)-12)] ^= 1 << random.IntN(8)
		refused(damaged, "damaged")
		refused(good[:8+random.IntN(len(good)-8)], "cut off")
	}
	model := must(LoadModel("testdata/format1.model"))(t)
	model.header.Network.Channels++
	if err := model.Save(path); err != nil {
		t.Fatal(err)
	}
	refused(must(os.ReadFile(path))(t), "damaged")
}

// FuzzModelHeader writes each header with a true checksum, which random bytes would never have.
func FuzzModelHeader(f *testing.F) {
	model := must(LoadModel("testdata/format1.model"))(f)
	d := model.header.Network
	f.Add(string(d.Kind), d.Channels, d.Depth, d.Passes, d.Patch, d.Recycles, d.Published, 1.0)
	f.Fuzz(func(t *testing.T, kind string, channels, depth, passes, patch int, recycles, published bool, deviation float64) {
		changed, path := *model, filepath.Join(t.TempDir(), "a.model")
		d := &changed.header.Network
		d.Kind, d.Channels, d.Depth, d.Recycles = unet.Kind(kind), channels, depth, recycles
		d.Passes, d.Patch, d.Published = passes, patch, published
		changed.header.Deviation = deviation
		if changed.Save(path) != nil {
			return
		}
		if loaded, err := LoadModel(path); err == nil {
			if _, err := loaded.Forward(mrcio.NewVolume(3, 4, 5), Settings{Threads: 1}); err != nil &&
				strings.Contains(err.Error(), "internal") {
				t.Error(err)
			}
		}
	})
}

func TestACheckpointOfDDWGivesUpstreamsOutputAndIgnoresScale(t *testing.T) {
	folder := phantom.Shared(t, "cases/ddw-checkpoint")
	model := must(LoadModel(filepath.Join(folder, "model.ckpt")))(t)
	input, want := must(mrcio.Read(filepath.Join(folder, "input.mrc")))(t), must(mrcio.Read(filepath.Join(folder, "output.mrc")))(t)
	for i, got := range must(model.Forward(input, Settings{}))(t).Data {
		if off := math.Abs(float64(got - want.Data[i])); !(off < 1e-3) {
			t.Fatalf("voxel %d is off by %g", i, off)
		}
	}
	job := Job{Tomograms: &Tomograms{Even: input, WedgeLow: -60, WedgeHigh: 60}, Model: model}
	plain := mustRun(t, job).Volume
	imageops.Rescale(input, 1e-4, 0)
	small := mustRun(t, job).Volume
	imageops.Rescale(small, 1e4, 0)
	if off := phantom.Error(small, plain); off > 1e-3 {
		t.Errorf("a scaled copy gives a picture that is off by %g", off)
	}
}
