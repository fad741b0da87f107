package render

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"encoding/xml"
	"image"
	"image/color"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"gonum.org/v1/gonum/spatial/r3"
)

const awkwardHeading = "<b>5 Å & 2 µm</b> − 60° 🙂"

// writtenPage returns the file of a page of 2 x 2 inches, whose slice has 4 pixels a voxel and grey levels of ten times x.
func writtenPage(t *testing.T, name string) []byte {
	volume := volumeOf(20, 20, 1, func(x, _, _ int) float64 { return float64(10 * x) })
	volume.VoxelSize = 10
	scene := Whole(volume, 0, Contrast{White: 255})
	red := color.RGBA{R: 255, A: 255}
	scene.Markers = &Markers{
		{Centre: r3.Vec{X: 45, Y: 145}, Radius: 20, Colour: red},
		{Centre: r3.Vec{X: 45, Y: 145, Z: 30}, Radius: 20, Colour: red}, // above the slice
		{Centre: r3.Vec{X: 450}, Radius: 20, Colour: red},               // beside the panel
	}
	panel := Panel{Area: image.Rect(10, 30, 90, 110), Scene: scene, Heading: awkwardHeading, Caption: "XY", ScaleBar: true}
	path := filepath.Join(t.TempDir(), name)
	if err := (Page{Size: image.Pt(200, 200), Em: 12, Panels: []Panel{panel}}).Write(path, 100); err != nil {
		t.Fatal(err)
	}
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestAnSVGHasTextAndShapesOverAPlainSlice(t *testing.T) {
	type circle struct {
		X      float64 `xml:"cx,attr"`
		Y      float64 `xml:"cy,attr"`
		Radius float64 `xml:"r,attr"`
	}
	var document struct {
		Width   string   `xml:"width,attr"`
		Texts   []string `xml:"text"`
		Circles []circle `xml:"g>circle"`
		Rects   []struct {
			Width int `xml:"width,attr"`
		} `xml:"rect"`
		Image struct {
			Link string `xml:"href,attr"`
		} `xml:"image"`
	}
	if err := xml.Unmarshal(writtenPage(t, "a.svg"), &document); err != nil {
		t.Fatal(err)
	}
	if bar := document.Rects[len(document.Rects)-1]; document.Width != "144.000pt" || bar.Width != 20 {
		t.Errorf("it is %s wide, with a scale bar of %d pixels", document.Width, bar.Width)
	}
	if !slices.Equal(document.Texts, []string{awkwardHeading, "XY", "5 nm"}) || !slices.Equal(document.Circles, []circle{{30, 50, 8}}) {
		t.Errorf("it has the texts %q and the circles %v", document.Texts, document.Circles)
	}
	encoded := strings.TrimPrefix(document.Image.Link, "data:image/png;base64,")
	slice, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	if err != nil {
		t.Fatal(err)
	}
	for i := range 80 * 80 {
		if x, y := i%80, i/80; slice.At(x, y) != (color.Gray{Y: uint8(x / 4 * 10)}) {
			t.Fatalf("the slice has %v at %d, %d", slice.At(x, y), x, y)
		}
	}
}

func TestAPDFHasItsSizeAndItsTextInUnicode(t *testing.T) {
	file := writtenPage(t, "a.PDF")
	_, firstStream, _ := bytes.Cut(file, []byte("stream\n"))
	inflater, err := zlib.NewReader(bytes.NewReader(firstStream))
	if err != nil {
		t.Fatal(err)
	}
	drawing, _ := io.ReadAll(inflater)
	heading, _ := binary.Append(nil, binary.BigEndian, utf16.Encode([]rune(strings.TrimSuffix(awkwardHeading, "🙂"))))
	if !bytes.Contains(file, []byte("/MediaBox [0 0 144.00 144.00]")) || !bytes.Contains(drawing, heading) {
		t.Errorf("it has another size, or lacks the heading: %q", drawing)
	}
}

func TestALongNoteBreaksBeforeItReachesTheNext(t *testing.T) {
	const note = "Black −0.357, white 0.355, low-pass 10 nm"
	panels := []Panel{{Area: image.Rect(0, 0, 100, 100), Note: note}, {Area: image.Rect(100, 0, 400, 100), Note: note}}
	page := Arrange(panels, 640, 10)
	narrow, wide := page.Panels[0], page.Panels[1]
	if !slices.Equal(narrow.noteLines(), []string{"Black −0.357, white 0.355, ", "low-pass 10 nm"}) || wide.Note != note {
		t.Errorf("the notes are %q and %q", narrow.Note, wide.Note)
	}
	if narrow.Area.Min.Y < 25 {
		t.Errorf("two lines of 10 pixels have only %d", narrow.Area.Min.Y)
	}
}
