package main

import (
	"bytes"
	"image/gif"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

func TestExportCropsBinsAndMakesAMovie(t *testing.T) {
	t.Chdir(t.TempDir())
	volume := mrcio.NewVolume(12, 8, 6)
	for i := range volume.Data {
		volume.Data[i] = float32(i % 12)
	}
	must(t, mrcio.Write("in.mrc", volume, ""))
	succeed(t, "export", "in.mrc", "-o", "out.mrc", "--x", "3-10", "--bin", "2", "--invert", "--type", "float16")
	got, err := mrcio.Read("out.mrc")
	must(t, err)
	if got.NY != 4 || got.NZ != 3 || !slices.Equal(got.Data[:got.NX], []float32{-2.5, -4.5, -6.5, -8.5}) {
		t.Errorf("it wrote %+v", got)
	}
	succeed(t, "export", "in.mrc", "-o", "out.gif", "--z", "2-5")
	file, err := os.ReadFile("out.gif")
	must(t, err)
	movie, err := gif.DecodeAll(bytes.NewReader(file))
	must(t, err)
	if last, _, _, _ := movie.Image[0].At(11, 0).RGBA(); len(movie.Image) != 4 || last != 0xffff {
		t.Errorf("the movie has %d frames, whose brightest is %d", len(movie.Image), last)
	}
	for _, refused := range [][]string{{"-o", "in.mrc", "--force"}, {"-o", "out.mrc"}, {"-o", "new.png"}, {"-o", "new.tif", "--y", "1-9"}} {
		if execute(t.Context(), append([]string{"export", "in.mrc"}, refused...), io.Discard, io.Discard) != exitFailure {
			t.Errorf("%v was taken", refused)
		}
	}
}
