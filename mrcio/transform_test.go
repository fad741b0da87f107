package mrcio

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func (t Transform) values() []float64 { return slices.Concat(t.A[0][:], t.A[1][:], t.D[:]) }

func sameTransforms(got, want []Transform) bool {
	return slices.EqualFunc(got, want, func(a, b Transform) bool { return near(a.values(), b.values(), 1e-6) })
}

func TestTransformsSurviveAnyWayOfSaving(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var want []Transform
		text := rapid.SampledFrom([]string{"", "A11 A12 A21 A22 DX DY\n"}).Draw(r, "title")
		for _, axis := range rapid.SliceOfN(hundredths(180), 1, 20).Draw(r, "axes") {
			x := AxisTransform(axis)
			x.D = [2]float64{hundredths(500).Draw(r, "dx"), hundredths(500).Draw(r, "dy")}
			want = append(want, x)
			text += fmt.Sprintf("%12.7f%12.7f%12.7f%12.7f%12.3f%12.3f\n", x.A[0][0], x.A[0][1], x.A[1][0], x.A[1][1], x.D[0], x.D[1])
		}
		text = strings.ReplaceAll(text, ".", rapid.SampledFrom([]string{".", ","}).Draw(r, "decimal mark"))
		if got, err := parseTransforms(asPeopleSaveIt(r, text)); !sameTransforms(got, want) {
			r.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

func TestBadTransformsAreRefused(t *testing.T) {
	for text, cause := range map[string]string{
		"\n":                       "empty",
		"1 0 0 1 0 0\n1 0 0 1 2\n": "line 2: it has 5 of the 6",
		"0 0 0 0 0 0\n":            "collapse",
		"25 -8 1 0 0 1\n":          "columns and their order",
		"nan 0 0 1 0 0\n":          "not a number",
	} {
		checkRefusal(t, ReadTransforms, saved(t, text), cause)
	}
}

func checkTransforms(t *testing.T, transforms []Transform) {
	unusable := func(x Transform) bool { return !allFinite(x.values()...) || x.A[0][0]*x.A[1][1] == x.A[0][1]*x.A[1][0] }
	if len(transforms) == 0 || slices.ContainsFunc(transforms, unusable) {
		t.Fatalf("accepted %v", transforms)
	}
}

func FuzzTransforms(f *testing.F) {
	f.Add([]byte("0.1 0.99 -0.99 0.1 2.5 -3\n1 0 0 1 0 0\n"))
	f.Add([]byte("1;1;0;0;1;0,5;0\n2;1;0;0;1;0;0\n3;1;0;0;1;0;0\n"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		if transforms, err := parseTransforms(raw); err == nil {
			checkTransforms(t, transforms)
		}
	})
}
