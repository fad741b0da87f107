package recon

import (
	"fmt"
	"slices"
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
		f := enterSeriesFolder(t)
		f.saveStack("TS.mrc", mrcio.NewVolume(8, 8, len(test.angles)), "")
		f.must(mrcio.WriteAngles("TS.tlt", test.angles))
		f.saveText("TS.mdoc", mdoc)
		o, err := newOpening("TS.mrc", OpenOptions{DoseWeight: true, DosePerView: test.dose})
		f.must(err)
		if err := o.plan(); !slices.Equal(o.doses, test.want) || (err == nil) != (test.want != nil) {
			t.Errorf("%v: got %v and %v, want %v", test.angles, o.doses, err, test.want)
		}
	}
}
