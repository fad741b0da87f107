package gui

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

// A particle is three balls, at these offsets in its reference. No turn or mirror takes it to itself.
var particleBalls = []r3.Vec{{X: 5, Z: 2}, {Y: -4, Z: -3}, {X: -2, Y: 3, Z: 5}}

func ballAt(offset r3.Vec) float64 { return math.Exp(-r3.Norm2(offset) / 5) }

// turnedAsInRELION takes an offset in the reference to the tomogram, by the matrix of RELION's Euler::anglesToMatrix3.
func turnedAsInRELION(degrees, v r3.Vec) r3.Vec {
	sp, cp := math.Sincos(degrees.X * math.Pi / 180)
	st, ct := math.Sincos(degrees.Y * math.Pi / 180)
	sc, cc := math.Sincos(degrees.Z * math.Pi / 180)
	return r3.Vec{
		X: (cc*ct*cp-sc*sp)*v.X + (cc*ct*sp+sc*cp)*v.Y - cc*st*v.Z,
		Y: (-sc*ct*cp-cc*sp)*v.X + (-sc*ct*sp+cc*cp)*v.Y + sc*st*v.Z,
		Z: st*cp*v.X + st*sp*v.Y + ct*v.Z,
	}
}

// openParticles opens the views of four turned particles, and a .star file of them and of a false pick with a low score.
func (h *harness) openParticles(subtomogramAngles bool) (folder string) {
	const side = 56
	star := "data_\nloop_\n_rlnCoordinateX\n_rlnCoordinateY\n_rlnCoordinateZ\n_rlnLCCmax\n_rlnAngleRot\n_rlnAngleTilt\n_rlnAnglePsi\n"
	if subtomogramAngles {
		star += "_rlnTomoSubtomogramRot\n_rlnTomoSubtomogramTilt\n_rlnTomoSubtomogramPsi\n"
	}
	angles := []r3.Vec{{X: 20, Y: 70, Z: -130}, {X: -100, Y: 35, Z: 60}, {X: 160, Y: 120, Z: 10}, {X: 75, Y: 100, Z: 140}, {}}
	centres := []r3.Vec{{X: -13, Y: -13, Z: 3}, {X: 13, Y: -13, Z: -4}, {X: -13, Y: 13}, {X: 13, Y: 13, Z: 5}, {}}
	var balls []r3.Vec
	for i, centre := range centres {
		const middle = (side - 1) / 2.0
		star += fmt.Sprint(centre.X+middle, centre.Y+middle, centre.Z+middle, float64(5-i)/10, angles[i].X, angles[i].Y, angles[i].Z)
		var outer r3.Vec
		if subtomogramAngles {
			outer = angles[(i+1)%4]
			star += " " + fmt.Sprint(outer.X, outer.Y, outer.Z)
		}
		star += "\n"
		for _, ball := range particleBalls {
			balls = append(balls, r3.Add(centre, turnedAsInRELION(outer, turnedAsInRELION(angles[i], ball))))
		}
	}
	folder = h.openBalls(side, side, balls[:4*len(particleBalls)], ballAt)
	h.configure(func(s *recon.Settings) { s.Thickness = side })
	must(h.t, os.WriteFile(filepath.Join(folder, "picks.star"), []byte(star), 0o644))
	h.drop([]string{filepath.Join(folder, "picks.star")})
	h.settle()
	h.press("Points")
	h.session.Points.SetRadius(4)
	return folder
}

// likeness returns the correlation of a mean of 16 voxels a side with the reference, whose z is multiplied by hand.
func likeness(mean *mrcio.Volume, hand float64) float64 {
	var got, want []float64
	for i, value := range mean.Data {
		at := r3.Vec{X: float64(i%16 - 8), Y: float64(i/16%16 - 8), Z: hand * float64(i/256-8)}
		density := 0.0
		for _, ball := range particleBalls {
			density += ballAt(r3.Sub(at, ball))
		}
		got = append(got, float64(value))
		want = append(want, density)
	}
	return stat.Correlation(got, want, nil)
}

func (h *harness) meanOfWBP() *mrcio.Volume {
	h.ui.do(func() { h.picking = true }) // Preparing the series anew closes the panel.
	h.settle()
	volumes, err := h.session.Averager.Mean.Volumes(h.t.Context(), func(float64) {})
	must(h.t, err)
	return volumes[0]
}

func TestTheMeanOfTurnedParticlesIsTheirReference(t *testing.T) {
	for _, subtomogramAngles := range []bool{false, true} {
		h := newHarness(t, recon.Run)
		h.openParticles(subtomogramAngles)
		h.press("Show the mean of the boxes")
		check := func(state string, hand float64) {
			if mean := h.meanOfWBP(); likeness(mean, hand) < 0.9 || likeness(mean, -hand) > 0.3 {
				t.Errorf("%s, it correlates by %.2f, and by %.2f when mirrored", state, likeness(mean, hand), likeness(mean, -hand))
			}
		}
		check("as imported", 1)
		h.prepare(func(o *recon.OpenOptions) { o.TiltOffset, o.XAxisTilt = new(20.0), new(-15.0) })
		check("levelled anew", 1)
		h.configure(func(s *recon.Settings) { s.FlipAngles = true })
		check("in the other hand", -1)
		h.points.mean.angles.SetChecked(false)
		if mean := h.meanOfWBP(); likeness(mean, -1) > 0.4 || !strings.Contains(h.points.mean.summary.words, "5 boxes, not turned") {
			t.Errorf("with no angles it correlates by %.2f, and says %q", likeness(mean, -1), h.points.mean.summary.words)
		}
	}
}

func TestTheMeanFollowsTheFilterAndIsSavedWhole(t *testing.T) {
	h := newHarness(t, sketch)
	folder := h.openParticles(false)
	for _, label := range []string{"Points", "Refine", "Points"} {
		h.press(label)
	}
	h.press("Show the mean of the boxes")
	h.session.Points.Place(h.view.Point)
	h.typeInto(slices.Index(showing[*field](h), h.points.filter.limits[0].field), "0.2")
	h.checkNothingIsClipped("the mean")
	if words := h.points.mean.summary.words; words != "Mean of 4 boxes, turned by their angles; 1 without angles left out." {
		t.Errorf("it says %q", words)
	}
	h.press("Save…")
	h.press("Save")
	for side, name := range []string{"wbp", "ddw"} {
		saved, err := mrcio.Read(filepath.Join(folder, "TS_picks_mean_"+name+".mrc"))
		must(t, err)
		if likeness(saved, 1) < 0.9 || saved.VoxelSize != 5 {
			t.Errorf("%s correlates by %.2f, at %g Å", name, likeness(saved, 1), saved.VoxelSize)
		}
		for plane := range render.YZ + 1 {
			for i, value := range (render.Section{Volume: saved, Plane: plane, Index: 8}).Cut().Data {
				if shown := h.session.Averager.Mean.Sections[side].Section(int(plane))[i]; math.Abs(float64(shown-value)) > 1e-5 {
					t.Fatalf("%v of %s shows %g, and the file has %g", plane, name, shown, value)
				}
			}
		}
	}
}

func TestAFilterHidesPointsEverywhereAndLosesNone(t *testing.T) {
	h, kept := newHarness(t, recon.Run), t.TempDir()
	h.session.Points.KeepIn(kept)
	folder := h.openParticles(false)
	points := h.session.Points
	points.Place(h.view.Point)
	h.points.filter.limits[0].commit("0.2")
	h.points.filter.limits[1].commit("0.4")
	h.points.filter.limits[1].commit("0.3.") // This is no number, so the limit stays.
	if len(*h.view.Markers) != 4 || h.points.gallery.list.Length() != 4 || h.points.filter.kept.words != "Keeps 4 of 6" {
		t.Errorf("it shows %d points, %d rows and %q", len(*h.view.Markers), h.points.gallery.list.Length(), h.points.filter.kept.words)
	}
	if h.points.step(1); points.Chosen.Index != 1 {
		t.Errorf("the step after the last point leads to %d", points.Chosen.Index)
	}
	h.ui.act(h.exports.points)()
	h.checkNothingIsClipped("the export")
	h.press("Save")
	star, err := os.ReadFile(filepath.Join(folder, "TS_points.star"))
	must(t, err)
	if text := string(star); strings.Count(text, "\nTS ") != 4 || strings.Contains(text, " 0.5 ") || !points.Edited() {
		t.Errorf("it takes the hidden points for saved, or wrote %s", star)
	}
	origin := h.session.Input.Origin
	h = h.reopen(kept, func(open *session.Opener) { open.Input(origin) })
	h.press("Points")
	before := len(*h.view.Markers)
	h.points.filter.limits[0].commit("")
	if before != 4 || len(*h.view.Markers) != 5 {
		t.Errorf("%d points came back, and %d with no lower limit", before, len(*h.view.Markers))
	}
}

func TestAFigureShowsPointsOnlyIfAskedAndHighlightsNone(t *testing.T) {
	h := newHarness(t, sketch)
	h.openVolume("a.mrc", 40, 40, 8, func(x, _, _ int) float32 { return float32(x) })
	h.ui.do(func() { h.session.Points.Place(h.view.Point) })
	for name, circles := range map[string]int{"with.svg": 3, "without.svg": 0} {
		h.press("Figure…")
		for _, box := range showing[*check](h) {
			box.SetChecked(box.Text != "Points" || circles > 0)
		}
		h.typeInto(1, "50")
		h.typeInto(3, name)
		h.press("Save")
		file, err := os.ReadFile(filepath.Join(filepath.Dir(h.session.Layers.CurrentFile()), name))
		must(t, err)
		if all, green := strings.Count(string(file), "<circle"), strings.Count(string(file), "#50e678"); all != circles || green != all {
			t.Errorf("%s has %d circles, of which %d have their set's colour", name, all, green)
		}
	}
}
