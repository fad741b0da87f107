package mrcio

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const mdocHead = "PixelSpacing = 1.94\nVoltage = 200\nImageSize = 4096 4000\n\n"

const smallMdoc = mdocHead + `[T = Tilt axis angle = 83.8, binning = 1]
[ZValue = 0]
TiltAngle = 0
ExposureDose = 0
[ZValue = 1]
TiltAngle = 3
`

func TestMdocSurvivesAnyWayOfSaving(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		want := &Mdoc{ImageSize: [2]int{4096, 4000}, PixelSize: 1.94, Voltage: 200, TiltAxis: new(hundredths(180).Draw(r, "axis"))}
		want.Angles = rapid.SliceOfN(hundredths(70), 2, 30).Draw(r, "angles")
		want.Order, want.Doses = permutation(r, len(want.Angles)), make([]float64, len(want.Angles))
		titles := []string{"[T =   Tilt axis angle = %.2f, binning = 1  spot = 8]\n", "[T = TiltAxisAngle = %.2f  Binning = 1]\n"}
		text := mdocHead + fmt.Sprintf(rapid.SampledFrom(titles).Draw(r, "title"), *want.TiltAxis)
		clock := rapid.SampledFrom([]string{"", "02-Jan-06  15:04:05", "02-Jan-2006  15:04:05", "06-Jan-02  15:04:05",
			"2006-Jan-02  15:04:05", time.DateTime, "2006-01-02T15:04:05"}).Draw(r, "clock")
		if clock == "" {
			want.PriorDoses = make([]float64, len(want.Angles))
		} else {
			want.Times = make([]time.Time, len(want.Angles))
		}
		for _, view := range permutation(r, len(want.Angles)) {
			want.Doses[view] = 2.5
			text += fmt.Sprintf("[ZValue = %d]\nTiltAngle = %g\nExposureDose = 2.5\n", view, want.Angles[view])
			if clock == "" {
				want.PriorDoses[view] = 2.5 * float64(want.Order[view])
				text += fmt.Sprintf("PriorRecordDose = %g\n", want.PriorDoses[view])
			} else {
				want.Times[view] = time.Date(2024, 9, 30, 23, 55+want.Order[view], 0, 0, time.UTC)
				text += "DateTime = " + want.Times[view].Format(clock) + "\n"
				if clock == "06-Jan-02  15:04:05" && len(want.Angles) <= 5 { // With no midnight, 24-Sep-30 is read day first.
					want.Times[view] = want.Times[view].AddDate(6, 0, -6)
				}
			}
		}
		text = strings.ReplaceAll(text, ".", rapid.SampledFrom([]string{".", ","}).Draw(r, "decimal mark"))
		if got, err := parseMdoc(asPeopleSaveIt(r, text)); !reflect.DeepEqual(got, want) {
			r.Fatalf("got %+v, %v; want %+v", got, err, want)
		}
	})
}

func TestMdocWithNoDoseOrOrder(t *testing.T) {
	if got := must(ReadMdoc(saved(t, smallMdoc))); got.Doses != nil || got.Order != nil || len(got.Angles) != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestTomography5sTiltAxis(t *testing.T) {
	for _, test := range []struct {
		title, rotation float64
		want            *float64
	}{{-174.2, 84.2, new(84.2)}, {84.2, 174.2, new(84.2)}, {-84.2, 174.25, new(84.2)}, {5.8, -95.8, new(-95.8)}, {30, 84.2, nil}} {
		text := fmt.Sprintf("[T = TiltAxisAngle = %g  Binning = 1]\n[ZValue = 0]\nTiltAngle = 0\nRotationAngle = %g\n", test.title,
			test.rotation)
		if got := must(ReadMdoc(saved(t, text))).TiltAxis; !reflect.DeepEqual(got, test.want) {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestBadMdocsAreRefused(t *testing.T) {
	for cause, edit := range map[string][2]string{
		"has no TiltAngle":    {"TiltAngle = 3", "Tilt"},
		"cut off in its last": {"= 3\n", "= 3\nExposureDose = 0\n[ZValue = 2]\nTiltAngle = 1"},
		"not a number":        {"= 3", "= three"},
		"not a new section's": {"ZValue = 1", "ZValue = 0"},
		"montage":             {"ExposureDose", "PieceCoordinates"},
		"movie frames":        {"ZValue", "FrameSet"},
		"no [ZValue]":         {smallMdoc, mdocHead},
	} {
		checkRefusal(t, ReadMdoc, saved(t, strings.Replace(smallMdoc, edit[0], edit[1], 1)), cause)
	}
}

func FuzzMdoc(f *testing.F) {
	f.Add([]byte(smallMdoc))
	f.Add([]byte(smallMdoc + "PriorRecordDose = 3\nDateTime = 03-Mar-25  10:34:00\n"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		if mdoc, err := parseMdoc(raw); err == nil {
			checkTilts(t, mdoc.Tilts)
			if !allFinite(mdoc.PixelSize, mdoc.Voltage) || min(mdoc.ImageSize[0], mdoc.ImageSize[1]) < 0 {
				t.Fatalf("accepted %+v", mdoc)
			}
		}
	})
}
