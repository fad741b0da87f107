package mrcio

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const tiltComFormat = `$tilt -StandardInput
InputProjections TS_ali.mrc
IMAGEBINNED 4
TILTFILE TS.tlt
THICKNESS %d
RADIAL 0.35 0.035
XAXISTILT %.2f
LOG 32768.0
FULLIMAGE 3708 3832
OFFSET %.2f
SUBSETSTART -2 16
WIDTH 800
SLICE 4 403 1
SHIFT 0.0 %.2f
EXCLUDELIST 41,1-3
EXCLUDELIST2 3, 7
#ZFACTORFILE TS.zfac
LOCALFILE TSlocal
LocalSc 0.25
FakeSIRTiterations 10
UseGPU 0
COMPRESS 1 1 1
$if (-e ./savework) ./savework
$trimvol -StandardInput
WIDTH 12
`

func TestTiltComSurvivesAnyWayOfSaving(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		want := &TiltCom{
			Input: "TS_ali.mrc", TiltFile: "TS.tlt", Binning: 4, FullImage: [2]int{3708, 3832}, Log: new(32768.0),
			Thickness: float64(rapid.IntRange(1, 5000).Draw(r, "thickness")), XAxisTilt: hundredths(20).Draw(r, "x tilt"),
			Offset: hundredths(20).Draw(r, "offset"), ZShift: hundredths(300).Draw(r, "shift"), Excluded: []int{0, 1, 2, 6, 40},
			SubsetStart: [2]int{-2, 16}, Width: 800, Slices: &[2]int{4, 403}, LocalFile: "TSlocal", LocalScale: 0.25,
		}
		text := fmt.Sprintf(tiltComFormat, int(want.Thickness), want.XAxisTilt, want.Offset, want.ZShift)
		text = strings.NewReplacer(rapid.SampledFrom([][]string{
			{}, {"0.0 ", "0.0,", "3708 ", "3708,"}, {"THICKNESS ", "Thickness\t"}, {".m", ".m", ".t", ".t", ".", ","},
		}).Draw(r, "spelling")...).Replace(text)
		got, err := parseTiltCom(asPeopleSaveIt(r, text))
		if err != nil || len(got.Unread) != 1 || !strings.HasPrefix(got.Unread[0], "FakeSIRT") ||
			len(got.Unsupported) != 1 || !strings.HasPrefix(got.Unsupported[0], "COMPRESS") {
			r.Fatalf("got %+v, %v", got, err)
		}
		got.Unread, got.Unsupported = nil, nil
		if !reflect.DeepEqual(got, want) {
			r.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestBadTiltComsAreRefused(t *testing.T) {
	for text, cause := range map[string]string{
		"$newstack\n":          "none of the entries",
		"THICKNESS thick\n":    "not a number",
		"THICKNESS -5\n":       "out of range",
		"SUBSETSTART 4 4\n":    "no FULLIMAGE",
		"SLICE 40 4\n":         "ends before",
		"FULLIMAGE 4096\n":     "1 of the 2",
		"EXCLUDELIST 0\n":      "count from 1",
		"EXCLUDELIST 1 to 3\n": "as in 1-3,41",
	} {
		checkRefusal(t, ReadTiltCom, saved(t, text), cause)
	}
}

func TestTiltComValues(t *testing.T) {
	for text, want := range map[string]TiltCom{
		"THICKNESS -1":                {},
		"THICKNESS 0":                 {},
		"OFFSET 2,5":                  {Offset: 2.5},
		"OFFSET 2,5\nSHIFT 1.5":       {Offset: 2, AxisShift: 5, XShift: 1.5},
		"SHIFT;1,5;2;\n;;\nWIDTH;8;":  {XShift: 1.5, ZShift: 2, Width: 8},
		"INCLUDE 2-3,7":               {Included: []int{1, 2, 6}},
		"SLICE 0 99 2":                {Slices: &[2]int{0, 99}, Unsupported: []string{"SLICE 0 99 2"}},
		"PARALLEL\nTurnInsideOut 1":   {Unsupported: []string{"PARALLEL", "TurnInsideOut 1"}},
		"$setenv A B\n$tilt\nthick 7": {Thickness: 7},
	} {
		want.Binning = 1
		if got := must(ReadTiltCom(saved(t, text))); !reflect.DeepEqual(*got, want) {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}

func FuzzTiltCom(f *testing.F) {
	f.Add(fmt.Appendf(nil, tiltComFormat, 300, 1.5, -2.0, 10.0))
	f.Fuzz(func(t *testing.T, raw []byte) {
		com, err := parseTiltCom(raw)
		if err == nil && (com.Binning < 1 || com.Thickness < 0 ||
			!allFinite(com.Thickness, com.ZShift, com.XAxisTilt, com.Offset, com.XShift, com.AxisShift) ||
			slices.ContainsFunc(com.Excluded, func(view int) bool { return view < 0 })) {
			t.Fatalf("accepted %+v", com)
		}
	})
}
