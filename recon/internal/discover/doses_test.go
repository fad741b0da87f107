package discover

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

func TestEachViewGetsTheDoseOfItsOwnExposure(t *testing.T) {
	// The tilt of 10° was taken twice, and a view at -20° has been cut from the file.
	mdoc := "PixelSpacing = 5\n"
	for z, view := range [][2]float64{{0, 0}, {10, 2}, {10, 4}, {-10, 6}, {20, 10}, {30, 12}} {
		mdoc += fmt.Sprintf("[ZValue = %d]\nTiltAngle = %g\nExposureDose = 2\nPriorRecordDose = %g\n", z, view[0], view[1])
	}
	for _, test := range []struct {
		angles, want []float64
		dose         float64
	}{
		{[]float64{0, 10, 10, -10, 20, 30}, []float64{2, 4, 6, 8, 12, 14}, 0},
		{[]float64{-7, 3, 13, 13, 23, 33}, []float64{8, 2, 4, 6, 12, 14}, 0},
		{[]float64{-10, 0, 10, 30}, []float64{8, 2, 6, 14}, 0},
		{[]float64{-6, 4, 14, 24, 34}, []float64{12, 3, 9, 18, 21}, 3},
		{[]float64{4, 14, 24}, nil, 0},                    // which tilts these were is open
		{[]float64{-30, -20, -10, 0, 10, 20, 30}, nil, 0}, // the file lacks two
	} {
		t.Chdir(t.TempDir())
		err := cmp.Or(mrcio.WriteStack("TS.mrc", mrcio.NewVolume(8, 8, len(test.angles)), ""),
			mrcio.WriteAngles("TS.tlt", test.angles), os.WriteFile("TS.mdoc", []byte(mdoc), 0o666))
		if err != nil {
			t.Fatal(err)
		}
		series, err := Open("TS.mrc", Options{DoseWeight: true, DosePerView: test.dose})
		got := cmp.Or(series, &Series{}).Doses
		if !slices.Equal(got, test.want) || err != nil && !strings.Contains(err.Error(), "can't be matched") {
			t.Errorf("%v: got %v and %v, want %v", test.angles, got, err, test.want)
		}
	}
}

func TestDosesAddUpInTheOrderOfAcquisition(t *testing.T) {
	if got := accumulatedDoses([]float64{1, 2, 4}, []int{2, 0, 1}); !slices.Equal(got, []float64{7, 2, 6}) {
		t.Errorf("got doses of %v", got)
	}
}
