package setting

import (
	"slices"
	"testing"
)

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{"8G": 8 << 30, "1.5 GiB": 3 << 29, "500mb": 500 << 20, "2.5K": 2560, "8": 0, "-1G": 0,
		"0G": 0, "1,5G": 0, "99999999T": 0} {
		var got int64
		row := Setting{Value: Bytes(&got)}
		if err := row.Set(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gave %d, %v; want %d", text, got, err, want)
		}
		if err := row.Set(row.String()); err != nil || got != want {
			t.Errorf("%q came back as %d, %v", text, got, err)
		}
	}
}

func TestARefusedTextChangesNothingAndNamesTheLimits(t *testing.T) {
	number := 3.0
	views := []int{0}
	size := Setting{Value: Positive(&number, 10), Unit: "Å"}
	factor := Setting{Value: Positive(&number, 10)}
	list := Setting{Value: Views(&views)}
	for want, err := range map[string]error{
		"NaN is out of range; give above 0, up to 10 Å":                                             size.Set("NaN"),
		`"2,5" is no number; give above 0, up to 10`:                                                factor.Set("2,5"),
		`"7-5" is not a view or a rising range of views; give views that count from 1, as in 1,5-7`: list.Set("2,7-5"),
	} {
		if err == nil || err.Error() != want || number != 3 || !slices.Equal(views, []int{0}) {
			t.Errorf("got %v, %g and %v; want %s", err, number, views, want)
		}
	}
}
