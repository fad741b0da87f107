package viewer

import (
	"image"
	"path/filepath"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

func TestAThumbnailShowsAFeatureWhereItLiesInBothPlanes(t *testing.T) {
	// A dark rod runs along y in the lower half, left of the middle and through the middle in z. Another lies above it, at the right.
	volume, path := mrcio.NewVolume(90, 60, 31), filepath.Join(t.TempDir(), "a.mrc")
	for i := range volume.Data {
		x, y, z := i%90, i/90%60, i/90/60
		if x/10 == 2 && y < 35 && z/10 == 1 || x/10 == 7 && z >= 25 {
			volume.Data[i] = -1
		}
	}
	if err := mrcio.Write(path, volume, ""); err != nil {
		t.Fatal(err)
	}
	got, err := ReadThumbnail(path, image.Pt(180, 180), image.Pt(200, 200))
	if err != nil || got.XY.Rect.Size() != image.Pt(180, 120) || got.XZ.Rect.Size() != image.Pt(200, 68) {
		t.Fatalf("it has the wrong size (%v)", err)
	}
	greys := []uint8{
		got.XY.GrayAt(50, 100).Y, got.XY.GrayAt(50, 20).Y, got.XY.GrayAt(150, 100).Y,
		got.XZ.GrayAt(55, 34).Y, got.XZ.GrayAt(166, 5).Y, got.XZ.GrayAt(166, 60).Y, got.XZ.GrayAt(0, 34).Y,
	}
	if want := []uint8{0, 255, 255, 0, 0, 255, 255}; !slices.Equal(greys, want) {
		t.Errorf("the greys are %v, want %v", greys, want)
	}
}
