package mrcio

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/gonum/spatial/r3"
)

// warpXML has two views. The grid of movement grows by 8 Å across the image, and the volume rises by 10 Å with the dose.
const warpXML = "\ufeff" + `<?xml version="1.0" encoding="utf-8"?>
<TiltSeries DataDirectory="C:\gone\tomostar" AreAnglesInverted="False" LevelAngleY="10" VolumeDimensionsAngstrom="16, 12, 40">
	<Angles>20
-10</Angles>
	<Dose>3
0</Dose>
	<UseTilt>True
True</UseTilt>
	<AxisAngle>0
0</AxisAngle>
	<AxisOffsetX>8
0</AxisOffsetX>
	<AxisOffsetY>-4
0</AxisOffsetY>
	<MoviePath>..\frames\a.tif
..\frames\b.tif</MoviePath>
	<CTF><Param Name="PixelSize" Value="4" /><Param Name="Voltage" Value="200" /><Param Name="Cs" Value="2.7" /></CTF>
	<GridCTF Width="1" Height="1" Depth="2"><Node X="0" Y="0" Z="0" Value="3" /><Node X="0" Y="0" Z="1" Value="3.5" /></GridCTF>
	<GridMovementY Width="2" Height="1" Depth="1"><Node X="0" Y="0" Z="0" Value="0" /><Node X="1" Y="0" Z="0" Value="8" /></GridMovementY>
	<GridVolumeWarpZ Width="1" Height="1" Depth="1" Duration="2"><Node W="0" Value="0" /><Node W="1" Value="10" /></GridVolumeWarpZ>
</TiltSeries>`

// savedWarpProject returns the path of the .xml. Each of some folders gets the images of both movies.
func savedWarpProject(t *testing.T, text string, folders ...string) string {
	project := savedFolder(t, "project", map[string]string{"series/TS.xml": text})
	for _, folder := range folders {
		must(0, os.MkdirAll(filepath.Join(project, folder), 0o777))
		for _, name := range []string{"a.mrc", "b.mrc"} {
			must(0, WriteView(filepath.Join(project, folder, name), NewVolume(4, 3, 1), ""))
		}
	}
	return filepath.Join(project, "series/TS.xml")
}

func TestWarpSeriesInOurTerms(t *testing.T) {
	s := must(ReadProjectSeries(savedWarpProject(t, warpXML, "frames/average", "frames/average/even", "frames/average/odd")))
	if !slices.Equal(s.Angles, []float64{-20, 10}) || s.TiltOffset != -10 || s.Hand != -1 ||
		s.Defoci[1].Mean != 35000 || s.Thickness != 10 ||
		len(s.Odd) != 2 || s.Header.Voltage != 200 || s.Transforms[0].D != [2]float64{-2.5, 0.5} {
		t.Errorf("got %+v", s)
	}
	// At -30°, rising by 10 Å moves a point by -5 Å. It then lands at -4 - 5 + 8 Å in a view of 16 Å, where the movement is 3.5 Å.
	if dx, dy := s.LocalShift(0, -1, 0); !near([]float64{dx, dy}, []float64{-5.0 / 4, -3.5 / 4}, 1e-9) {
		t.Errorf("the local shift is (%g, %g)", dx, dy)
	}
	inverted := strings.Replace(warpXML, `Inverted="False"`, `Inverted="True"`, 1)
	s = must(ReadProjectSeries(savedWarpProject(t, inverted, "frames/average", "frames/average/even")))
	if s.Hand != 1 || s.Even != nil || !strings.Contains(s.Header.Warnings[0], "without its halves") {
		t.Errorf("got %+v", s)
	}
}

func TestWarpGridIsANaturalSpline(t *testing.T) {
	values := []float64{3, -1, 4, 1, -5}
	var spline interp.NaturalCubic
	must(0, spline.Fit([]float64{0.1, 0.3, 0.5, 0.7, 0.9}, values))
	grid := (&warpGrid{size: [4]int{1, 5, 1, 1}, margins: [4]float64{0, 0.1}, values: slices.Clone(values)}).smoothed()
	for y := 0.1; y < 0.9; y += 0.07 {
		if got := grid.at([4]float64{0, y}); math.Abs(got-spline.Predict(y)) > 1e-9 {
			t.Errorf("at %g: got %g, want %g", y, got, spline.Predict(y))
		}
	}
}

func TestBadWarpFilesAreRefused(t *testing.T) {
	for cause, edit := range map[string][2]string{
		"claims 4e+18 nodes, and has 2": {`Width="2" Height="1"`, `Width="2000000000" Height="2000000000"`},
		"a node outside it":             {`<Node X="1"`, `<Node X="2"`},
		"a node twice":                  {`<Node X="1"`, `<Node X="0"`},
		"Dose has 1 values":             {"<Dose>3\n", "<Dose>"},
		`"NaN"`:                         {"<AxisOffsetX>8", "<AxisOffsetX>NaN"},
		"must be in µm":                 {`Value="3.5"`, `Value="35000"`},
		"cut off":                       {"</TiltSeries>", ""},
		"not the .xml file":             {"TiltSeries", "Movie"},
		"most of its 2 images":          {"frames", "elsewhere"},
	} {
		checkRefusal(t, Open, savedWarpProject(t, strings.ReplaceAll(warpXML, edit[0], edit[1]), "frames/average"), cause)
	}
}

// The reference holds where Warp itself puts 27 points in 41 views. The series is opened with blank images of the true shape.
func TestPublicWarpProjections(t *testing.T) {
	const pixel = 0.834 * 12
	folder := publicFiles(t, "exchange") + "warp/"
	project := savedFolder(t, "project", map[string]string{"TS_1.xml": string(must(os.ReadFile(folder + "TS_1.xml")))})
	stack := NewVolume(5760/12, 4092/12, 41)
	stack.VoxelSize = pixel
	must(0, WriteStack(filepath.Join(project, "TS_1.mrc"), stack, ""))
	s := must(ReadProjectSeries(filepath.Join(project, "TS_1.xml")))
	tables := must(parseStarTables(must(os.ReadFile(folder + "TS_1.star"))))
	centred := [3]string{"centeredCoordinateXAngst", "centeredCoordinateYAngst", "centeredCoordinateZAngst"}
	var worstPlace, worstDefocus float64
	for index := range tables[2].rows {
		row := tables[2].row(index)
		view := int(row.number("tiltID")) - 1
		point := tables[0].row(int(row.number("pointID")) - 1).vector(centred)
		aligned := turn(r3.Scale(1/pixel, point), s.XTilts[view], s.Angles[view]+s.TiltOffset, 0)
		a, d := s.Transforms[view].A, s.Transforms[view].D
		unturned := func(u, v float64) (x, y float64) { return a[0][0]*u + a[1][0]*v, a[0][1]*u + a[1][1]*v }
		x, y := unturned(aligned.X-d[0], aligned.Y-d[1])
		fromX, fromY := unturned(aligned.X, aligned.Y)
		dx, dy := s.LocalShift(view, fromX, fromY)
		want := row.vector(centred) // from pixel n/2, which lies half a pixel past the middle
		worstPlace = max(worstPlace, math.Hypot((x+dx-0.5)*pixel-want.X, (y+dy-0.5)*pixel-want.Y))
		defocus := s.Defoci[view].Mean - float64(s.Hand)*pixel*aligned.Z
		worstDefocus = max(worstDefocus, math.Abs(defocus+s.Defoci[view].Astigmatism/2-row.number("defocusU")),
			math.Abs(defocus-s.Defoci[view].Astigmatism/2-row.number("defocusV")),
			math.Abs(s.Defoci[view].Azimuth-row.number("defocusAngle")))
	}
	summary := fmt.Sprintf("%d projections are up to %.4f Å off, and their defoci %.4f Å", len(tables[2].rows), worstPlace, worstDefocus)
	t.Log(summary)
	if len(tables[2].rows) != 1107 || worstPlace > 0.1 || worstDefocus > 1 {
		t.Error(summary)
	}
}

func TestPublicWarpFileMatchesTheTransformsThatItWasMadeFrom(t *testing.T) {
	const pixel = 10 // Å, of the stack that was aligned
	folder := publicFiles(t, "exchange") + "warp/"
	angles := must(ReadAngles(folder + "00254.tlt"))
	transforms := must(ReadTransforms(folder + "00254.xf"))
	for index, view := range must(ReadWarp(folder + "00254.xml")).Views {
		got := transformOnto(view.AxisAngle, view.AxisOffset[0]/pixel, view.AxisOffset[1]/pixel)
		if !near(got.values(), transforms[index].values(), 1e-3) || math.Abs(view.Angle-angles[index]) > 1e-3 {
			t.Errorf("view %d: got %v at %g°, want %v at %g°", index+1, got, view.Angle, transforms[index], angles[index])
		}
	}
}

func FuzzWarp(f *testing.F) {
	f.Add([]byte(warpXML))
	f.Fuzz(func(t *testing.T, raw []byte) {
		if w, err := parseWarp(raw); err == nil {
			if x, y, defocus := w.Project(len(w.Views)-1, r3.Vec{X: 5, Y: -5, Z: 5}); !allFinite(x, y, defocus) {
				t.Errorf("a point lands at (%g, %g), with a defocus of %g", x, y, defocus)
			}
		}
	})
}
