package mrcio

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const (
	imodDefocus2 = "1 1 -30.00 -30.00 3000.0 2\n2 4 -15.00 15.00 3200.0\n5 5 30.00 30.00 3300.0\n"
	imodDefocus3 = "39 0 0. 0. 0. 3\n1 1 -30.00 -30.00 3100.0 2900.0 0.5 60.0 0.02\n5 5 30.00 30.00 3500.0 3300.0 -0.5 80.0 0.02\n"
	ctffindTable = `# Pixel size: 2.000 Angstroms ; acceleration voltage: 200.0 keV ; spherical aberration: 1.40 mm ; ` +
		`amplitude contrast: 0.10
1.000000 30500.0 29500.0 45.0 0.0 0.01 9.5
2.000000 31500.0 30500.0 45.0 0.0 0.01 9.5
3.000000 0.0 0.0 0.0 0.0 0.0 0.0
4.000000 33500.0 32500.0 45.0 0.0 0.01 9.5
5.000000 34500.0 33500.0 45.0 0.0 0.01 9.5
`
)

var fiveAngles = []float64{-30, -15, 0, 15, 30}

func forViews(file *DefocusFile, angles []float64) (defoci []Defocus, hand int, err error) {
	matched, err := file.Match(angles)
	if err != nil {
		return nil, 0, err
	}
	return matched.Defoci(), matched.Hand, nil
}

func meansInNanometres(defoci []Defocus) (means []float64) {
	for _, d := range defoci {
		means = append(means, math.Round(d.Mean/10))
	}
	return means
}

func TestDefocusFilesGiveEachViewItsOwn(t *testing.T) {
	for name, c := range map[string]struct {
		text         string
		angles, want []float64
		hand         int
	}{
		"version 1, low by 1": {"0 0 -30 -30 3000\n2 2 0 0 3200\n", fiveAngles, []float64{3000, 3100, 3200, 3200, 3200}, 1},
		"version 2":           {imodDefocus2, fiveAngles, []float64{3000, 3100, 3200, 3250, 3300}, 1},
		"levelled since":      {imodDefocus2, []float64{-15, 0, 15, 30, 45}, []float64{3000, 3100, 3200, 3250, 3300}, 1},
		"negated angles":      {imodDefocus2, []float64{30, 15, 0, -15, -30}, []float64{3000, 3100, 3200, 3250, 3300}, -1},
		"sorted and thinned":  {imodDefocus2, []float64{0, 30, -30, 15}, []float64{3200, 3300, 3000, 3250}, 1},
		"flagged, then sorted": {"16 0 0. 0. 0. 3\n1 1 0 0 3200\n2 2 30 30 3300\n3 3 -30 -30 3000\n", fiveAngles,
			[]float64{3000, 3100, 3200, 3250, 3300}, -1},
		"AreTomo3's": {"1 0 0.0 0.0 0.0 3\n1 1 -30 -30 2900 3100 5\n2 2 -15 -15 0 0 0\n5 5 30 30 3300 3500 5\n", fiveAngles,
			[]float64{3000, 3100, 3200, 3300, 3400}, -1},
		"version 3": {imodDefocus3, fiveAngles, []float64{3000, 3100, 3200, 3300, 3400}, 1},
		"CTFFIND4":  {ctffindTable, fiveAngles, []float64{3000, 3100, 3200, 3300, 3400}, 0},
	} {
		t.Run(name, rapid.MakeCheck(func(r *rapid.T) {
			defoci, hand, err := forViews(must(parseDefocus(asPeopleSaveIt(r, c.text), false)), c.angles)
			if got := meansInNanometres(defoci); err != nil || hand != c.hand || !slices.Equal(got, c.want) {
				r.Fatalf("got %v, a hand of %d and %v", got, hand, err)
			}
		}))
	}
}

func TestDefocusFilesKeepTheirUnits(t *testing.T) {
	got := must(parseDefocus([]byte(imodDefocus3), false)).Rows[0].Defocus
	if got.Azimuth = math.Round(got.Azimuth); got != (Defocus{30000, 2000, 29, 60, 0.002}) {
		t.Errorf("version 3 gave %+v", got)
	}
	table := must(parseDefocus([]byte(ctffindTable), false))
	if got := table.Rows[0].Defocus; got != (Defocus{30000, 1000, 45, 0, 0}) || *table.Voltage != 200 || *table.Cs != 1.4 ||
		*table.AmplitudeContrast != 0.1 {
		t.Errorf("the table gave %+v", table)
	}
}

func TestBadDefocusFilesAreRefused(t *testing.T) {
	for text, cause := range map[string]string{
		"":                          "empty",
		"1 1 0 0 3.5 2\n":           "in nm",
		"1 1 0 0 -3500 2\n":         "underfocus positive",
		"1 1 0 0 3500 3400 12\n":    "first line may be missing",
		"1 0 0. 0. 0. 3\n1 1 0 0 9": "cut off",
		imodDefocus2 + "6 6 45 45 3300 3200 12\n":        "more than the 5",
		strings.Replace(ctffindTable, "4.000", "2.0", 1): "not a new view",
	} {
		checkRefusal(t, ReadDefocus, saved(t, text), cause)
	}
	for _, text := range []string{imodDefocus2, ctffindTable} {
		if _, _, err := forViews(must(parseDefocus([]byte(text), false)), []float64{40, 50}); err == nil {
			t.Errorf("%q fitted another stack", text)
		}
	}
}

func TestWrittenDefocusReadsBack(t *testing.T) {
	for _, d := range []Defocus{{Mean: 31234}, {31234, 800, -35.5, 0, 0}, {5000, 800, 10, 75, 0.002}} {
		for _, hand := range []int{1, -1, 0} {
			path := filepath.Join(t.TempDir(), "a.defocus")
			must(0, WriteDefocus(path, slices.Repeat([]Defocus{d}, 5), fiveAngles, hand))
			file := must(ReadDefocus(path))
			defoci, got, err := forViews(file, fiveAngles)
			if err != nil || got != hand || len(file.Rows) != 5 || defoci[1] != d {
				t.Errorf("%+v with a hand of %d came back as %+v, %d, %v", d, hand, defoci, got, err)
			}
		}
	}
}

func FuzzDefocus(f *testing.F) {
	for _, text := range []string{imodDefocus2, imodDefocus3, ctffindTable} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		file, err := parseDefocus(raw, false)
		if err != nil {
			return
		}
		defoci, _, err := forViews(file, fiveAngles)
		for _, d := range defoci {
			if err != nil || !allFinite(d.Astigmatism, d.Azimuth, d.PhaseShift, d.CutOn) || !(d.Mean >= 0 && d.Mean <= MaxDefocus+1) {
				t.Fatalf("accepted %+v", d)
			}
		}
	})
}
