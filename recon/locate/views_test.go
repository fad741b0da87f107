package locate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

// acquired are the angles of a small series, in the order of its .mdoc.
var acquired = []float64{0, 3, -3, 6, -6}

// enterSession moves to a new folder. A name with verbs stands for a file for each view, and is given its count and its angle.
// Each TS.mrc.mdoc names the movies TS_000_0.0.tif and so on, and each plain.mdoc names none. Files in a folder named sums have one image.
func enterSession(t *testing.T, names string) {
	t.Chdir(t.TempDir())
	for pattern := range strings.FieldsSeq(names) {
		for view, angle := range acquired {
			name := pattern
			if strings.Contains(pattern, "%") {
				name = fmt.Sprintf(pattern, view, angle)
			} else if view > 0 {
				break
			}
			if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
				t.Fatal(err)
			}
			if err := writeSessionFile(name); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func writeSessionFile(name string) error {
	text := ""
	switch {
	case strings.Contains(name, "sums/"):
		return mrcio.WriteConverted(name, mrcio.NewVolume(8, 8, 1), "", mrcio.Conversion{})
	case KindOf(name) == Stack:
		return mrcio.WriteConverted(name, mrcio.NewVolume(8, 8, 5), "", mrcio.Conversion{})
	case KindOf(name) == Mdoc:
		for view, angle := range acquired {
			text += fmt.Sprintf("[ZValue = %d]\nTiltAngle = %g\nDateTime = 03-Mar-25 10:0%[1]d:00\n", view, angle)
			if !strings.Contains(name, "plain") {
				text += fmt.Sprintf("SubFramePath = X:\\raw\\%s_%03d_%.1f.tif\nGainReference = ref.dm4\n", Stem(name), view, angle)
			}
		}
	default:
		text = "0\n3\n-3\n6\n-6\n"
	}
	return os.WriteFile(name, []byte(text), 0o666)
}

func TestFindAFileForEachView(t *testing.T) {
	const movies = "TS_%03d_%.1f.tif"
	for _, test := range []struct {
		names, open  string
		main, second string // the second view's file; empty for a stack
	}{
		{"TS.mrc.mdoc " + movies, ".", "TS.mrc.mdoc", "TS_001_3.0.tif"},
		{"TS.mrc.mdoc any/" + movies, "TS.mrc.mdoc", "TS.mrc.mdoc", "any/TS_001_3.0.tif"},
		{"TS.mrc.mdoc frames/" + movies, "frames", "TS.mrc.mdoc", "frames/TS_001_3.0.tif"},
		{"TS.mrc.mdoc frames/" + movies, "frames/TS_002_-3.0.tif", "TS.mrc.mdoc", "frames/TS_001_3.0.tif"},
		{"mdocs/TS.mrc.mdoc raw/" + movies, ".", "mdocs/TS.mrc.mdoc", "raw/TS_001_3.0.tif"},
		{"TS.mrc.mdoc TS_%03d_%.1f.mrc", ".", "TS.mrc.mdoc", "TS_001_3.0.mrc"},
		{"TS.mrc.mdoc sums/TS_%03d_%.1f_sum.mrc", ".", "TS.mrc.mdoc", "sums/TS_001_3.0_sum.mrc"},
		{"TS.mrc.mdoc sums/TS_%03d_%.1f.mrc tif/" + movies, ".", "TS.mrc.mdoc", "tif/TS_001_3.0.tif"},
		{"TS.mrc.mdoc TS_000_0.0.tif", ".", "TS.mrc.mdoc", "TS_001_3.0.tif"},
		{"plain.mdoc sums/tilt_%d_%.0f.mrc", ".", "plain.mdoc", "sums/tilt_1_3.mrc"},

		// The microscope's own stack yields to a whole set of movies, unless it is named or has been worked on.
		{"TS.mrc TS.mrc.mdoc " + movies, ".", "TS.mrc.mdoc", "TS_001_3.0.tif"},
		{"TS.mrc TS.mrc.mdoc " + movies, "TS.mrc", "TS.mrc", ""},
		{"TS.mrc TS.xf TS.mrc.mdoc " + movies, ".", "TS.mrc", ""},
		{"TS.mrc TS.xf TS.mrc.mdoc " + movies, "TS_004_-6.0.tif", "TS_000_0.0.tif", "TS_001_3.0.tif"},
		{"TS.mrc TS.mrc.mdoc TS_000_0.0.tif", ".", "TS.mrc", ""},
		{"TS.mrc TS.mrc.mdoc sums/TS_%03d_%.1f.mrc", ".", "TS.mrc", ""},

		{movies, ".", "TS_004_-6.0.tif", "TS_002_-3.0.tif"},
		{"P_1_%03d[%.2f]_fractions.mrc", ".", "P_1_004[-6.00]_fractions.mrc", "P_1_002[-3.00]_fractions.mrc"},
		{"s_%05d_%.1f_Oct08_07.3%[1]d.05.tif", ".", "s_00004_-6.0_Oct08_07.34.05.tif", "s_00002_-3.0_Oct08_07.32.05.tif"},
		{"TS_01_%[2]v.0.mrc TS_02_%[2]v.0.mrc", "TS_02_0.0.mrc", "TS_02_-6.0.mrc", "TS_02_-3.0.mrc"},
		{"a_%d_%.1f.mrc a_%d_%.1f_DW.mrc a_%d_%.1f_EVN.mrc", ".", "a_4_-6.0.mrc", "a_2_-3.0.mrc"},

		{"TS.tif TS.tlt picture.tif", ".", "TS.tif", ""},
		{"series.tiff tilt_angles.txt", ".", "series.tiff", ""},
		{"TS.mrc TS.tif TS.tlt", ".", "TS.mrc", ""},
	} {
		t.Run(test.names+" from "+test.open, func(t *testing.T) {
			enterSession(t, test.names)
			files, err := Find(filepath.FromSlash(test.open))
			second := ""
			if files.Views != nil {
				second = filepath.ToSlash(files.Views.Paths[1])
			}
			if err != nil || filepath.ToSlash(files.Stack) != test.main || second != test.second {
				t.Fatalf("got %s with %q and %v, want %s with %q", files.Stack, second, err, test.main, test.second)
			}
			if again, err := Find(files.Stack); err != nil || !slices.Equal(again.Views.All(), files.Views.All()) {
				t.Errorf("opening %s gave %v and %v", files.Stack, again.Views, err)
			}
		})
	}
}

func TestFindTheCamerasFiles(t *testing.T) {
	for beside, want := range map[string]string{
		"frames/ref.dm4 frames/gain.mrc":    "frames/ref.dm4",
		"ref.mrc frames/defects_TS.txt":     "ref.mrc frames/defects_TS.txt",
		"gains/a.gain gains/CountRef_b.dm4": "gains/a.gain gains/CountRef_b.dm4",
		"frames/other.mrc":                  "frames/ref.dm4",
	} {
		enterSession(t, "TS.mrc.mdoc frames/TS_%03d_%.1f.tif "+beside)
		files, err := Find(".")
		if got := filepath.ToSlash(strings.Join(files.Views.All()[len(acquired):], " ")); err != nil || got != want {
			t.Errorf("%s: got %q and %v, want %q", beside, got, err, want)
		}
	}
}

func TestASessionHasASeriesForEachMdoc(t *testing.T) {
	enterSession(t, "A.mrc A.mrc.mdoc A_%03d_%.1f.mrc B.mrc.mdoc B_%03d_%.1f.mrc C_%03d_%.1f.mrc lost.mrc.mdoc")
	if got, want := FindSeries("."), []string{"A.mrc.mdoc", "B.mrc.mdoc", "C_004_-6.0.mrc"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if i := slices.IndexFunc(Survey("."), func(entry Entry) bool { return entry.Role != Series && entry.Role != Part }); i >= 0 {
		t.Errorf("a movie is listed as %v", Survey(".")[i])
	}
	if name := NameOf("C_004_-6.0.mrc"); name != "C" {
		t.Errorf("the series is named %s", name)
	}
	if _, err := Find("."); err == nil || !strings.Contains(err.Error(), "A.mrc.mdoc, B.mrc.mdoc") {
		t.Errorf("got %v for the folder", err)
	}
}

func TestMissingMoviesAreNamed(t *testing.T) {
	enterSession(t, "TS.mrc.mdoc")
	if _, err := Find("."); err == nil || !strings.Contains(err.Error(), "TS_000_0.0.tif") {
		t.Errorf("got %v", err)
	}
}
