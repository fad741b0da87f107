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
	AnglesPath   string    // has the angles in the stack's order
	Sorted       bool      // the stack was sorted after its angles were listed
	Alignment    Alignment // what the stack needs
	Mending      Mending   // of the alignment file
	AxisInHeader bool      // is right, and the .mdoc's wrong
	BadHalves    string    // why those beside a whole stack can't be used
}

// Revised reads the series again, in the light of a revision.
func (s *Series) Revised(revision Revision) (*Series, error) {
	return describe(s.opened, s.given, revision)
}

// Mending fits an alignment to a stack that was binned or turned over since. Its zero value changes nothing.
type Mending struct {
	Scale   float64 // of the shifts
	Flipped bool
}

// Apply gives the mended transforms.
func (m Mending) Apply(transforms []mrcio.Transform) []mrcio.Transform {
	transforms = tomo.ScaleShifts(transforms, cmp.Or(m.Scale, 1))
	for i := 0; m.Flipped && i < len(transforms); i++ {
		transforms[i].A[0][1] *= -1
		transforms[i].A[1][1] *= -1
	}
	return transforms
}

// IsWhole tells a scale that a binning can explain.
func (m Mending) IsWhole() bool {
	factor := max(m.Scale, 1/m.Scale)
	return math.Abs(factor-math.Round(factor)) < 1e-9
}

func (m Mending) String() string {
	scaled := fmt.Sprintf("with its shifts multiplied by %.3g", m.Scale)
	if m.Scale < 1 {
		scaled = fmt.Sprintf("with its shifts divided by %.3g", 1/m.Scale)
	}
	switch {
	case !m.Flipped:
		return scaled
	case m.Scale == 1:
		return "upside down"
	}
	return "upside down and " + scaled
}
