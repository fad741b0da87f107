package align

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

func recordShape(specimen []phantom.Blob) phantom.Recording {
	return phantom.Microscope{Side: phantom.ShapeSide, Specimen: specimen, Axis: 84, Jump: 5, Noise: 0.5}.Record(1)
}

// roughAxis is as far off as a microscope's calibration may be.
var roughAxis = Axis{85.5, Likely}

func TestAnyShapeIsAlignedWithAResidualThatTellsTheTruth(t *testing.T) {
	shapes := phantom.NewShapes(1)
	for name, specimen := range map[string][]phantom.Blob{
		"a cell's thinning edge": shapes.WedgeCell(),
		"two interfaces":         shapes.Interfaces(1),
		"viruses":                shapes.Viruses(),
		"a lone virus":           shapes.Virus(10, -5, 0),
		"a needle":               shapes.Needle(),
		"a few vesicles": slices.Concat(
			phantom.Vesicle(-28, -22, 0, 20), phantom.Vesicle(17, 25, 5, 16), phantom.Vesicle(31, -17, -10, 10)),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := recordShape(specimen)
			found := fine(t, r, roughAxis)
			misfit := r.Misfit(found.Transforms, noView)
			if !(misfit < 0.4 && misfit < 3*found.Residual) {
				t.Errorf("markers miss by %.2f pixels, and the residual is %.2f", misfit, found.Residual)
			}
			if found.LeftOut != nil || found.IsInDoubt || found.Slide != 0 || math.Abs(found.Spread-1) > 0.08 {
				t.Errorf("left out %v, doubts %v, slide %.1f, spread %.2f", found.LeftOut, found.Doubtful, found.Slide, found.Spread)
			}
		})
	}
}

func TestASolidWithNoFeaturesIsAlignedByItsMass(t *testing.T) {
	r := phantom.Microscope{Side: phantom.ShapeSide, Specimen: phantom.Crystal(), Axis: 84, Jump: 5, Noise: 0.05}.Record(1)
	found := fine(t, r, roughAxis)
	expectRight(t, r, found, noView)
	if found.IsInDoubt {
		t.Errorf("it is in doubt, with a residual of %.2f", found.Residual)
	}
}

func TestTubesAreAlignedAcrossToHalfAPixelAndSaidToSlideAlong(t *testing.T) {
	for _, seed := range []uint64{1, 2} {
		r := recordShape(phantom.NewShapes(seed).Tubes())
		found := fine(t, r, roughAxis)
		across, misfit := r.MisfitAcross(found.Transforms), r.Misfit(found.Transforms, noView)
		if !(across < 0.5) || found.Slide == 0 || found.Residual < misfit/2 || found.IsInDoubt {
			t.Errorf("markers miss by %.2f pixels, %.2f across, with a slide of %.2f in %.2f", misfit, across, found.Slide, found.Residual)
		}
	}
}

func TestBeadsAreTrackedAndFixTubesAlongThemselves(t *testing.T) {
	shapes := phantom.NewShapes(3)
	gold := shapes.Gold(-22)
	r := recordShape(slices.Concat(shapes.Tubes(), gold))
	found := fine(t, r, roughAxis)
	misfit := r.Misfit(found.Transforms, noView)
	inField := slices.DeleteFunc(gold, func(b phantom.Blob) bool { return max(math.Abs(b.X), math.Abs(b.Y)) > phantom.ShapeSide/2 })
	if !(misfit < 0.15) || 2*len(found.Beads) < len(inField) || len(found.Beads) > len(inField) {
		t.Fatalf("markers miss by %.2f pixels, with %d tracks of %d beads", misfit, len(found.Beads), len(inField))
	}
	for _, bead := range found.Beads {
		sighting := bead.Sightings[len(bead.Sightings)/2]
		transform := found.Transforms[sighting.View]
		raw := tomo.Unturned(transform, sighting.Fitted[0]-transform.D[0], sighting.Fitted[1]-transform.D[1])
		const centre = (phantom.ShapeSide - 1) / 2.0
		pixel := int(math.Round(raw[1]+centre))*phantom.ShapeSide + int(math.Round(raw[0]+centre))
		if value := r.Stack.Section(sighting.View)[pixel]; value < 8 {
			t.Errorf("view %d has %.1f at %.1f, where a bead of 12 is put", sighting.View, value, raw)
		}
	}
}

func TestACrowdedSlabHasNoBeads(t *testing.T) {
	if beads := fine(t, recordShape(phantom.NewShapes(4).Cell(40)), roughAxis).Beads; beads != nil {
		t.Errorf("it tracked %d", len(beads))
	}
}

func TestABareBallShowsNoAxis(t *testing.T) {
	r := recordShape(phantom.Vesicle(0, 0, 0, 30))
	if _, err := Fine(t.Context(), nil, seriesOf(r), Axis{}, nil); !errors.Is(err, ErrNoAxis) {
		t.Errorf("with no axis it gave %v", err)
	}
	if found := fine(t, r, roughAxis); math.Abs(found.Axis-roughAxis.Degrees) > 3 {
		t.Errorf("the given axis became %.1f°", found.Axis)
	}
}
