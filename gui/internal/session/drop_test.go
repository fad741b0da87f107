package session

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer"
)

// writeNoisy saves a copy of a volume with noise of its own, making its folder.
func writeNoisy(t *testing.T, path string, volume *mrcio.Volume, seed uint64) {
	noisy, random := *volume, rand.New(rand.NewPCG(seed, 0))
	noisy.Data = nil
	deviation := float32(volume.Stats().Deviation) / 10
	for _, value := range volume.Data {
		noisy.Data = append(noisy.Data, value+deviation*float32(random.NormFloat64()))
	}
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, mrcio.Write(path, &noisy, ""))
}

func TestADroppedFolderIsOneSeriesWithItsHalves(t *testing.T) {
	series, _ := simulated()
	for _, test := range []struct {
		drop, want string
		hasWhole   bool
	}{{".", "TS_01.mrc", true}, {".", "TS_01_EVN.mrc", false}, {"TS_01.tlt", "TS_01_EVN.mrc", false}} {
		stack := writeSeries(t)
		for seed, name := range []string{"TS_01_EVN.mrc", "TS_01_ODD.mrc", "TS_01_cutviews0.mrc"} {
			writeNoisy(t, beside(stack, name), series.Views, uint64(seed))
		}
		writeAngles(t, beside(stack, "TS_01_cutviews0.rawtlt"), series.Angles, 1)
		if !test.hasWhole {
			must(t, os.Remove(stack))
		}
		h := newHarness(t, recon.Run)
		h.Open.Paths(beside(stack, test.drop))
		h.settle()
		h.Open.Input(h.Input.Origin) // as a project does
		h.settle()
		if h.Input.Origin.Name() != test.want || h.Input.Series.FrameHalves[0] == nil || h.several != nil {
			t.Errorf("%+v: it opened %v, and queued %v", test, h.Input.Sources, h.several)
		}
	}
}

func TestADroppedFolderIsRefusedWithItsBadFile(t *testing.T) {
	series, _ := simulated()
	stack := writeSeries(t)
	must(t, os.Rename(stack, beside(stack, "TS_01_EVN.mrc")))
	must(t, mrcio.Write(beside(stack, "TS_01_ODD.mrc"), mrcio.NewVolume(series.Views.NX, series.Views.NY, series.Views.NZ), ""))
	h := newHarness(t, recon.Run)
	h.Open.Paths(filepath.Dir(stack))
	h.expectFailure("TS_01_ODD.mrc: 41 of its 41 views are blank")
}

func TestWarpsDroppedFolderOpensItsHalves(t *testing.T) {
	_, truth := simulated()
	folder := t.TempDir()
	for seed, place := range []string{".", "even", "odd", "deconv"} {
		writeNoisy(t, filepath.Join(folder, place, "TS_10.00Apx.mrc"), truth, uint64(seed))
	}
	h := newHarness(t, recon.Run)
	h.Open.Paths(folder)
	origin := h.obstacle(recon.ErrNoWedge)
	if origin.Path != filepath.Join(folder, "even", "TS_10.00Apx.mrc") ||
		origin.Options.OddPath != filepath.Join(folder, "odd", "TS_10.00Apx.mrc") {
		t.Errorf("it tried %+v", origin)
	}
}

func TestADroppedTableIsPointsOrAnglesByItsTitles(t *testing.T) {
	series, _ := simulated()
	stack := writeSeries(t)
	points, angles := beside(stack, "picks.csv"), beside(stack, "other.csv")
	must(t, os.WriteFile(points, []byte("x,y,z,score\n5,6,7,0.5\n8,3,4,0.7\n"), 0o600))
	writeAngles(t, angles, series.Angles, 1)
	h := newHarness(t, sketch)
	h.Open.Paths(stack, points, angles)
	h.settle()
	h.Feed(viewer.New()) // Points are read once a tomogram is on screen.
	h.settle()
	if h.Input == nil || h.Input.Origin.Options.AnglesPath != angles || h.Points.Count() != 2 {
		t.Errorf("it opened %+v with %d points", h.Input, h.Points.Count())
	}
}
