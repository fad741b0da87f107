package mrcio

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/image/tiff"
)

// tinyRamp returns values as small as AreTomo's, which float16 can't hold as they are.
func tinyRamp() *Volume {
	volume := NewVolume(9, 7, 5)
	volume.VoxelSize, volume.Origin = 10, [3]float64{100, 0, 0}
	for i := range volume.Data {
		volume.Data[i] = 1e-9 * float32(i%9+10*(i/9%7)+100*(i/63))
	}
	return volume
}

func TestAConvertedVolumeKeepsItsPlaceAndSaysHowToGetItsValues(t *testing.T) {
	for kind, tolerance := range map[SampleType]float64{Float32: 1e-6, Float16: 1e-3, Bits16: 2e-5, Bits8: 3e-3} {
		path := filepath.Join(t.TempDir(), "out.mrc")
		if err := WriteConverted(path, tinyRamp(), "",
			Conversion{Ranges: [3][2]int{{1, 7}}, Bin: 2, Invert: true, Type: kind}); err != nil {
			t.Fatal(err)
		}
		got, readErr := Read(path)
		header, headerErr := ReadHeader(path)
		var gain, offset float64
		_, scanErr := fmt.Sscanf(strings.Join(header.Labels, ""), "value = %g * stored %g", &gain, &offset)
		if err := errors.Join(readErr, headerErr, scanErr); err != nil {
			t.Fatal(err)
		}
		if header.Mode != sampleFormats[kind].mode || [3]int{got.NX, got.NY, got.NZ} != [3]int{3, 3, 2} || got.VoxelSize != 20 ||
			got.Origin != [3]float64{115, 5, 5} || gain >= 0 {
			t.Fatalf("%s has %+v", kind, header)
		}
		for i, stored := range got.Data {
			want := 1.5 + 2*float64(i%3) + 5 + 20*float64(i/3%3) + 50 + 200*float64(i/9)
			if value := 1e9 * (gain*float64(stored) + offset); math.Abs(value-want) > 300*tolerance {
				t.Errorf("%s: voxel %d is %g, want %g", kind, i, value, want)
			}
		}
	}
}

func TestATIFFHasYUp(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.tif")
	if err := WriteConverted(path, tinyRamp(), "", Conversion{Type: Bits16}); err != nil {
		t.Fatal(err)
	}
	file, _ := os.ReadFile(path)
	page, err := tiff.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	if grey := page.(*image.Gray16); grey.Gray16At(0, 6).Y != 0 || grey.Gray16At(8, 0).Y != 68*65535/468 {
		t.Errorf("the corners are %v and %v", grey.At(0, 6), grey.At(8, 0))
	}
}

func TestACropOutsideTheVolumeIsRefused(t *testing.T) {
	for _, c := range []Conversion{{Ranges: [3][2]int{{0, 10}}}, {Ranges: [3][2]int{2: {5, 0}}}, {Bin: 6}} {
		if _, err := c.Cut(tinyRamp()); err == nil {
			t.Errorf("%+v was taken", c)
		}
	}
}

func TestFloat16KeepsSmallDifferences(t *testing.T) {
	for name, value := range map[string]func(i int) float32{
		"on a large mean":     func(i int) float32 { return 1000 + 0.001*float32(i%21-10) },
		"beside a border":     func(i int) float32 { return float32(min(i/180, 1)) * (1000 + 0.001*float32(i%21-10)) },
		"beside a hot voxel":  func(i int) float32 { return 1e-4*float32(i%21-10) + 1e5*float32(max(1-i, 0)) },
		"beside a warm voxel": func(i int) float32 { return 1e-9*float32(i%21-10) + float32(max(1-i, 0)) },
	} {
		volume, path := NewVolume(9, 7, 5), filepath.Join(t.TempDir(), "out.mrc")
		for i := range volume.Data {
			volume.Data[i] = value(i)
		}
		must(0, WriteConverted(path, volume, "", Conversion{Type: Float16}))
		gain, offset := 1.0, 0.0
		label := strings.Join(must(ReadHeader(path)).Labels, "")
		_, _ = fmt.Sscanf(label, "value = %g * stored %g", &gain, &offset) // There may be no label.
		step := math.Abs(float64(value(211) - value(210)))
		for i, stored := range must(Read(path)).Data[200:] {
			if got := gain*float64(stored) + offset; math.Abs(got-float64(value(200+i))) > step/10 {
				t.Errorf("%s: voxel %d is %.9g, want %.9g", name, 200+i, got, value(200+i))
				break
			}
		}
	}
}

func TestFloat16IsRefusedWhereItWouldFail(t *testing.T) {
	write := func(volume *Volume) func(path string) (int, error) {
		return func(path string) (int, error) { return 0, WriteConverted(path, volume, "", Conversion{Type: Float16}) }
	}
	checkRefusal(t, write(tinyRamp()), filepath.Join(t.TempDir(), "out.tif"), "ImageJ")
	spiked := tinyRamp()
	spiked.Data[0] = 1e9
	checkRefusal(t, write(spiked), filepath.Join(t.TempDir(), "out.mrc"), "float32")
}
