package mrcio

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var angleLists = map[string]string{
	"plain":                  " -59.50\n0\n+3.25\n",
	"a title":                "Tilt angles of TS_01 (3 views)\n-59.5\n0\n3.25",
	"comments":               "# refined\n-59.5 # dark\n\n0\n3.25\n# end",
	"one line of commas":     "-59.5,0,3.25",
	"one line of spaces":     "-59.5 0 3.25\n",
	"a Python list":          "[-59.5, 0, 3.25]",
	"decimal commas":         "-59,5\n0\n3,25\n",
	"padded decimal commas":  "-59,50\n0,00\n3,25\n",
	"semicolons":             "angle;dose\n-59,5;3,1\n0,0;3,1\n3,25;3,1\n;\n",
	"one line, semicolons":   "-59,5; 0; 3,25",
	"quoted":                 "\"-59,5\"\n\"0,0\"\n\"3,25\"\n",
	"exponents":              "-5.950000e+01\n0.0E0\n325e-2\n",
	"more columns":           "-59.5 a.mrc\n0 b.mrc\n3.25 c.mrc\n",
	"row numbers":            "1\t-59.5\n2\t0\n3\t3.25\n",
	"a column by its title":  "file,Tilt angle (deg)\n7,-59.5\n3,0\n9,3.25\n",
	"names first":            "file;tilt;note\na 1.mrc;-59,5;\nb.mrc;0;dark\n;3,25;\n",
	"titles in a comment":    "# dose angle\n7 -59.5\n3 0\n9 3.25\n",
	"a row of units":         "dose,angle\ne/A2,deg\n7,-59.5\n3,0\n9,3.25\n",
	"an empty first column":  ",-59.5\n,0\n,3.25\n",
	"a trailing comma":       "-59.5,0,3.25,\n",
	"a note on one row":      "-59.5\n0 dark\n3.25\n",
	"a title of words":       "Tilt angle list\n-59.5 2 3\n0 1 3\n3.25 3 3\n",
	"degree signs":           "-59.5°\n0°\n3.25°\n",
	"a Windows-1252 comment": "# \xe0 la main\n-59.5\n0\n3.25\n",
}

func TestAngleListsAsPeopleTypeThem(t *testing.T) {
	for name, text := range angleLists {
		if got, err := ReadAngles(saved(t, text)); !slices.Equal(got, []float64{-59.5, 0, 3.25}) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestBadAngleListsAreRefused(t *testing.T) {
	for text, cause := range map[string]string{
		"":                                        "empty",
		"angle\n":                                 "holds no angles",
		"-3\n0\nthree\n":                          `line 3: "three"`,
		"angle\nNaN\n0\n3\n":                      `line 2: "NaN"`,
		"(3.0)\n0\n3\n":                           `line 1: "(3.0)"`,
		"\x963\n0\xb0\n":                          "save the file as UTF-8",
		"-3\n1e999\n":                             "not a number",
		",2\n0.5,1\n3.5,3\n":                      "line 1: the value in column 1 is missing",
		"1,-3.5,2\n2,,2\n3,3.5,2\n":               "line 2: the value in column 2 is missing",
		"-3.5\t2\n\t1\n3.5\t3\n":                  "line 2: the value in column 1 is missing",
		"-3;2;1\n;1;1\n3;3;1\n":                   "line 2: the value in column 1 is missing",
		"-3.5 2 1.5\n   1 1.5\n3.5 3 1.5\n":       "line 2: it has 2 numbers where line 1 has 3",
		"view,tilt,dose\n1,#DIV/0!,3\n2,0,3\n":    `line 2: "#DIV/0!"`,
		"view\ttilt\tdose\n1\t0\t3\n2\t#N/A\t3\n": `line 3: "#N/A"`,
		"#VALUE!\n0\n3\n":                         `line 1: "#VALUE!"`,
		"-3 1\n#REF! 2\n3 3\n":                    `line 2: "#REF!"`,
		"1;-3\n2;####\n3;3\n":                     `line 2: "####"`,
		"-59,12\n0,34\n3,56\n":                    "decimal comma or two columns",
		"\x40\x00\x00\x00\x40\x00":                "not a text file",
	} {
		checkRefusal(t, ReadAngles, saved(t, text), cause)
	}
	checkRefusal(t, ReadAngles, saved(t, strings.Repeat("1\n", maxTextBytes)), "too large")
}

func TestTiltsSurviveAnyWayOfSaving(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		want := Tilts{Angles: rapid.SliceOfN(hundredths(90), 2, 50).Draw(r, "angles")}
		want.Order = permutation(r, len(want.Angles))
		format := rapid.SampledFrom([]string{"%8.2f %5.0f %8.2f\n", "%.2f,%.0f,%.2f\n", "%.6e\t%.6e\t%.6e\n"}).Draw(r, "format")
		first, text := rapid.IntRange(0, 1).Draw(r, "first"), ""
		for view, angle := range want.Angles {
			want.Doses = append(want.Doses, float64(view+1)/4)
			text += fmt.Sprintf(format, angle, float64(first+want.Order[view]), want.Doses[view])
		}
		if !strings.Contains(text, ",") && rapid.Bool().Draw(r, "decimal commas") {
			text = strings.ReplaceAll(text, ".", ",")
		}
		if got, err := parseTilts(asPeopleSaveIt(r, text)); !reflect.DeepEqual(got, want) {
			r.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

func TestRemovedViewsStillCountTowardsTheDose(t *testing.T) {
	got := must(ReadTilts(saved(t, "-3 4 2\n0 1 2\n3 2 2\n6 5 2\n")))
	if !slices.Equal(got.PriorDoses, []float64{6, 0, 2, 8}) || !slices.Equal(got.Order, []int{2, 0, 1, 3}) {
		t.Errorf("got %+v", got)
	}
}

func TestWrittenAnglesReadBack(t *testing.T) {
	path, want := saved(t, ""), []float64{3, -59.9876, 0}
	must(0, WriteAngles(path, want))
	if got := must(ReadAngles(path)); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func checkTilts(t *testing.T, tilts Tilts) {
	count := len(tilts.Angles)
	if count == 0 || !allFinite(slices.Concat(tilts.Angles, tilts.Doses)...) || tilts.Doses != nil && len(tilts.Doses) != count ||
		tilts.Order != nil && (len(tilts.Order) != count || !namesEachOnce(tilts.Order)) {
		t.Fatalf("accepted %+v", tilts)
	}
}

func FuzzTilts(f *testing.F) {
	for _, text := range angleLists {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		if tilts, err := parseTilts(raw); err == nil {
			checkTilts(t, tilts)
		}
	})
}
