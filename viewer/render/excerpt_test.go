package render

import (
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

func TestAnExcerptGivesThePixelsOfTheWholeVolume(t *testing.T) {
	volume, random, path := mrcio.NewVolume(140, 40, 20), rand.New(rand.NewPCG(1, 2)), filepath.Join(t.TempDir(), "a.mrc")
	for i := range volume.Data {
		volume.Data[i] = random.Float32()
	}
	if err := mrcio.Write(path, volume, ""); err != nil {
		t.Fatal(err)
	}
	contrast, point := NewHistogram(volume.Data).Auto, r3.Vec{X: 1, Y: 39, Z: 7}
	for _, slab := range []int{1, 4, 25} {
		excerpt, err := NewExcerpt(path)
		if err != nil {
			t.Fatal(err)
		}
		block, row, histogram := excerpt.Slices(YZ, 0, 5, slab), excerpt.Row(excerpt.Grid(), point, float64(slab)), excerpt.Histogram()
		if err := excerpt.Read(t.Context()); err != nil {
			t.Fatal(err)
		}
		if got := histogram().Auto; got != contrast {
			t.Errorf("the contrast is %v, and the whole volume's %v", got, contrast)
		}
		if !reflect.DeepEqual(SliceImage(block.Section(YZ, 5, slab), contrast, true),
			SliceImage(Section{Volume: volume, Plane: YZ, Index: 5, Slab: slab}, contrast, true)) {
			t.Errorf("a slab of %d differs", slab)
		}
		part := row()
		part.Contrast = contrast
		got, gotErr := Figure{Rows: []FigureRow{part}, Point: point, Thickness: float64(slab)}.Page().Image()
		want, wantErr := Figure{Rows: []FigureRow{{Picture: Picture{Source: SourceOf(volume), Contrast: contrast},
			Spectrum: Spectrum(volume)}}, Point: point, Thickness: float64(slab)}.Page().Image()
		if gotErr != nil || wantErr != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("a figure with a slab of %d differs (%v, %v)", slab, gotErr, wantErr)
		}
	}
}
