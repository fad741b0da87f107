package main

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

// enterRamp moves to a new folder with ramp.mrc, 6 x 4 x 5, whose values are their own indices.
func enterRamp(t *testing.T) {
	t.Chdir(t.TempDir())
	volume := mrcio.NewVolume(6, 4, 5)
	for i := range volume.Data {
		volume.Data[i] = float32(i)
	}
	must(t, mrcio.Write("ramp.mrc", volume, ""))
}

func decodePNG(t *testing.T, path string) image.Image {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(contents(t, path)))
	must(t, err)
	return picture
}

func TestSlicesWritesTheValues(t *testing.T) {
	enterRamp(t)
	succeed(t, strings.Fields("slices ramp.mrc -o xz.png --plane xz --slices 2-3 --bits 16 --black 0 --white 65535")...)
	if got, want := listing(t), []string{"ramp.mrc", "xz_0002.png", "xz_0003.png"}; !slices.Equal(got, want) {
		t.Fatalf("wrote %v, want %v", got, want)
	}
	// The top left pixel has the highest z.
	if got := decodePNG(t, "xz_0003.png"); got.Bounds().Size() != image.Pt(6, 5) || got.At(0, 0) != (color.Gray16{Y: (4*4 + 2) * 6}) {
		t.Errorf("the slice is %v, and starts with %v", got.Bounds(), got.At(0, 0))
	}
}

func TestSlicesWritesARowForEachVolume(t *testing.T) {
	enterRamp(t)
	succeed(t, strings.Fields("slices ramp.mrc --figure -o one.png")...)
	succeed(t, strings.Fields("slices ramp.mrc ramp.mrc --point 1,2,3 --label A -o two.png")...)
	one, two := decodePNG(t, "one.png").Bounds(), decodePNG(t, "two.png").Bounds()
	if one.Dx() != two.Dx() || 10*two.Dy() < 19*one.Dy() {
		t.Errorf("one row takes %v and two take %v", one, two)
	}
}

func TestSlicesRefuses(t *testing.T) {
	enterRamp(t)
	succeed(t, "slices", "ramp.mrc", "-o", "there.png")
	for line, word := range map[string]string{
		"-o out.png":                                "VOLUME.mrc",
		"absent.mrc -o out.png":                     "absent.mrc",
		"ramp.mrc -o there.png":                     "--force",
		"ramp.mrc -o out.tif":                       ".png",
		"ramp.mrc -o out.png --slices 4-6":          "1-5",
		"ramp.mrc -o out.png --plane zz":            "xz",
		"ramp.mrc -o out.png --bits 12":             "16",
		"ramp.mrc -o out.png --black NaN":           "--white",
		"ramp.mrc -o out.png --point 1,1,1":         "--figure",
		"ramp.mrc ramp.mrc -o out.png --point 1,1":  "6,4,5",
		"ramp.mrc ramp.mrc -o out.png --slices all": "--point",
	} {
		refuse(t, strings.Fields("slices "+line), word)
	}
	if got := listing(t); len(got) != 2 {
		t.Errorf("the refusals left %v", got)
	}
}

func TestTheOutputsEndingChoosesAFiguresFormat(t *testing.T) {
	enterRamp(t)
	for name, want := range map[string]string{"a.svg": ">ramp.mrc</text>", "a.pdf": "%PDF-"} {
		succeed(t, "slices", "ramp.mrc", "-o", name)
		if !bytes.Contains(contents(t, name), []byte(want)) {
			t.Errorf("%s lacks %s", name, want)
		}
	}
}
