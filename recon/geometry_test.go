package recon

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/testvolume"
	"github.com/unwedge/unwedge/recon/measure"
)

// landing is a test's own formula for where a point lands in a view, from its centre. The tilt is in radians.
type landing func(view int, tilt, x, y, z float64) (u, v float64)

func plainLanding(_ int, tilt, x, y, z float64) (u, v float64) {
	return x*math.Cos(tilt) + z*math.Sin(tilt), y
}

func tiltedLanding(tilt, degrees, x, y, z float64) (u, v float64) {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return plainLanding(0, tilt, x, y*cos-z*sin, y*sin+z*cos)
}

// wobble differs from view to view, and for each seed, between -1 and 1.
func wobble(view, seed int) float64 { return math.Sin(float64(view*(seed+2))*0.11 + float64(5*seed)) }

var geometryBlobs = []testvolume.Blob{
	{X: 6, Y: 9, Z: -7, Sigma: 1.8, Peak: 2}, {X: -8, Y: -7, Z: 6, Sigma: 1.8, Peak: 2},
	{X: 12, Y: -10, Z: 5, Sigma: 1.8, Peak: -2}, {X: -11, Y: 11, Z: 0, Sigma: 1.8, Peak: 1},
}

// enterGeometryFolder has 72 x 48 views from all round as TS_ali.mrc, so that WBP must give the blobs back.
func enterGeometryFolder(t *testing.T, land landing) seriesFolder {
	t.Chdir(t.TempDir())
	f := seriesFolder{T: t, angles: testvolume.Angles(-88, 88, 4)}
	f.views = mrcio.NewVolume(72, 48, len(f.angles))
	f.views.VoxelSize = 10
	for view, angle := range f.angles {
		seen := slices.Clone(geometryBlobs)
		for i, b := range seen {
			seen[i].X, seen[i].Y = land(view, angle*math.Pi/180, b.X, b.Y, b.Z)
		}
		copy(f.views.Section(view), testvolume.Views(seen, 72, 48, []float64{0}, 0).Data)
	}
	f.saveStack("TS_ali.mrc", f.views, "")
	f.must(mrcio.WriteAngles("TS.tlt", f.angles))
	return f
}

// expectBlobs compares with a volume that is centred on the given point.
func (f seriesFolder) expectBlobs(got *mrcio.Volume, size [3]int, centre [3]float64, limit float64) {
	f.Helper()
	seen := slices.Clone(geometryBlobs)
	for i, b := range seen {
		seen[i].X, seen[i].Y, seen[i].Z = b.X-centre[0], b.Y-centre[1], b.Z-centre[2]
	}
	if off := testvolume.Error(got, testvolume.Render(seen, size[0], size[1], size[2])); off > limit {
		f.Errorf("a volume of %d x %d x %d is off by %.3f", got.NX, got.NY, got.NZ, off)
	}
}

// localView is a view of one of 2 x 2 patches, which lie 18 pixels either way along x and 12 along y.
func localView(patch, view int) mrcio.LocalView {
	// The test's spots stay round, so the patches must differ too little to stretch them.
	transform := mrcio.AxisTransform(wobble(view, patch))
	transform.D = [2]float64{2*wobble(view, 20) + 0.6*wobble(view, patch+4), 2*wobble(view, 21) + 0.6*wobble(view, patch+8)}
	return mrcio.LocalView{Tilt: wobble(view, patch+12), XTilt: wobble(view, patch+16), Transform: transform}
}

func localLanding(view int, tilt, x, y, z float64) (u, v float64) {
	right, top := x/36+0.5, y/24+0.5
	for patch, share := range []float64{(1 - right) * (1 - top), right * (1 - top), (1 - right) * top, right * top} {
		local := localView(patch, view)
		a, d := local.Transform.A, local.Transform.D
		atU, atV := tiltedLanding(tilt+local.Tilt*math.Pi/180, local.XTilt, x, y, z)
		u, v = u+share*(a[0][0]*atU+a[0][1]*atV+d[0]), v+share*(a[1][0]*atU+a[1][1]*atV+d[1])
	}
	return u, v
}

// saveLocal writes localLanding in pixels of 5 Å.
func (f seriesFolder) saveLocal() {
	text := "2 2 37 25 72 48 1 5.0\n"
	for patch := range 4 {
		text += f.eachView(func(view int, _ float64) string { return fmt.Sprintf("%.4f", localView(patch, view).Tilt) })
		text += f.eachView(func(view int, _ float64) string { return fmt.Sprintf("%.4f", localView(patch, view).XTilt) })
		text += f.eachView(func(view int, _ float64) string {
			a, d := localView(patch, view).Transform.A, localView(patch, view).Transform.D
			return fmt.Sprintf("%f %f %f %f %f %f", a[0][0], a[0][1], a[1][0], a[1][1], 2*d[0], 2*d[1])
		})
	}
	f.saveText("TSlocal.xf", text)
}

func TestWBPFollowsEachEntryOfTiltCom(t *testing.T) {
	whole := [3]int{72, 48, 24}
	for name, test := range map[string]struct {
		entries string
		land    landing
		size    [3]int
		centre  [3]float64
	}{
		"sizes cut short": {"IMAGEBINNED 4\nTHICKNESS 99\nWIDTH 163\nSLICE 18 171\nSHIFT 10 -6", plainLanding, [3]int{40, 39, 24}, [3]float64{-2.5, -0.5, -1.5}},
		"wider":           {"WIDTH 80", plainLanding, [3]int{80, 48, 24}, [3]float64{}},
		"binned again":    {"IMAGEBINNED 2\nTHICKNESS 96\nFULLIMAGE 288 192", plainLanding, whole, [3]float64{}},
		"axis shifted": {"OFFSET 0.0 3", func(view int, tilt, x, y, z float64) (u, v float64) {
			u, v = plainLanding(view, tilt, x, y, z)
			return u + 3, v
		}, whole, [3]float64{-3, 0, 0}},
		"subset": {"IMAGEBINNED 2\nTHICKNESS 48\nFULLIMAGE 199 160\nSUBSETSTART 19 40\nXAXISTILT 8", func(_ int, tilt, x, y, z float64) (u, v float64) {
			u, v = tiltedLanding(tilt, -8, x, y, z)
			return u + 5, v - 4
		}, whole, [3]float64{-5, 4, 0}},
		"X-axis tilts": {"XTILTFILE TS.xtilt\nXAXISTILT -3", func(view int, tilt, x, y, z float64) (u, v float64) {
			return tiltedLanding(tilt, 7+4*wobble(view, 1), x, y, z)
		}, whole, [3]float64{}},
		"z factors": {"ZFACTORFILE TS.zfac", func(view int, tilt, x, y, z float64) (u, v float64) {
			u, v = plainLanding(view, tilt, x, y, z)
			return u + z*0.1*math.Cos(tilt), v + z*(0.06+0.06*wobble(view, 2))
		}, whole, [3]float64{}},
		"local":        {"LOCALFILE TSlocal.xf", localLanding, whole, [3]float64{}},
		"local scaled": {"LOCALFILE TSlocal.xf\nLOCALSCALE 0.5\nWIDTH 40\nSHIFT 0 2", localLanding, [3]int{40, 48, 24}, [3]float64{0, 0, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			f := enterGeometryFolder(t, test.land)
			f.saveText("tilt.com", "THICKNESS 24\n"+test.entries)
			f.saveText("TS.xtilt", f.eachView(func(view int, _ float64) string { return fmt.Sprintf("%.3f", 4+4*wobble(view, 1)) }))
			f.saveText("TS.zfac", f.eachView(func(view int, angle float64) string {
				return fmt.Sprintf("%.4f %.4f", 0.1*math.Cos(angle*math.Pi/180), 0.06+0.06*wobble(view, 2))
			}))
			f.saveLocal()
			series := f.open(".", OpenOptions{})
			volume := backProject(t, series, Settings{})
			f.expectBlobs(volume, test.size, test.centre, 0.14)

			// Flipped and in a region, it must be a part of the same volume.
			part := backProject(t, series, Settings{FlipAngles: true, Region: Region{X: 8, Y: 5, Width: 30, Height: 30}})
			want := grid.Crop(volume, grid.Box{Min: [3]int{0, 5, 8}, Size: [3]int{24, 30, 30}})
			for z := range 12 {
				upper := slices.Clone(want.Section(z))
				copy(want.Section(z), want.Section(23-z))
				copy(want.Section(23-z), upper)
			}
			if off := testvolume.Error(part, want); off > 0.06 {
				t.Errorf("flipped, a region is off by %.3f", off)
			}
		})
	}
}

func TestEveryMethodGetsTheLocalAlignment(t *testing.T) {
	open := func(land landing, entries string) *Series {
		f := enterGeometryFolder(t, land)
		f.saveLocal()
		f.saveText("tilt.com", "THICKNESS 24\nEXCLUDELIST 1-7,39-45\n"+entries)
		series := f.open(".", OpenOptions{})
		testvolume.AddNoise(series.Views, 0.3, 1)
		return series
	}
	score := func(series *Series, settings Settings) float64 {
		correlation, err := measure.Correlation(mustRun(t, Job{Series: series, Settings: settings}).Volume, testvolume.Render(geometryBlobs, 72, 48, 24))
		if err != nil {
			t.Fatal(err)
		}
		return correlation
	}
	undistorted, distorted, held := open(plainLanding, ""), open(localLanding, "LOCALFILE TSlocal.xf"), brief
	held.HoldOut = true
	for _, settings := range []Settings{{Method: MethodWBP}, {Method: MethodSIRT}, held} {
		if want, got := score(undistorted, settings), score(distorted, settings); !(got > want-0.01) {
			t.Errorf("%+v: the correlation is %.3f, and %.3f without distortions", settings, got, want)
		}
	}
	distorted.corrections = undistorted.corrections
	if want, got := score(undistorted, Settings{Method: MethodWBP}), score(distorted, Settings{Method: MethodWBP}); !(got < want-0.04) {
		t.Errorf("the distortions are too slight to tell anything: ignored, they give %.3f beside %.3f", got, want)
	}
}

func TestAGeometryThatChangesMuchWithDepthIsOnlyForWBP(t *testing.T) {
	f := enterGeometryFolder(t, func(view int, tilt, x, y, z float64) (u, v float64) {
		return tiltedLanding(tilt, 14*wobble(view, 1), x, y, z)
	})
	f.saveText("TS.xtilt", f.eachView(func(view int, _ float64) string { return fmt.Sprintf("%.3f", 14*wobble(view, 1)) }))
	f.saveText("tilt.com", "THICKNESS 24\nXTILTFILE TS.xtilt")
	series := f.open(".", OpenOptions{})
	// Such views sample Fourier space unevenly, which streaks, but each blob has its place and its height.
	volume, want := backProject(t, series, Settings{}), testvolume.Render(geometryBlobs, 72, 48, 24)
	if gain := testvolume.Dot(volume, want) / testvolume.Dot(want, want); !(math.Abs(gain-1) < 0.07) {
		t.Errorf("the blobs have %.3f of their height", gain)
	}
	_, err := Run(t.Context(), Job{Series: series, Settings: Settings{Method: MethodSIRT}})
	f.expectWords(fmt.Sprint(err), "TS_ali.mrc", "only WBP", "bin the views")
}

func TestATiltComThatCannotBeFollowedIsRefused(t *testing.T) {
	f := enterGeometryFolder(t, plainLanding)
	f.saveLocal()
	f.saveText("short.txt", "0.1 0.1\n0.1 0.1\n")
	for entries, words := range map[string][]string{
		"COMPRESS 0.9":                          {"tilt.com", "COMPRESS 0.9", "start its line with #"},
		"SLICE 0 40 2":                          {"tilt.com", "SLICE 0 40 2"},
		"SLICE 50 60":                           {"tilt.com", "outside the views"},
		"OFFSET 0.0 40":                         {"tilt.com", "tilt axis outside"},
		"SHIFT 80 0":                            {"tilt.com", "outside the views"},
		"FULLIMAGE 100 100":                     {"tilt.com", "72 x 48 don't fit"},
		"FULLIMAGE 100 100\nSUBSETSTART 60 0":   {"tilt.com", "72 x 48 don't fit"},
		"LOCALFILE lost.xf":                     {"tilt.com", "lost.xf", "copy that file"},
		"XTILTFILE lost.xtilt":                  {"tilt.com", "lost.xtilt", "copy that file"},
		"ZFACTORFILE short.txt":                 {"short.txt", "for 2 views"},
		"LOCALFILE TSlocal.xf\nLOCALSCALE 2":    {"TSlocal.xf", "pixel size"},
		"LOCALFILE TSlocal.xf\nLOCALSCALE 0.12": {"TSlocal.xf", "pixel size"},
	} {
		f.saveText("tilt.com", "THICKNESS 24\n"+entries)
		_ = f.refuse("TS_ali.mrc", OpenOptions{}, words...)
	}
}

func TestAreTomosTiltComAsksForNothing(t *testing.T) {
	f := enterGeometryFolder(t, plainLanding)
	f.saveText("tilt.com", "TILTFILE TS.tlt\nTHICKNESS -1\nLOCALFILE TS.xf\nXTILTFILE TS.xtilt\nRADIAL 0.5 0.05")
	series := f.open(".", OpenOptions{}, "not its filter")
	if series.Thickness != 0 || !series.corrections.IsZero() || len(series.Warnings) > 0 {
		t.Errorf("got a thickness of %d, %+v and %v", series.Thickness, series.corrections, series.Warnings)
	}
}

// storeUpsideDown reverses a stack's rows, and says so as IMOD understands it.
func (f seriesFolder) storeUpsideDown(path string, reverse bool) {
	stack, err := mrcio.Read(path)
	f.must(err)
	raw, err := os.ReadFile(path)
	f.must(err)
	for view := 0; reverse && view < stack.NZ; view++ {
		section := raw[1024+4*view*stack.NX*stack.NY:][:4*stack.NX*stack.NY]
		rows := slices.Collect(slices.Chunk(slices.Clone(section), 4*stack.NX))
		slices.Reverse(rows)
		copy(section, slices.Concat(rows...))
	}
	binary.LittleEndian.PutUint32(raw[68:], math.MaxUint32-1) // mapr is -2
	f.saveText(path, string(raw))
}

func TestAnXFIsForTheRowsAsIMODReadsThem(t *testing.T) {
	f := enterSeriesFolder(t)
	f.saveRaw("")
	f.saveXF()
	f.storeUpsideDown("TS.mrc", true)
	f.expectViews(f.open(".", OpenOptions{}), f.views, 0.01)
}

func TestAreTomosLocalAlignmentIsApplied(t *testing.T) {
	// The raw views are turned by 20°, and the .aln is of views twice their size.
	const rot, tx, ty = 20, 3.0, -2.0
	sin, cos := math.Sincos(rot * math.Pi / 180)
	centres := [][2]float64{{-20, -16}, {20, -16}, {-20, 16}, {20, 16}}
	shift := func(view, patch int) (float64, float64) { return 3 + wobble(view, patch), 3 * wobble(view, patch/2+4) }
	f := enterGeometryFolder(t, func(view int, tilt, x, y, z float64) (u, v float64) {
		u, v = plainLanding(view, tilt, x, y, z)
		qx, qy := 2*(u*cos-v*sin), 2*(u*sin+v*cos)
		var sumX, sumY, total float64
		for patch, centre := range centres {
			weight := math.Exp(-100 * (math.Pow((qx-centre[0])/144, 2) + math.Pow((qy-centre[1])/96, 2)))
			dx, dy := shift(view, patch)
			sumX, sumY, total = sumX+weight*dx, sumY+weight*dy, total+weight
		}
		return (qx + tx + sumX/total) / 2, (qy + ty + sumY/total) / 2
	})
	f.must(os.Rename("TS_ali.mrc", "TS.mrc"))
	f.saveText("TS.aln", "# RawSize = 144 96 45\n# NumPatches = 5\n# BetaOffset = 4\n# Thickness = 32\n"+
		f.eachView(func(view int, angle float64) string { return fmt.Sprint(view+1, rot, 1, tx, ty, 1, 1, 1, 0, angle) })+"# Local Alignment\n"+
		f.eachView(func(view int, _ float64) (rows string) {
			for patch, centre := range centres {
				dx, dy := shift(view, patch)
				rows += fmt.Sprintln(view, patch, centre[0], centre[1], dx, dy, 1)
			}
			return rows + fmt.Sprint(view, 4, 0, 0, 50, 50, 0)
		}))
	for range 2 {
		series := f.open(".", OpenOptions{}, "local alignment", "a thickness of 24 voxels")
		f.expectBlobs(backProject(t, series, Settings{}), [3]int{72, 48, 24}, [3]float64{}, 0.14)
		f.storeUpsideDown("TS.mrc", false) // AreTomo pays no heed to that.
	}
}

func TestIMODsOriginIsTheSameAtAnyBinningAndInAnyRegion(t *testing.T) {
	f := enterGeometryFolder(t, plainLanding)
	f.views = testvolume.Views([]testvolume.Blob{{X: 7, Y: -6, Z: 3, Sigma: 4, Peak: 1}}, 72, 48, f.angles, 0)
	f.views.VoxelSize, f.views.Origin = 10, [3]float64{100, -200}
	f.saveStack("TS_ali.mrc", f.views, "")
	f.saveText("tilt.com", "THICKNESS 30\nSHIFT 3 2\nSLICE 3 47")
	for bin, region := range map[int]Region{1: {}, 2: {X: 9, Y: 1, Width: 24, Height: 20}, 3: {}} {
		volume := backProject(t, f.open(".", OpenOptions{Bin: bin}), Settings{Origin: OriginIMOD, Region: region})
		for axis, got := range pick(volume) { // For IMOD, the origin is at a voxel's corner.
			if want := [3]float64{100 + 10*(36+7), -200 + 10*(24-6), 10 * 3}[axis]; !(math.Abs(got+volume.VoxelSize/2-want) < 2) {
				t.Errorf("binned by %d: axis %d is at %.1f Å, want %.1f", bin, axis, got+volume.VoxelSize/2, want)
			}
		}
	}
}

func TestWBPMatchesIMODs(t *testing.T) {
	folder := testvolume.Shared(t, "cases/imod-reference")
	for _, name := range strings.Fields("plain positioned x-axis-tilt xtilt-file x-shift subset subset-off-centre local") {
		f := seriesFolder{T: t}
		t.Chdir(t.TempDir())
		f.must(os.CopyFS(".", os.DirFS(filepath.Join(folder, name))))
		for _, file := range []string{"TS.mrc", "TS.tlt", "TS.xf"} {
			raw, err := os.ReadFile(filepath.Join(folder, file))
			f.must(err)
			f.saveText(file, string(raw))
		}
		want, err := mrcio.Read("imod_rec.mrc")
		f.must(err)
		for _, path := range []string{".", "TS.mrc"} { // In a subset's folder those are the aligned stack and the raw one.
			got := backProject(t, f.open(path, OpenOptions{}), Settings{Origin: OriginIMOD})
			// The reference holds the origin with IMOD's own sign.
			if grid.BoxOf(got) != grid.BoxOf(want) || got.Origin != [3]float64{-want.Origin[0], -want.Origin[1], -want.Origin[2]} {
				t.Fatalf("%s/%s: got %v at %v, and IMOD %v at %v", name, path, grid.BoxOf(got), got.Origin, grid.BoxOf(want), want.Origin)
			}
			middle := grid.BoxOf(want).Centred([3]int{want.NZ - want.NZ/6*2, want.NY - want.NY/6*2, want.NX - want.NX/6*2})
			if correlation, err := measure.Correlation(grid.Crop(got, middle), grid.Crop(want, middle)); !(correlation >= 0.99) {
				t.Errorf("%s/%s: the correlation is %.4f, %v", name, path, correlation, err)
			}
		}
	}
}
