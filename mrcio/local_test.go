package mrcio

import (
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// smallLocal has two patches of three views, with lists that wrap.
const smallLocal = `2 1 16 20 24 28 1 10.5 1
0.10 0.20
0.30
-1.00 -2.00 -3.00
0.01 0.02 0.03 0.04
0.05 0.06
1.0 0.0 0.0 1.0 0.5 -0.5
1.0 0.0 0.0 1.0 1.5 -1.5
1.0 0.1 -0.1 1.0 2.5 -2.5
0.40 0.50 0.60
-4.00 -5.00 -6.00
0.07 0.08 0.09 0.10 0.11 0.12
1.0 0.0 0.0 1.0 3.5 -3.5
1.0 0.2 -0.2 1.0 4.5 -4.5
1.0 0.0 0.0 1.0 5.5 -5.5
`

func TestLocalAlignmentSurvivesAnyWayOfSaving(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text := strings.ReplaceAll(smallLocal, ".", rapid.SampledFrom([]string{".", ","}).Draw(r, "decimal mark"))
		got, err := parseLocalAlignment(asPeopleSaveIt(r, text))
		if err != nil || len(got.Patches) != 2 || len(got.Patches[1]) != 3 {
			r.Fatalf("got %+v, %v", got, err)
		}
		want := LocalView{0.5, -5, [2]float64{0.09, 0.1}, Transform{[2][2]float64{{1, 0.2}, {-0.2, 1}}, [2]float64{4.5, -4.5}}}
		if !reflect.DeepEqual(got, &LocalAlignment{[2]int{2, 1}, [2]float64{16, 20}, [2]float64{24, 28}, 10.5, got.Patches}) ||
			got.Patches[1][1] != want {
			r.Fatalf("got %+v", got)
		}
	})
}

func TestLocalAlignmentWithOnlyItsGrid(t *testing.T) {
	got := must(ReadLocalAlignment(saved(t, "1 1 8 8 9 9\n0.5\n1 0 0 1 2 3\n")))
	if view := got.Patches[0][0]; got.PixelSize != 0 || view.Tilt != 0.5 || view.XTilt != 0 || view.Transform.D != [2]float64{2, 3} {
		t.Errorf("got %+v", got)
	}
}

func TestBadLocalAlignmentsAreRefused(t *testing.T) {
	for cause, edit := range map[string][2]string{
		"cut off":         {"1.0 0.0 0.0 1.0 5.5 -5.5\n", ""},
		"not the grid":    {"2 1 16", "0.9 1 16"},
		"line 3":          {"0.30", "x"},
		"far too large":   {"-5.00", "-50.0"},
		"lost a line":     {"0.06\n1.0", "0.06 1.0\n"},
		"would collapse":  {"1.0 0.1 -0.1 1.0", "0.0 0.1 -0.1 0.0"},
		"holds no local ": {smallLocal, ""},
	} {
		checkRefusal(t, ReadLocalAlignment, saved(t, strings.Replace(smallLocal, edit[0], edit[1], 1)), cause)
	}
}

func TestAHugeLocalFileIsRefusedBeforeItIsParsed(t *testing.T) {
	const size = 24 << 20
	for _, unit := range []string{"0 ", "0\n", "\n", "x ", strings.Repeat("0 ", 99) + "\n"} {
		path := saved(t, "1 1 0 0 1 1 0 0 1\n"+strings.Repeat(unit, size/len(unit)))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		checkRefusal(t, ReadLocalAlignment, path, "than any local alignment")
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 2*size {
			t.Fatalf("a file of %.4q took %d MiB", unit, used>>20)
		}
	}
}

func TestZFactors(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		got, err := parseZFactors(asPeopleSaveIt(r, "0.01 -0.02\n-0.03 0.004\n"))
		if err != nil || !slices.Equal(got, [][2]float64{{0.01, -0.02}, {-0.03, 0.004}}) {
			r.Fatalf("got %v, %v", got, err)
		}
	})
	for text, cause := range map[string]string{"": "empty", "0.1 0.1\n0.1\n": "line 2", "-60.0 1.0\n": "no z factors"} {
		checkRefusal(t, ReadZFactors, saved(t, text), cause)
	}
}

func FuzzLocalAlignment(f *testing.F) {
	f.Add([]byte(smallLocal))
	f.Fuzz(func(t *testing.T, raw []byte) {
		local, err := parseLocalAlignment(raw)
		if err != nil {
			return
		}
		if len(local.Patches) != local.Count[0]*local.Count[1] || len(local.Patches[0]) == 0 || !(min(local.Step[0], local.Step[1]) > 0) {
			t.Fatalf("accepted %+v", local)
		}
		for _, patch := range local.Patches {
			for _, view := range patch {
				checkTransforms(t, []Transform{view.Transform})
				if len(patch) != len(local.Patches[0]) || !allFinite(view.Tilt, view.XTilt, view.ZFactors[0], view.ZFactors[1]) {
					t.Fatalf("accepted %+v", local)
				}
			}
		}
	})
}

func FuzzZFactors(f *testing.F) {
	f.Add([]byte("0.01 -0.02\n-0.03 0.004\n"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		factors, err := parseZFactors(raw)
		if err == nil && (len(factors) == 0 || slices.ContainsFunc(factors, func(pair [2]float64) bool { return !allFinite(pair[:]...) })) {
			t.Fatalf("accepted %v", factors)
		}
	})
}
