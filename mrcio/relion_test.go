package mrcio

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const (
	relionListLabels = "TomoName Voltage SphericalAberration AmplitudeContrast TomoHand TomoTiltSeriesPixelSize " +
		"TomoTiltSeriesStarFile TomoSizeX TomoSizeY TomoSizeZ"
	relionListRow    = "TS 200 2.7 0.1 -1 2 Tomograms/job9/tilt_series/TS.star 5 3 7"
	relionViewLabels = "MicrographName MicrographPreExposure DefocusU DefocusV DefocusAngle " +
		"TomoYTilt TomoZRot TomoXShiftAngst TomoYShiftAngst"
)

func relionSeriesOf(images ...string) string {
	var rows []string
	for view, image := range images {
		rows = append(rows, fmt.Sprintf("%s %d 31000 29000 20 %d 90 8 -6", image, 3*((view+1)%len(images)), 30*view-30))
	}
	return starBlock("TS", relionViewLabels, rows...)
}

// savedRelionProject returns the project's folder and the series' file. The project has three views of 4 x 3, in views.mrcs
// and each in a file of its own. All pixels of a view hold its number.
func savedRelionProject(t *testing.T, series string) (project, path string) {
	project = savedFolder(t, "project", map[string]string{
		"Tomograms/job9/tomograms.star":      starBlock("global", relionListLabels, relionListRow),
		"Tomograms/job9/tilt_series/TS.star": series,
	})
	stack := NewVolume(4, 3, 3)
	for view := range stack.NZ {
		copy(stack.Section(view), slices.Repeat([]float32{float32(view + 1)}, 12))
		must(0, WriteView(filepath.Join(project, fmt.Sprint(view+1, ".mrc")), stack.Crop([3]int{0, 0, view}, [3]int{4, 3, 1}, 1), ""))
	}
	must(0, WriteStack(filepath.Join(project, "views.mrcs"), stack, ""))
	return project, filepath.Join(project, "Tomograms/job9/tilt_series/TS.star")
}

func firstPixels(path string) (pixels []float32) {
	stack := must(Read(path))
	for view := range stack.NZ {
		pixels = append(pixels, stack.At(0, 0, view))
	}
	return pixels
}

func TestRelionSeriesInOurTerms(t *testing.T) {
	project, path := savedRelionProject(t, relionSeriesOf("3@views.mrcs", "1@views.mrcs", "2.mrc:mrc"))
	if files := must(RelionSeriesFiles(filepath.Join(project, "Tomograms/job9/tomograms.star"))); !slices.Equal(files, []string{path}) {
		t.Errorf("the list leads to %v", files)
	}
	if pixels := firstPixels(path); !slices.Equal(pixels, []float32{3, 1, 2}) {
		t.Errorf("the stack has the images %v", pixels)
	}
	s := must(ReadProjectSeries(path))
	// The centre lands on pixel (2 + 4, 1 - 3), which is (4.5, -3) from the view's middle. The raw view's y is the aligned x.
	if got := s.Transforms[0].values(); !near(got, []float64{0, 1, -1, 0, 3, 4.5}, 1e-9) {
		t.Errorf("the first transform is %v", got)
	}
	if s.Hand != 1 || math.Abs(s.Defoci[1].Mean-30001) > 1e-6 || s.Defoci[1].Astigmatism != 2000 || s.Thickness != 7 ||
		s.Header.VoxelSize[0] != 2 || s.Header.Voltage != 200 || !slices.Equal(s.Order, []int{1, 2, 0}) {
		t.Errorf("got %+v", s)
	}
}

func TestRelionViewWithABadImageIsLeftOut(t *testing.T) {
	for cause, image := range map[string]string{"gone.mrc": "gone.mrc", "no number 4": "4@views.mrcs", "it is 2 x 2": "small.mrc"} {
		project, path := savedRelionProject(t, relionSeriesOf("1.mrc", image, "3.mrc"))
		must(0, Write(filepath.Join(project, "small.mrc"), NewVolume(2, 2, 1), ""))
		s := must(ReadProjectSeries(path))
		if !slices.Equal(s.Excluded, []int{1}) || !strings.Contains(s.Header.Warnings[0], cause) || firstPixels(path)[2] != 3 {
			t.Errorf("%s: left out %v, with the warnings %q", cause, s.Excluded, s.Header.Warnings)
		}
	}
}

func TestBadRelionProjectsAreRefused(t *testing.T) {
	sound := relionSeriesOf("1.mrc", "2.mrc", "3.mrc")
	for cause, series := range map[string]string{
		"most of its 3 images":         relionSeriesOf("1.mrc", "a.mrc", "b.mrc"),
		"must be in an MRC file":       relionSeriesOf("TS.star", "TS.star"),
		"cut off":                      sound[:len(sound)-8],
		"no column _rlnTomoZRot":       strings.Replace(sound, "rlnTomoZRot", "rlnOther", 1),
		"_rlnTomoYTilt is \"nan\"":     strings.Replace(sound, " -30 ", " nan ", 1),
		"out of range":                 strings.Replace(sound, "31000 29000", "3.1 2.9", 1),
		"names no images":              strings.Replace(sound, "rlnMicrographName", "rlnMicrographMovieName", 1),
		"no tomograms.star lists":      strings.Replace(sound, "data_TS", "data_other", 1),
		"lists no views with _rlnMicr": starBlock("particles", "CoordinateX", "1"),
	} {
		_, path := savedRelionProject(t, series)
		checkRefusal(t, Open, path, cause)
	}
	project, _ := savedRelionProject(t, sound)
	edited := filepath.Join(project, RelionListName)
	must(0, os.WriteFile(edited, []byte(starBlock("global", relionListLabels, strings.Replace(relionListRow, " -1 ", " 1 ", 1))), 0o666))
	checkRefusal(t, RelionSeriesFiles, edited, "another hand")
}

func TestRelionProjectIsReadAsItWasWritten(t *testing.T) {
	want := RelionTomogram{
		Name: "TS", Voltage: 300, Cs: 2.7, AmplitudeContrast: 0.07, PixelSize: 1.5, Hand: -1, Size: [3]int{40, 30, 20},
		SeriesFile: "TS.star", Reconstruction: "my tomogram.mrc", Binning: 4, Aligned: true, HasCTF: true,
		Views: []RelionView{{
			Image: "a.mrc", PreExposure: 3, Defocus: Defocus{2e4, 500, 10, 45, 0}, XTilt: 1, YTilt: 2, ZRot: 3, Shift: [2]float64{4, 5},
		}},
	}
	folder := t.TempDir()
	must(0, WriteRelionTomograms(filepath.Join(folder, RelionListName), []RelionTomogram{want}))
	must(0, WriteRelionSeries(filepath.Join(folder, "TS.star"), want))
	if got, _, err := ReadRelionSeries(filepath.Join(folder, "TS.star")); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestParticlesOfSeveralTomogramsShareTheirClasses(t *testing.T) {
	oriented := &PointTable{Labels: []string{"rlnAngleRot", "rlnOpticsGroup"}}
	first := wholeSpace("a", 2)
	path := filepath.Join(t.TempDir(), "particles.star")
	count := must(WriteRelionParticles(path, []TomogramPoints{
		{first, []PointSet{{Name: "ribosome", Points: [][3]float64{{1, 2, 3}}}, {Name: "pore", Points: [][3]float64{{4, 5, 6}}}}},
		{wholeSpace("b", 4), []PointSet{{Name: "pore", Points: [][3]float64{{7, 8, 9}}, Table: oriented, Rows: []Row{{"12", "3"}}}}},
	}))
	cells := cellsOf(string(must(os.ReadFile(path))))
	if count != 3 || !slices.Equal(cells[classLabel], []string{"1", "2", "2"}) ||
		!slices.Equal(cells["rlnAngleRot"], []string{"0", "0", "12"}) || cells[opticsGroupLabel] != nil {
		t.Errorf("wrote %d particles: %v", count, cells)
	}
	if sets, _, err := ReadPoints(path, first); err != nil || !near(sets[1].Points[0][:], []float64{4, 5, 6}, 1e-3) {
		t.Errorf("read back %v, %v", sets, err)
	}
}

func TestPublicRelionProject(t *testing.T) {
	folder := publicFiles(t, "exchange") + "relion5/"
	tomograms := must(ReadRelionTomograms(folder + RelionListName))
	for _, listed := range tomograms {
		if len(tomograms) != 10 || listed.Size != [3]int{4000, 4000, 2000} || listed.PixelSize != 1.724 || listed.Hand != -1 {
			t.Errorf("one of %d series is %+v", len(tomograms), listed)
		}
	}
	series, _, err := ReadRelionSeries(must(RelionSeriesFiles(folder + RelionListName))[5])
	must(0, err)
	view := series.Views[0]
	got := []float64{float64(len(series.Views)), view.YTilt, view.ZRot, view.Defocus.Mean + view.Defocus.Astigmatism/2}
	if !near(got, []float64{35, -50.99, -90.5451, 24013.2969}, 1e-4) {
		t.Errorf("got %v", got)
	}
}

func FuzzRelion(f *testing.F) {
	f.Add([]byte(relionSeriesOf("1@a.mrcs", "b.mrc")))
	f.Add([]byte(starBlock("global", relionListLabels, relionListRow)))
	f.Fuzz(func(t *testing.T, raw []byte) {
		tomograms, _ := parseRelionTomograms(raw)
		for _, listed := range tomograms {
			if !(listed.PixelSize > 0) || slices.Min(listed.Size[:]) < 0 {
				t.Errorf("accepted %+v", listed)
			}
		}
		if series, err := parseRelionViews(raw); err == nil {
			series.PixelSize = 1
			if at := series.Project(0, series.Centre(), [2]int{4, 4}); !allFinite(at.X, at.Y, at.Z, series.Views[0].Defocus.Mean) {
				t.Errorf("accepted %+v", series)
			}
		}
	})
}
