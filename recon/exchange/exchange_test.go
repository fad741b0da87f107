package exchange

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/record"
)

const (
	pixel     = 4.0 // Å
	xAxisTilt = 5.0
	thickness = 16
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func saveText(path, text string) {
	must(0, os.MkdirAll(filepath.Dir(path), 0o777))
	must(0, os.WriteFile(path, []byte(text), 0o666))
}

func readText(path string) string { return string(must(os.ReadFile(path))) }

// trueDefocus is that of a view at the tomogram's centre.
func trueDefocus(view int) mrcio.Defocus {
	return mrcio.Defocus{Mean: 3e4 + 100*float64(view), Astigmatism: 800, Azimuth: 25}
}

// enterSeries makes a new working folder with TS.mrc and its true alignment, defocus and doses.
func enterSeries(t *testing.T, side int) phantom.Recording {
	t.Chdir(t.TempDir())
	r := phantom.Microscope{Side: side, Thickness: 10, XAxisTilt: xAxisTilt, Axis: 78, Jump: 3}.Record(1)
	r.Stack.VoxelSize = pixel
	must(0, mrcio.WriteStack("TS.mrc", r.Stack, ""))
	must(0, mrcio.WriteTransforms("TS.xf", r.Transforms))
	saveText("tilt.com", fmt.Sprintf("THICKNESS %d\nXAXISTILT %g\n", thickness, -xAxisTilt))
	var defoci []mrcio.Defocus
	mdoc := "Voltage = 200\n"
	for view, angle := range r.Angles {
		defoci = append(defoci, trueDefocus(view))
		mdoc += fmt.Sprintf("[ZValue = %d]\nTiltAngle = %g\nExposureDose = 3\nPriorRecordDose = %d\n", view, angle, 3*view)
	}
	saveText("TS.mrc.mdoc", mdoc)
	must(0, mrcio.WriteDefocus("TS.defocus", defoci, r.Angles, 1))
	return r
}

func reconstruct(t *testing.T, path string, options recon.OpenOptions, settings recon.Settings) (recon.Job, *recon.Result) {
	t.Helper()
	settings.Method = recon.MethodWBP
	series := must(recon.Prepare(t.Context(), must(recon.Open(t.Context(), path, options)), recon.Work{}))
	job := recon.Job{Series: series, Settings: settings}
	return job, must(recon.Run(t.Context(), job))
}

// saveResult reconstructs TS.mrc into a file.
func saveResult(t *testing.T, path string, options recon.OpenOptions, settings recon.Settings) *mrcio.Volume {
	t.Helper()
	_, result := reconstruct(t, "TS.mrc", options, settings)
	must(0, record.SaveTomogram(path, result.Volume, result.Label, result.Record))
	return result.Volume
}

func exportSaved(t *testing.T, request Request, findPoints PointFinder, paths ...string) (Summary, error) {
	var sources []Source
	for _, path := range paths {
		sources = append(sources, Saved(path, 0, findPoints))
	}
	return Write(t.Context(), request, sources)
}

// turned rotates the first coordinate towards the second.
func turned(a, b, degrees float64) (float64, float64) {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return a*cos - b*sin, a*sin + b*cos
}

// byRelion returns the pixel and the defocus that RELION gives a particle, from its centred coordinates in Å.
func byRelion(t mrcio.RelionTomogram, view mrcio.RelionView, particle [3]float64, side int) (x, y, defocus float64) {
	rotate := func(pivot func(size int) float64) (x, y, z float64) {
		var q [3]float64
		for axis, size := range t.Size {
			q[axis] = particle[axis]/t.PixelSize + float64(size)/2 - pivot(size)
		}
		y, z = turned(q[1], q[2], view.XTilt)
		z, x = turned(z, q[0], view.YTilt)
		x, y = turned(x, y, view.ZRot)
		return x, y, z
	}
	x, y, _ = rotate(func(size int) float64 { return float64(size / 2) })
	_, _, depth := rotate(func(size int) float64 { return float64(size) / 2 })
	x += view.Shift[0]/t.PixelSize + float64(side/2)
	y += view.Shift[1]/t.PixelSize + float64(side/2)
	return x, y, view.Defocus.Mean + float64(t.Hand)*t.PixelSize*depth
}

// byTruth is byRelion for a point of the specimen, in pixels from its centre. The defocus is given for the plane at some z.
func byTruth(r phantom.Recording, view int, point [3]float64, middle float64) (x, y, defocus float64) {
	v, z := turned(point[1], point[2], xAxisTilt)
	_, u := turned(z, point[0], r.Angles[view])
	x, y = turned(u-r.Transforms[view].D[0], v-r.Transforms[view].D[1], r.Axis)
	sin, cos := math.Sincos(r.Angles[view] * math.Pi / 180)
	height := z - middle/math.Cos(xAxisTilt*math.Pi/180)
	return x + float64(r.Side-1)/2, y + float64(r.Side-1)/2, trueDefocus(view).Mean + pixel*(u*sin-height)/cos
}

func TestRelionFindsEachPointInEachRawView(t *testing.T) {
	point := [3]float64{9, -7, 4}
	for name, test := range map[string]struct {
		side     int
		options  recon.OpenOptions
		settings recon.Settings
		voxel    [3]float64 // of the point
		middle   float64
	}{
		"as it is":     {side: 48, voxel: [3]float64{32.5, 16.5, 11.5}},
		"of odd sizes": {side: 47, settings: recon.Settings{Thickness: 15}, voxel: [3]float64{32, 16, 11}},
		"binned, shifted, mirrored and in part": {
			side: 48, options: recon.OpenOptions{Bin: 2, ZShift: new(1.0)}, voxel: [3]float64{6, 5, 2.5}, middle: 2,
			settings: recon.Settings{FlipAngles: true, Exclude: []int{0, 5}, Region: recon.Region{X: 10, Y: 3, Width: 12, Height: 9}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := enterSeries(t, test.side)
			volume := saveResult(t, "TS_wbp.mrc", test.options, test.settings)
			summary := must(exportSaved(t, Request{Folder: "out"}, func(string, *Tomogram) ([]mrcio.PointSet, error) {
				return []mrcio.PointSet{{Points: [][3]float64{test.voxel}}}, nil
			}, "TS_wbp.mrc"))
			series, _, err := mrcio.ReadRelionSeries("out/tilt_series/TS.star")
			if err != nil || summary.Points != 1 || summary.Warnings != nil ||
				len(series.Views) != len(r.Angles)-len(test.settings.Exclude) {
				t.Fatalf("got %d views and %+v, %v", len(series.Views), summary, err)
			}
			var particle [3]float64
			_, row, _ := strings.Cut(readText("out/particles.star"), "\nTS ")
			must(fmt.Sscan(row, &particle[0], &particle[1], &particle[2]))
			for _, row := range series.Views {
				view := int(math.Round(row.PreExposure / 3))
				if !slices.Equal(must(mrcio.Read(filepath.Join("out", row.Image))).Data, r.Stack.Section(view)) {
					t.Errorf("%s is not view %d", row.Image, view+1)
				}
				x, y, defocus := byRelion(series, row, particle, test.side)
				trueX, trueY, want := byTruth(r, view, point, test.middle)
				if math.Hypot(x-trueX, y-trueY) > 0.01 || math.Abs(defocus-want) > 1 || math.Abs(row.Defocus.Azimuth-25) > 0.01 {
					t.Errorf("view %d: (%.3f, %.3f) at %.1f Å and %.2f°; want (%.3f, %.3f) at %.1f Å and 25°",
						view+1, x, y, defocus, row.Defocus.Azimuth, trueX, trueY, want)
				}
			}
			checkCentredVolume(t, series, particle, volume, test.voxel)
		})
	}
}

// checkCentredVolume expects the project's tomogram to show the particle where its coordinates say.
func checkCentredVolume(t *testing.T, series mrcio.RelionTomogram, particle [3]float64, volume *mrcio.Volume, voxel [3]float64) {
	var at [3]int
	for axis, size := range series.Size {
		unbinned := particle[axis]/pixel + float64(size)/2
		at[axis] = int((unbinned-(series.Binning-1)/2)/series.Binning + 0.25)
	}
	centred := must(mrcio.Read(filepath.Join("out", series.Reconstruction)))
	if centred.At(at[0], at[1], at[2]) != volume.At(int(voxel[0]), int(voxel[1]), int(voxel[2])) {
		t.Errorf("voxel %v of the project's tomogram is not voxel %v of ours", at, voxel)
	}
}

func TestEachPartGivesTheTomogramAgain(t *testing.T) {
	enterSeries(t, 48)
	settings := recon.Settings{FlipAngles: true, Exclude: []int{0}, CTF: recon.CTFFlip}
	want := saveResult(t, "TS_wbp.mrc", recon.OpenOptions{}, settings)
	must(exportSaved(t, Request{Folder: "out", FlipPhases: true}, nil, "TS_wbp.mrc"))
	must(0, os.Link("TS.mrc", "out/imod/TS/TS.mrc"))
	for _, path := range []string{"out", "out/tomograms.star", "out/imod/TS", "out/aligned/TS"} {
		_, result := reconstruct(t, path, recon.OpenOptions{Voltage: 200}, recon.Settings{CTF: recon.CTFFlip})
		if miss := phantom.Error(result.Volume, want); miss > 0.01 {
			t.Errorf("%s: its tomogram is %.3f off", path, miss)
		}
	}
	if !slices.Equal(must(mrcio.Read("out/zarr/TS.zarr")).Data, want.Data) {
		t.Error("the Zarr volume has other samples")
	}
}

// The grid of movement holds a part of each view's offset, so the series is right only if both are applied.
func TestWarpsSeriesGivesTheTomogramOfItsAlignment(t *testing.T) {
	r := enterSeries(t, 48)
	_, want := reconstruct(t, "TS.mrc", recon.OpenOptions{}, recon.Settings{CTF: recon.CTFFlip})
	lists := map[string]string{}
	must(0, os.MkdirAll("frames/average", 0o777))
	for view, angle := range r.Angles {
		image := r.Stack.Crop([3]int{0, 0, view}, [3]int{r.Side, r.Side, 1}, 1)
		must(0, mrcio.WriteView(fmt.Sprintf("frames/average/%d.mrc", view), image, ""))
		x, y := turned(-r.Transforms[view].D[0], -r.Transforms[view].D[1], r.Axis)
		movement := 6 * math.Sin(float64(view))
		for name, value := range map[string]float64{
			"Angles": -angle - 7, "Dose": 0, "AxisAngle": r.Axis, "AxisOffsetX": pixel*(x-0.5) + movement, "AxisOffsetY": pixel * (y - 0.5),
		} {
			lists[name] += fmt.Sprintln(value)
		}
		lists["UseTilt"] += "True\n"
		lists["MoviePath"] += fmt.Sprintf("../frames/%d.eer\n", view)
		for name, value := range map[string]float64{
			"GridMovementX": movement, "GridCTF": trueDefocus(view).Mean / 1e4, "GridCTFDefocusDelta": 0.08, "GridCTFDefocusAngle": 25,
		} {
			lists[name] += fmt.Sprintf(`<Node Z="%d" Value="%g"/>`, view, value)
		}
	}
	text := fmt.Sprintf(`<TiltSeries AreAnglesInverted="True" LevelAngleX="%g" LevelAngleY="7" VolumeDimensionsAngstrom="192, 192, %g">`+
		`<CTF><Param Name="Voltage" Value="200"/><Param Name="Cs" Value="2.7"/><Param Name="Amplitude" Value="0.07"/></CTF>`,
		xAxisTilt, thickness*pixel)
	for name, list := range lists {
		text += fmt.Sprintf(`<%s Depth="%d">%s</%[1]s>`, name, len(r.Angles), list)
	}
	saveText("series/A.xml", text+"</TiltSeries>")
	job, got := reconstruct(t, "series", recon.OpenOptions{}, recon.Settings{CTF: recon.CTFFlip})
	if miss := phantom.Error(got.Volume, want.Volume); miss > 0.01 || got.Record.CTF.Hand != 1 {
		t.Errorf("its tomogram is %.3f off, with the hand %d", miss, got.Record.CTF.Hand)
	}
	must(0, os.Remove("frames/average/3.mrc"))
	now := recon.StampSeries("series", recon.OpenOptions{}, recon.Inputs{})
	if len(job.Series.Inputs.Files.Changes(now.Files)) == 0 {
		t.Error("losing an image doesn't outdate the result")
	}
}

// RELION's motion correction leaves a project with halves and nominal angles, and with no alignment.
func TestUnalignedRelionSeriesAsksForAlignmentAndKeepsItsHalves(t *testing.T) {
	r := enterSeries(t, 48)
	series := "data_A\nloop_\n_rlnMicrographName\n_rlnMicrographNameEven\n_rlnMicrographNameOdd\n" +
		"_rlnTomoNominalStageTiltAngle\n_rlnTomoNominalTiltAxisAngle\n_rlnMicrographPreExposure\n"
	for view, angle := range r.Angles {
		series += fmt.Sprintf("%d@TS.mrc %[1]d@even.mrc %[1]d@odd.mrc %g 77 %d\n", view+1, angle, 3*view)
	}
	saveText("series/A.star", series)
	saveText("tomograms.star", "data_global\nloop_\n_rlnTomoName\n_rlnVoltage\n_rlnSphericalAberration\n_rlnAmplitudeContrast\n"+
		"_rlnTomoHand\n_rlnTomoTiltSeriesPixelSize\n_rlnTomoTiltSeriesStarFile\nA 300 2.7 0.1 -1 4 series/A.star\n")
	even, odd := *r.Stack, *r.Stack
	even.Data, odd.Data = nil, nil
	random := rand.New(rand.NewPCG(1, 2))
	deviation := r.Stack.Stats().Deviation
	for _, value := range r.Stack.Data {
		noise := float32(0.1 * deviation * random.NormFloat64())
		even.Data = append(even.Data, value/2+noise)
		odd.Data = append(odd.Data, value/2-noise)
	}
	must(0, errors.Join(mrcio.WriteStack("even.mrc", &even, ""), mrcio.WriteStack("odd.mrc", &odd, "")))
	if raw := must(recon.Open(t.Context(), "tomograms.star", recon.OpenOptions{})); !raw.NeedsAlignment(false) || *raw.TiltAxis != 77 {
		t.Errorf("it opens as %+v", raw.GivenAlignment)
	}
	options := recon.OpenOptions{DoseWeight: true, Alignment: recon.AlignmentCoarse, Position: recon.PositionOff}
	got := must(recon.Prepare(t.Context(), must(recon.Open(t.Context(), "tomograms.star", options)), recon.Work{}))
	if got.FrameHalves[1] == nil || got.Raw.Doses[4] != 15 {
		t.Errorf("it has no halves, or the doses %v: %q", got.Raw.Doses, got.Warnings)
	}
}

func TestExportLosesNothing(t *testing.T) {
	enterSeries(t, 32)
	saveResult(t, "TS_wbp.mrc", recon.OpenOptions{}, recon.Settings{})
	saveText("out/particles.star", "earlier picks")
	if _, err := exportSaved(t, Request{Folder: "out"}, nil, "TS_wbp.mrc"); !errors.Is(err, fs.ErrExist) {
		t.Errorf("with a file in the way: %v", err)
	}
	summary := must(exportSaved(t, Request{Folder: "out", Replace: true}, nil, "TS_wbp.mrc", "TS.mrc"))
	kept := must(filepath.Glob("out/particles*"))
	if len(kept) != 1 || kept[0] == "out/particles.star" || readText(kept[0]) != "earlier picks" {
		t.Errorf("the earlier particles are now %v", kept)
	}
	if len(summary.Names) != 1 || len(summary.Failures) != 1 || !strings.Contains(summary.Failures[0].Error(), "no record") {
		t.Errorf("with a file that is no result: %+v", summary)
	}

	_, result := reconstruct(t, "out", recon.OpenOptions{}, recon.Settings{Thickness: 8})
	must(0, record.SaveTomogram("TS_again.mrc", result.Volume, "", result.Record))
	before := readText("out/methods.txt")
	_, err := exportSaved(t, Request{Folder: "out", Replace: true}, nil, "TS_again.mrc")
	if err == nil || !strings.Contains(err.Error(), "this is an input") || readText("out/methods.txt") != before {
		t.Errorf("into the project that it came from: %v", err)
	}

	saveText("tilt.com", "THICKNESS 16\n")
	_, err = exportSaved(t, Request{Folder: "new"}, nil, "TS_wbp.mrc")
	if _, missing := os.Stat("new"); err == nil || !strings.Contains(err.Error(), "tilt.com has changed") || missing == nil {
		t.Errorf("with another alignment than the tomogram's: %v", err)
	}
}

func TestUnknownsAreNotInvented(t *testing.T) {
	r := enterSeries(t, 32)
	must(0, errors.Join(os.Remove("TS.defocus"), os.Remove("TS.mrc.mdoc"), mrcio.WriteAngles("TS.tlt", r.Angles)))
	saveResult(t, "TS_wbp.mrc", recon.OpenOptions{}, recon.Settings{})
	warnings := strings.Join(must(exportSaved(t, Request{Folder: "out", FlipPhases: true}, nil, "TS_wbp.mrc")).Warnings, "\n")
	for _, want := range []string{"doses are unknown", "CTF estimation", "not CTF-corrected"} {
		if !strings.Contains(warnings, want) {
			t.Errorf("no warning says %q:\n%s", want, warnings)
		}
	}
	if strings.Contains(readText("out/tilt_series/TS.star"), "Defocus") {
		t.Error("the series has a defocus")
	}
}

func TestPointFilesGoToTheirTomograms(t *testing.T) {
	names := []string{"TS_1", "TS_1_2", "TS_10"}
	for file, want := range map[string][]owner{
		"TS_1.mod": {{"TS_1", ""}}, "TS_10_pores.txt": {{"TS_10", "pores"}}, "TS_1_2.csv": {{"TS_1_2", ""}}, "TS_11.mod": nil,
	} {
		if got := ownersOf(file, nil, names); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", file, got, want)
		}
	}
	if got := ownersOf("run_data.star", []string{"TS_10.tomostar", "TS_3"}, names); !slices.Equal(got, []owner{{name: "TS_10"}}) {
		t.Errorf("a list of particles goes to %v", got)
	}
}

func TestMethodsGiveRangesAndExceptions(t *testing.T) {
	enterSeries(t, 32)
	saveResult(t, "a.mrc", recon.OpenOptions{}, recon.Settings{CTF: recon.CTFFlip})
	saveResult(t, "b.mrc", recon.OpenOptions{Bin: 2}, recon.Settings{CTF: recon.CTFFlip, Exclude: []int{0}})
	must(exportSaved(t, Request{Folder: "out", Parts: []Part{Methods}}, nil, "a.mrc", "b.mrc"))
	got := readText("out/methods.txt")
	for _, want := range []string{
		"24–25 views in use, spanning 92–96°. For 1 of the 2 tomograms, views with pixels of 4 Å were binned by 2",
		"median of 3.12 µm at 200 kV", "phase flipping",
		"16–32 × 16–32 × 8–16 voxels of 4–8 Å were reconstructed by weighted back-projection",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
	if entries := must(filepath.Glob("out/[a-z]*")); len(entries) != 1 {
		t.Errorf("it wrote %v", entries)
	}
}
