package recon

import (
	"errors"
	"fmt"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/testvolume"
)

// saveHalfTomogram reconstructs noisy views from -60° to 60° as a 48-cube.
func (f seriesFolder) saveHalfTomogram(name string, seed uint64) *mrcio.Volume {
	angles := testvolume.Angles(-60, 60, 3)
	views := testvolume.AddNoise(testvolume.Views(testvolume.Scatter(100, 36, 48, 36, 1), 48, 48, angles, 0), 3, seed)
	views.VoxelSize = 10
	volume := backProject(f.T, &Series{Views: views, Angles: angles}, Settings{})
	f.must(mrcio.Write(name, volume, ""))
	return volume
}

func TestOpenTomograms(t *testing.T) {
	f := enterSeriesFolder(t)
	volume := f.saveHalfTomogram("t_EVN.mrc", 1)
	f.saveHalfTomogram("t_ODD.mrc", 2)
	even, odd, _ := OtherHalf("t_ODD.mrc")
	for options, edge := range map[*OpenOptions]float64{{Wedge: 56}: 62, {AnglesPath: "TS.tlt"}: 65} {
		got, err := OpenTomograms(even, odd, *options)
		f.must(err)
		if got.WedgeLow != -edge || got.WedgeHigh != edge || got.Warnings != nil || testvolume.Error(got.Even, volume) != 0 {
			t.Errorf("%+v: got %g to %g, and %q", options, got.WedgeLow, got.WedgeHigh, got.Warnings)
		}
	}
	if _, err := OpenTomograms(even, odd, OpenOptions{}); !errors.Is(err, ErrNoWedge) {
		t.Errorf("got %v", err)
	}
	said := func(even, odd string, wedge float64) string {
		got, err := OpenTomograms(even, odd, OpenOptions{Wedge: wedge})
		if err != nil {
			return "error: " + err.Error()
		}
		return fmt.Sprint("warning: ", got.Warnings)
	}
	f.expectWords(said(even, even, 60), "error", "identical")
	f.expectWords(said(even, odd, 120), "error", "check the wedge", "insist")
	f.expectWords(said(even, odd, 180), "error", "out of range")
	f.expectWords(said(even, "TS.mrc", 60), "error: TS.mrc", "same size")
	f.expectWords(said("TS.mrc", "", 60), "error: TS.mrc", "is a tilt series")

	turned := mrcio.NewVolume(48, 48, 48)
	f.must(mrcio.Write("turned.mrc", turned, ""))
	f.expectWords(said("turned.mrc", "", 60), "error: turned.mrc", "blank")
	for cause, source := range map[string]func(x, y, z int) float32{
		"XZ orientation": func(x, y, z int) float32 { return volume.At(x, z, y) },
		"tilt axis is x": func(x, y, z int) float32 { return volume.At(y, x, z) },
	} {
		for i := range turned.Data {
			turned.Data[i] = source(i%48, i/48%48, i/48/48)
		}
		f.must(mrcio.Write("turned.mrc", turned, ""))
		f.expectWords(said("turned.mrc", "", 60), "error", cause)
	}
	second, err := mrcio.Read(odd)
	f.must(err)
	for cause, source := range map[string]func(x, y, z int) float32{
		"about 2.0 pixels": func(x, y, z int) float32 { return second.At((x+2)%48, y, z) },
		"about 3.":         func(x, y, z int) float32 { return second.At(x, y, (z+3)%48) },
		"the same field":   func(x, y, z int) float32 { return second.At(47-x, 47-y, z) },
	} {
		for i := range turned.Data {
			turned.Data[i] = source(i%48, i/48%48, i/48/48)
		}
		f.must(mrcio.Write("moved.mrc", turned, ""))
		f.expectWords(said(even, "moved.mrc", 60), "error: moved.mrc", cause)
	}
	if _, err := OpenTomograms(even, "moved.mrc", OpenOptions{Wedge: 120, Insist: true}); err != nil {
		t.Errorf("insisting gave %v", err)
	}
}

func TestHalvesWithTinyValuesRaiseNoDoubt(t *testing.T) {
	folder := testvolume.Shared(t, "cases/halves")
	got, err := OpenTomograms(folder+"/tomo_even.mrc", folder+"/tomo_odd.mrc", OpenOptions{Wedge: 60})
	if err != nil {
		t.Fatal(err)
	}
	if got.Warnings != nil {
		t.Errorf("got %q", got.Warnings)
	}
}
