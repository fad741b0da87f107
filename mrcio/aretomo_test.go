package mrcio

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const smallAln = `# AreTomo Alignment
# RawSize = 200 100 3
# DarkFrame = 0 1 -30.00
# BetaOffset = 1.5
# Thickness = 80
# SEC ROT GMAG TX TY SMEAN SFIT SCALE BASE TILT
2 90 1 3 4 1 1 1 0 0.00
3 0 1 3 4 1 1 1 0 30.00
# Local Alignment
0 0 -55.4 -80.0 -10.0 2.4 1.0
0 1 55.4 -80.0 -2.0 0.4 1.0
1 0 -50.0 -80.0 3.0 4.0 1.0
1 1 50.0 -80.0 99.0 99.0 0.0
`

func TestAreTomo(t *testing.T) {
	got := must(ReadAreTomo(saved(t, smallAln)))
	quarter := [2][2]float64{{0, 1}, {-1, 0}}
	want := []Transform{{A: quarter}, {quarter, [2]float64{-4, 3}}, {[2][2]float64{{1, 0}, {0, 1}}, [2]float64{-3, -4}}}
	if !sameTransforms(got.Transforms, want) || !slices.Equal(got.Angles, []float64{-30, 0, 30}) || !slices.Equal(got.Dark, []int{0}) ||
		got.RawSize != [2]int{200, 100} || got.BetaOffset != 1.5 || got.Thickness != 80 {
		t.Errorf("got %+v", got)
	}
	for cause, edit := range map[string][2]string{
		"cut off or abridged":  {"100 3", "100 4"},
		"each view once":       {"\n3 0", "\n2 0"},
		"9 of the 10":          {" 30.00\n", "\n"},
		"RawSize must be":      {"200", "-200"},
		"alignment has 3 rows": {"1 1 50.0 -80.0 99.0 99.0 0.0\n", ""},
		"6 of the 7":           {" 99.0 0.0", " 9"},
		"patch 0 of view 1":    {"1 0 -50", "2 0 -50"},
		"empty":                {smallAln, ""},
	} {
		checkRefusal(t, ReadAreTomo, saved(t, strings.Replace(smallAln, edit[0], edit[1], 1)), cause)
	}
}

func TestAreTomoBlendsItsGoodPatches(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		aln, err := parseAreTomo(asPeopleSaveIt(r, smallAln))
		if err != nil {
			r.Fatal(err)
		}
		share := 1 / (1 + math.Exp(-100*(60.4*60.4-50.4*50.4)/(200*200))) // of the second patch, at x = 5
		for _, test := range []struct {
			aln       *AreTomo
			section   int
			x, dx, dy float64
		}{
			{aln, 0, 0, 0, 0}, // dark
			{aln, 1, 0, -6, 1.4},
			{aln, 1, 5, -10 + 8*share, 2.4 - 2*share},
			{aln, 2, 50, 3, 4},
			{aln.WithoutDark(2), 1, 50, 3, 4},
		} {
			if dx, dy := test.aln.LocalShift(test.section, test.x, -70); !near([]float64{dx, dy}, []float64{test.dx, test.dy}, 1e-9) {
				r.Errorf("section %d at %g: got (%g, %g), want (%g, %g)", test.section, test.x, dx, dy, test.dx, test.dy)
			}
		}
	})
}

func TestAreTomoInEachVersionsCounting(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		isDark := append(rapid.SliceOfN(rapid.Bool(), 1, 20).Draw(r, "dark"), false)
		version := rapid.SampledFrom([]string{"from 1", "from 0", "kept rows only"}).Draw(r, "version")
		sections := permutation(r, len(isDark)) // in order of angle
		if version != "from 1" {
			slices.Sort(sections)
		}
		head, rows := fmt.Sprintf("# RawSize = 64 32 %d\n", len(isDark)), ""
		angles, dark := make([]float64, len(isDark)), []int(nil)
		for index, section := range sections {
			angles[section] = float64(3*index - 30)
			number := map[string]int{"from 1": section + 1, "from 0": section, "kept rows only": index - len(dark)}[version]
			if isDark[index] {
				dark = append(dark, section)
				head += fmt.Sprintf("# DarkFrame = %d %d %.2f\n", index, map[string]int{"from 1": number}[version], angles[section])
			} else {
				rows += fmt.Sprintf("%d 84.2 1.0 -3.3 3.5 1.0 1.0 1.0 0.0 %.2f\n", number, angles[section])
			}
		}
		slices.Sort(dark)
		got, err := parseAreTomo(asPeopleSaveIt(r, head+rows))
		if err != nil || !slices.Equal(got.Angles, angles) || !slices.Equal(got.Dark, dark) {
			r.Fatalf("got %+v, %v; want %v with %v dark from\n%s", got, err, angles, dark, head+rows)
		}
	})
}

func FuzzAreTomo(f *testing.F) {
	f.Add([]byte(smallAln))
	f.Fuzz(func(t *testing.T, raw []byte) {
		aln, err := parseAreTomo(raw)
		if err != nil {
			return
		}
		checkTilts(t, Tilts{Angles: aln.Angles})
		checkTransforms(t, aln.Transforms)
		aln.RawSize = [2]int{100, 100}
		for section := range aln.Local {
			if !allFinite(aln.LocalShift(section, 1, 2)) || len(aln.Local) != len(aln.Angles) {
				t.Fatalf("accepted %+v", aln)
			}
		}
		if len(aln.Transforms) != len(aln.Angles) ||
			slices.ContainsFunc(aln.Dark, func(view int) bool { return view < 0 || view >= len(aln.Angles) }) {
			t.Fatalf("accepted %+v", aln)
		}
	})
}
