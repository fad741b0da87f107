package mrcio

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func dm4Entry(kind byte, name string, body []byte) []byte {
	entry := append(binary.BigEndian.AppendUint16([]byte{kind}, uint16(len(name))), name...)
	return append(binary.BigEndian.AppendUint64(entry, uint64(len(body))), body...)
}

func dm4Group(entries ...[]byte) []byte {
	return append(binary.BigEndian.AppendUint64([]byte{0, 1}, uint64(len(entries))), slices.Concat(entries...)...)
}

// dm4Of builds a file with a thumbnail and one image.
func dm4Of(width, height uint32, samples []float32) []byte {
	number := func(name string, value uint32) []byte {
		kind := must(binary.Append([]byte("%%%%"), binary.BigEndian, []uint64{1, 5}))
		return dm4Entry(21, name, binary.LittleEndian.AppendUint32(kind, value))
	}
	image := func(dataType uint32, samples []float32) []byte {
		array := must(binary.Append([]byte("%%%%"), binary.BigEndian, []uint64{3, 20, 6, uint64(len(samples))}))
		return dm4Entry(20, "", dm4Group(dm4Entry(20, "ImageData", dm4Group(
			dm4Entry(21, "Data", must(binary.Append(array, binary.LittleEndian, samples))),
			number("DataType", dataType),
			dm4Entry(20, "Dimensions", dm4Group(number("", width), number("", height)))))))
	}
	root := dm4Group(number("Other", 7), dm4Entry(20, "ImageList", dm4Group(image(23, []float32{9}), image(2, samples))))
	return append([]byte{0, 0, 0, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}, root...)
}

func TestGainReferences(t *testing.T) {
	dm4 := dm4Of(3, 2, []float32{1, 2, 3, 4, 5, 6})
	if got := must(ReadGain(saved(t, dm4))); got.NX != 3 || !slices.Equal(got.Data, []float32{4, 5, 6, 1, 2, 3}) {
		t.Errorf("DM4: got %v", got)
	}
	want := []float32{0, 0, 9, 10.25, 0, 0, 0, 0, 7.25, 8.5, 0, 0, 0, 0, 0, 0, 0, 0, 2.75, 3, 3.75, 5, 0, 0, 1, 0, 2, 3.25, 0, 0}
	if got := must(ReadGain("testdata/defects.gain")); !slices.Equal(got.Data, want) {
		t.Errorf(".gain: got %v, want %v", got.Data, want)
	}
	checkRefusal(t, ReadGain, saved(t, dm4[:len(dm4)-40]), "cut off")
	checkRefusal(t, ReadGain, saved(t, dm4Of(16000, 16000, []float32{1})), "claims a size of 16000 x 16000")
	checkRefusal(t, ReadGain, "testdata/lzw_uint8.tif", "2 frames")
}

func FuzzGain(f *testing.F) {
	f.Add(dm4Of(3, 2, []float32{1, 2, 3, 4, 5, 6}))
	f.Add(must(os.ReadFile("testdata/defects.gain")))
	f.Fuzz(func(t *testing.T, raw []byte) {
		gain, err := parseGain(bytes.NewReader(raw), int64(len(raw)))
		if err == nil && (len(gain.Data) != gain.NX*gain.NY || len(gain.Data) == 0) {
			t.Fatalf("accepted %d samples as %d x %d", len(gain.Data), gain.NX, gain.NY)
		}
	})
}

const smallDefects = `CameraSizeX 8
CameraSizeY 6
K2Type 1
WasScaled 1
RotationAndFlip 7
UsableArea 0 1 4 0
BadColumns 7
PartialBadRow 0 1 5 6
BadPixels 2 2
`

func TestDefects(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		defects, err := parseDefects(asPeopleSaveIt(r, smallDefects))
		if err != nil {
			r.Fatal(err)
		}
		picture := bytes.Repeat([]byte("."), 48)
		for index := range defects.Pixels() {
			picture[index] = '#'
		}
		want := "########" + "#......#" + "#.##...#" + "#.##...#" + "#......#" + "#....###"
		if string(picture) != want || defects.Orientation != 7 {
			r.Fatalf("got %s, want %s", picture, want)
		}
	})
	checkRefusal(t, ReadDefects, saved(t, "10 20 1 1\n"), "CameraSizeX")
	checkRefusal(t, ReadDefects, saved(t, smallDefects+"BadPixels 1 2 3\n"), "line 10")
	checkRefusal(t, ReadDefects, saved(t, smallDefects+"BadRows 1.5\n"), "whole number")
	checkRefusal(t, ReadDefects, saved(t, "CameraSizeX 99999\nCameraSizeY 99999\n"), "claims a camera")
}

func FuzzDefects(f *testing.F) {
	f.Add([]byte(smallDefects))
	f.Fuzz(func(t *testing.T, raw []byte) {
		defects, err := parseDefects(raw)
		if err != nil || defects.Width*defects.Height > 1<<20 {
			return
		}
		for index := range defects.Pixels() {
			if index < 0 || index >= defects.Width*defects.Height {
				t.Fatalf("pixel %d lies outside %+v", index, defects)
			}
		}
	})
}

func TestAnMdocNamesItsMovies(t *testing.T) {
	mdoc := must(parseMdoc([]byte(strings.Join([]string{
		"GainReference = gain.dm4",
		"[ZValue = 0]", "TiltAngle = 0", `SubFramePath = X:\grid#2\a.tif`, "NumSubFrames = 8", "FrameDosesAndNumber = 0.25 6 0.5 2",
		"[ZValue = 1]", "TiltAngle = 3", `SubFramePath = \\server\b.tif`, "DefectFile = bad.txt", "ExposureDose = 3",
	}, "\n"))))
	want := []Exposure{{"X:/grid#2/a.tif", "gain.dm4", "", 8}, {"//server/b.tif", "gain.dm4", "bad.txt", 0}}
	if !reflect.DeepEqual(mdoc.Exposures, want) || !slices.Equal(mdoc.Doses, []float64{2.5, 3}) {
		t.Errorf("got %+v and doses of %v", mdoc.Exposures, mdoc.Doses)
	}
}

func TestAStackWrittenBySections(t *testing.T) {
	for mode, want := range map[int][]float32{1: {-3, 32767, 5, 0}, 6: {0, 40000, 5, 0}, 2: {-2.75, 40000, 4.5, 0.25}} {
		path := filepath.Join(t.TempDir(), "stack.mrc")
		writer := must(CreateStack(path, Volume{NX: 2, NY: 1, VoxelSize: 3}, mode, "sums"))
		must(0, writer.Append([]float32{-1.375, 20000}, 2))
		must(0, writer.Append([]float32{4.5, 0.25}, 1))
		must(0, writer.Close())
		got, header := must(Read(path)), must(ReadHeader(path))
		highest := math.Float32frombits(binary.LittleEndian.Uint32(must(os.ReadFile(path))[80:]))
		if !slices.Equal(got.Data, want) || got.NZ != 2 || got.VoxelSize != 3 || !header.IsStack || highest != want[1] {
			t.Errorf("mode %d: got %v with a maximum of %g, want %v", mode, got, highest, want)
		}
	}
}
