package gui

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
)

// saveDriftingBead writes a session's folder, in whose movies a bead moves by two pixels of 5 Å a frame along y.
func saveDriftingBead(t *testing.T) (folder string) {
	const width, height, frames = 48, 40, 3
	folder = t.TempDir()
	random := rand.New(rand.NewPCG(1, 2))
	mdoc := []byte("PixelSpacing = 5\n")
	for view := range 13 {
		angle := -60 + 10*float64(view)
		sin, cos := math.Sincos(angle * math.Pi / 180)
		movie := mrcio.NewVolume(width, height, frames)
		for i := range movie.Data {
			u, v := float64(i%width)-23.5-(9*cos+6*sin), float64(i/width%height-2*(i/(width*height)))-18
			movie.Data[i] = float32(math.Exp(-(u*u+v*v)/6) + 0.01*random.NormFloat64() + 0.01)
		}
		must(t, mrcio.WriteConverted(filepath.Join(folder, fmt.Sprint(view, ".tif")), movie, "", mrcio.Conversion{}))
		mdoc = fmt.Appendf(mdoc, "[ZValue = %d]\nTiltAngle = %g\nSubFramePath = X:\\%[1]d.tif\n", view, angle)
	}
	must(t, os.WriteFile(filepath.Join(folder, "TS.mdoc"), mdoc, 0o644))
	return folder
}

func TestDroppedMoviesShowTheirDriftAndTheirSumsBeforeAndAfter(t *testing.T) {
	h := newHarness(t, recon.Run)
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} { // The sums go to the user's cache.
		t.Setenv(variable, t.TempDir())
	}
	files, err := filepath.Glob(filepath.Join(saveDriftingBead(t), "*"))
	must(t, err)
	h.session.Open.Paths(files...)
	h.settle()
	if !h.session.HasViews() || h.session.Input.Origin.Name() != "TS.mdoc" || len(h.session.Layers.All) > 1 {
		t.Fatalf("the files opened as %v, with %d layers", h.session.Input, len(h.session.Layers.All))
	}
	h.press("Tilt series")
	h.press("Movies")
	before, after := h.tilts.summed()
	peakBefore := slices.Max(before.Picture.Volume.Section(before.Picture.Section(before.Slice).Index))
	peakAfter := slices.Max(after.Picture.Volume.Section(after.Picture.Section(after.Slice).Index))
	if !h.tilts.before.Visible() || peakAfter < 1.3*peakBefore {
		t.Errorf("the bead peaks at %g before the frames are aligned, and at %g after", peakBefore, peakAfter)
	}
	drifts, path := h.tilts.evidence.plots[0].drawn.Curves[0].Points, h.tilts.evidence.plots[1].drawn.Curves[0].Points
	if len(drifts) != 13 || math.Abs(drifts[6].Y-20) > 1 || math.Abs(path[0].Y+10) > 1 || math.Abs(path[0].X) > 1 {
		t.Errorf("the drifts are %v, and the path is %v", drifts, path)
	}
	h.checkNothingIsClipped("the movies")
	h.openSeries(1)
	if h.tilts.topic != viewsTopic || h.says("Movies") {
		t.Error("a stack keeps the page of movies")
	}
}
