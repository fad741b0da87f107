package parallel

import (
	"slices"
	"testing"
)

func TestPartsReportSharesOfTheWhole(t *testing.T) {
	var got []float64
	whole := Progress(func(done float64) { got = append(got, done) })
	whole.Step(1, 4).Report(0.5)
	whole.Part(0.5, 1).Step(0, 2).Report(1)
	whole.Part(0, 0.25).Report(3)
	Progress(nil).Step(0, 2).Report(1)
	if want := []float64{0.375, 0.75, 0.25}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
