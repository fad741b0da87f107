package discover

import (
	"cmp"
	"fmt"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Revision is what the views have shown of a series. It overrules the files, and never the options.
type Revision struct {
	AnglesPath   string    // the source that has the angles in the stack's order
	Sorted       bool      // the stack was sorted after its angles were listed
	Alignment    Alignment // the kind that the stack needs
	Refit        Refit     // of the alignment file
	AxisInHeader bool      // the header's tilt axis is right, and the .mdoc's is wrong
}

// Refit adapts an alignment to a stack that was binned, or had its rows reversed, after it was aligned. Its zero value changes nothing.
type Refit struct {
	Scale   float64 // of the shifts
	Flipped bool
}

// Apply returns the adapted transforms.
func (r Refit) Apply(transforms []mrcio.Transform) []mrcio.Transform {
	transforms = tomo.ScaleShifts(transforms, cmp.Or(r.Scale, 1))
	for i := 0; r.Flipped && i < len(transforms); i++ {
		transforms[i].A[0][1] *= -1
		transforms[i].A[1][1] *= -1
	}
	return transforms
}

// IsBinning reports whether the scale is a whole number or the inverse of one.
func (r Refit) IsBinning() bool { return math.Abs(r.Scale-nearestBinning(r.Scale)) < 1e-9 }

// String says how the alignment is applied, for a message.
func (r Refit) String() string {
	scaled := fmt.Sprintf("with its shifts multiplied by %.3g", r.Scale)
	if r.Scale < 1 {
		scaled = fmt.Sprintf("with its shifts divided by %.3g", 1/r.Scale)
	}
	switch {
	case !r.Flipped:
		return scaled
	case r.Scale == 1:
		return "upside down"
	}
	return "upside down and " + scaled
}
