package mrcio

import (
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"
)

// wholeSpace returns a tomogram of 100 x 80 x 30 voxels of 10 Å. A binning of 0 makes it one that is only viewed.
func wholeSpace(name string, bin int) PointSpace {
	size := [3]int{100, 80, 30}
	return PointSpace{Name: name, Size: size, VoxelSize: 10, WholeSize: size, WholeCentre: [3]float64{49.5, 39.5, 14.5}, Bin: bin}
}

// starBlock makes a table from labels that lack their "_rln".
func starBlock(name, labels string, rows ...string) string {
	return "data_" + name + "\n\nloop_\n_rln" + strings.ReplaceAll(labels, " ", "\n_rln") + "\n" + strings.Join(rows, "\n") + "\n\n"
}

const (
	corner  = "CoordinateX CoordinateY CoordinateZ "
	centred = "CenteredCoordinateXAngst CenteredCoordinateYAngst CenteredCoordinateZAngst "
	euler   = "AngleRot AngleTilt AnglePsi "
	offsets = "OriginXAngst OriginYAngst OriginZAngst "
)

// starsOfPrograms each hold voxel (60, 20, 12) of their tomogram.
var starsOfPrograms = map[string]struct {
	text  string
	space PointSpace
}{
	"pytom": {
		starBlock("", corner+euler+"LCCmax DetectorPixelSize MicrographName", "60 20 12 10 20 30 0.41 10.0 TS_01_ddw"),
		wholeSpace("TS_01", 4),
	},
	"pytom at another binning": {
		starBlock("", corner+"DetectorPixelSize MicrographName", "120.5 40.5 24.5 5.0 TS_01"),
		wholeSpace("TS_01", 4),
	},
	"pytom for RELION 5": {
		starBlock("particles", centred+"TomoTiltSeriesPixelSize TomoName", "100 -200 -30 10.0 TS_01"),
		wholeSpace("TS_01", 4),
	},
	"RELION 3": {
		starBlock("", corner+"DetectorPixelSize Magnification MicrographName", "120.5 40.5 24.5 14 28000 Tomograms/TS_01/TS_01.mrc"),
		wholeSpace("TS_01", 4),
	},
	"RELION 4 at a pixel size that was calibrated since": {
		starBlock("optics", "TomoTiltSeriesPixelSize", "2.55") + starBlock("particles", corner+"TomoName", "241.5 81.5 49.5 TS_01"),
		wholeSpace("TS_01", 4),
	},
	"RELION 4 on its own tomogram": {
		starBlock("optics", "TomoTiltSeriesPixelSize", "2.5") + starBlock("particles", corner+"TomoName", "240 80 48 TS_01", "9 9 9 TS_02"),
		wholeSpace("rec_TS_01", 0),
	},
	"RELION 5": {
		starBlock("particles", centred+"TomoName", "103.75 -196.25 -26.25 TS_01"),
		wholeSpace("TS_01", 4),
	},
	"RELION 5 on its own tomogram": {
		"data_optics\n_rlnTomoTiltSeriesPixelSize 2.5\n" + starBlock("particles", centred+"TomoName", "0 0 0 TS_010", "100 -200 -30 TS_01"),
		wholeSpace("rec_TS_01", 0),
	},
	"RELION 5 after a refinement": {
		starBlock("particles", centred+offsets+euler+"TomoName", "107 -208 -21 7 -8 9 10 20 30 TS_01"),
		wholeSpace("rec_TS_01", 0),
	},
	// The subtomogram's x is the tomogram's -y.
	"RELION 5 with turned subtomograms": {
		starBlock("particles", centred+offsets+"TomoSubtomogramRot TomoSubtomogramTilt TomoSubtomogramPsi", "100 -207 -30 7 0 0 90 0 0"),
		wholeSpace("rec_TS_01", 0),
	},
	"Warp's particle series": {
		starBlock("optics", "OpticsGroup TomoTiltSeriesPixelSize ImagePixelSize", "1 2.5 8", "2 2.5 4") +
			starBlock("particles", corner+"TomoName OpticsGroup", "5 5 5 TS_00.tomostar 1", "150 50 30 TS_01.tomostar 2"),
		wholeSpace("TS_01_10.00Apx", 0),
	},
	"Warp's at the pixel size of the series": {
		starBlock("optics", "TomoTiltSeriesPixelSize", "4") + starBlock("particles", corner+"TomoName", "150 50 30 TS_01.tomostar"),
		wholeSpace("TS_01", 4),
	},
	"Warp's that only the series' pixel size puts inside": {
		starBlock("optics", "TomoTiltSeriesPixelSize ImagePixelSize", "2 8") + starBlock("particles", corner+"TomoName",
			"300 100 60 TS_01.tomostar"),
		wholeSpace("TS_01", 4),
	},
	"Warp's subtomograms": {
		starBlock("", corner+"MicrographName Magnification DetectorPixelSize PixelSize", "150 50 30 TS_01.mrc.tomostar 10000 4 4"),
		wholeSpace("TS_01", 4),
	},
	"Warp's matches": {
		starBlock("", corner+"MicrographName AutopickFigureOfMerit", "0.6 0.25 0.4 TS_01.tomostar 7.5"),
		wholeSpace("TS_01", 4),
	},
}

func TestEachProgramsStarFileLandsOnItsVoxel(t *testing.T) {
	for program, file := range starsOfPrograms {
		sets, _, err := parsePoints([]byte(file.text), ".star", file.space)
		if err != nil || len(sets[0].Points) != 1 || !near(sets[0].Points[0][:], []float64{60, 20, 12}, 1e-3) {
			t.Errorf("%s: %v (%v)", program, sets, err)
		}
	}
}

// exported writes some sets and returns the file's text.
func exported(t *testing.T, extension string, sets []PointSet, space PointSpace) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "points"+extension)
	if err := WritePoints(path, sets, space); err != nil {
		t.Fatal(err)
	}
	return string(must(os.ReadFile(path)))
}

// cellsOf lists the values under each label of a .star file, in whichever table.
func cellsOf(text string) map[string][]string {
	cells := map[string][]string{}
	var labels []string
	for line := range strings.Lines(text) {
		switch words := strings.Fields(line); {
		case len(words) == 0 || words[0] == "loop_":
		case strings.HasPrefix(line, "data_"):
			labels = nil
		case line[0] == '_' && len(words) == 2 && words[1][0] != '#':
			cells[words[0][1:]] = words[1:]
		case line[0] == '_':
			labels = append(labels, words[0][1:])
		default:
			for i, label := range labels {
				cells[label] = append(cells[label], words[i])
			}
		}
	}
	return cells
}

func TestEveryColumnSurvivesAnImportAndAnExport(t *testing.T) {
	for program, file := range starsOfPrograms {
		sets, _, err := parsePoints([]byte(file.text), ".star", file.space)
		if err != nil {
			t.Errorf("%s: %v", program, err)
			continue
		}
		text := exported(t, ".star", sets, file.space)
		written := cellsOf(text)
		for label, cells := range cellsOf(file.text) {
			isRead := func(cell string) bool {
				value, isNumeric := parseNumber(cell)
				own, _ := parseNumber(slices.Concat(written[label], []string{""})[0])
				return slices.Contains(written[label], cell) || isNumeric && written[label] != nil && math.Abs(value-own) < 1e-3
			}
			if label != "rlnTomoName" && !slices.ContainsFunc(cells, isRead) {
				t.Errorf("%s: %s was %v, and is %v", program, label, cells, written[label])
			}
		}
		again, _, err := parsePoints([]byte(text), ".star", file.space)
		if err != nil || !near(again[0].Points[0][:], []float64{60, 20, 12}, 1e-3) {
			t.Errorf("%s comes back as %v (%v) from\n%s", program, again, err, text)
		}
	}
}

func TestClassesKeepTheirNumbers(t *testing.T) {
	space := wholeSpace("TS", 1)
	sets, _, _ := parsePoints([]byte(starBlock("", centred+"ClassNumber", "0 0 0 7", "9 9 9 2")), ".star", space)
	sets[0].Points = append(sets[0].Points, [3]float64{1, 2, 3})
	sets = append(sets, PointSet{Points: [][3]float64{{4, 5, 6}}})
	if classes := cellsOf(exported(t, ".star", sets, space))["rlnClassNumber"]; !slices.Equal(classes, []string{"7", "7", "2", "8"}) {
		t.Errorf("the classes are %v", classes)
	}
}

func TestOnlyThisTomogramsPointsAreTaken(t *testing.T) {
	for names, isSame := range map[[2]string]bool{
		{"TS_01", "rec_TS_01"}:                       true,
		{"TS_01", "rec_TS_01_half1"}:                 true,
		{"rec_TS_01", "TS_01"}:                       true,
		{"TS_01_10.00Apx", "TS_01_ddw"}:              true,
		{`D:\\tomo\\TS_01.mrc_rec.mrc`, "TS_01_Vol"}: true,
		{"TS_01", "TS_01_bin4_denoised"}:             true,
		{"TS_02", "TS_01"}:                           false,
		{"TS_1", "TS_10"}:                            false,
		{"Position_1", "Position_1_2"}:               false,
		{"Position_1_2", "Position_1_ddw"}:           false,
		{"TS_01", "TS_01_b"}:                         false,
	} {
		_, _, err := parsePoints([]byte(starBlock("", centred+"TomoName", "0 0 0 "+names[0])), ".star", wholeSpace(names[1], 0))
		if (err == nil) != isSame {
			t.Errorf("the points of %s in %s: %v", names[0], names[1], err)
		}
	}
}

func TestCoordinatesOfAnUnstatedUnitAreNotPiledInACorner(t *testing.T) {
	for extension, text := range map[string]string{
		".star": starBlock("", corner+"TomoName", "60 20 12 TS", "90 70 25 TS", "10 40 5 TS"),
		".txt":  "0.6 0.25 0.4\n0.9 0.8 0.7\n0.1 0.5 0.2\n",
	} {
		if sets, _, err := parsePoints([]byte(text), extension, wholeSpace("TS", 4)); err == nil ||
			!strings.Contains(err.Error(), "corner") {
			t.Errorf("%s gives %v (%v)", extension, sets, err)
		}
	}
}

// modelOn returns a model of one point, picked on a volume of a size with the given scale, origin and rotation.
func modelOn(size [3]int, point [3]float64, frame [3][3]float32) []byte {
	model := formatModel([]PointSet{{Points: [][3]float64{point}}}, PointSpace{Size: size})
	scale, origin, rotation := frame[0], frame[1], frame[2]
	minx := must(binary.Append(nil, binary.BigEndian, [6][3]float32{1: origin, 3: scale, 4: origin, 5: rotation}))
	copy(model[len(model)-len("IEOF")-len(minx):], minx)
	return model
}

func TestAModelsRotationIsUndone(t *testing.T) {
	// IMOD's tilt writes [y][z][x] at 90° about x. By trimvol -rx, its voxel (i, j, k) becomes (i, k, 29 - j).
	model := modelOn([3]int{100, 30, 80}, [3]float64{60, 17, 20}, [3][3]float32{{10, 10, 10}, {-80, 150, 40}, {90, 0, 0}})
	sets, picked, err := parsePoints(model, ".mod", wholeSpace("TS", 1))
	isPlaced := picked.Size == [3]int{100, 80, 30} && near(picked.Origin[:], []float64{80, -40, -150}, 1e-3)
	if err != nil || !isPlaced || !near(sets[0].Points[0][:], []float64{60, 20, 12}, 1e-3) {
		t.Errorf("it gives %v in %+v (%v)", sets, picked, err)
	}
	unturned := PointSpace{Size: [3]int{100, 30, 80}, VoxelSize: 10}
	sets, picked, err = parsePoints(model, ".mod", unturned)
	if err != nil || picked != unturned || sets[0].Points[0] != [3]float64{60, 17, 20} {
		t.Errorf("on the volume that it was picked on, it gives %v in %+v (%v)", sets, picked, err)
	}
}

func TestAModelWithNoPixelSizeIsScaledByItsField(t *testing.T) {
	model := modelOn([3]int{50, 40, 15}, [3]float64{29.75, 9.75, 5.75}, [3][3]float32{{1, 1, 1}})
	sets, picked, err := parsePoints(model, ".mod", wholeSpace("TS", 1))
	if err != nil || picked != wholeSpace("TS", 1) || !near(sets[0].Points[0][:], []float64{60, 20, 12}, 1e-3) {
		t.Errorf("it gives %v in %+v (%v)", sets, picked, err)
	}
}

func TestATablesColumnsSurvive(t *testing.T) {
	space := wholeSpace("TS", 1)
	sets, _, err := parsePoints([]byte("X;Y;Z;CC score;note\n60,5;20,5;12;0,41;=good one\n"), ".csv", space)
	if err != nil {
		t.Fatal(err)
	}
	if text := exported(t, ".csv", sets, space); text != "x,y,z,CC score,note\n60.500,20.500,12.000,0.41,'=good one\n" {
		t.Errorf("it wrote %q", text)
	}
	if text := exported(t, ".star", sets, space); !strings.Contains(text, "_CC_score #") || !strings.Contains(text, ` 0.41 "=good one"`) {
		t.Errorf("it wrote %q", text)
	}
}

func TestNaparisPointsCountFromTheFirstVoxelsCentre(t *testing.T) {
	sets, _, err := parsePoints([]byte("index,axis-0,axis-1,axis-2\n0,12.0,20.0,60.0\n"), ".csv", wholeSpace("TS", 1))
	if err != nil || sets[0].Points[0] != [3]float64{60, 20, 12} {
		t.Errorf("it gives %v (%v)", sets, err)
	}
}

// The counts and the positions in the models are those that the Python package imodmodel gives.
func TestPublicModels(t *testing.T) {
	folder := publicFiles(t, "exchange/points")
	for name, want := range map[string]struct {
		count int
		first [3]float64
		size  [3]int
	}{
		"multiple_objects": {6, fromModel([3]float64{367, 661.833, 134}), [3]int{956, 924, 300}},
		"slicer_angle":     {4, fromModel([3]float64{235.422, 682.912, 301.955}), [3]int{956, 924, 500}},
		"point_sizes":      {18, fromModel([3]float64{438.5, 898.5, 46}), [3]int{1314, 1298, 100}},
		"meshed_curvature": {1176, [3]float64{6.375, 124, 90 - 62.375}, [3]int{221, 256, 91}}, // from (6.875, 62.875, 124)
	} {
		sets, picked, err := ReadPoints(folder+name+".mod", wholeSpace("TS", 1))
		if err != nil {
			t.Fatal(err)
		}
		count := 0
		for _, set := range sets {
			count += len(set.Points)
		}
		if count != want.count || picked.Size != want.size || !near(sets[0].Points[0][:], want.first[:], 2e-3) {
			t.Errorf("%s has %d points in %v, the first at %v", name, count, picked.Size, sets[0].Points[0])
		}
		again, _, err := parsePoints([]byte(exported(t, ".mod", sets, picked)), ".mod", picked)
		isSame := func(a, b PointSet) bool {
			return len(a.Points) == len(b.Points) && reflect.DeepEqual(a.contours(), b.contours()) && slices.Equal(a.Radii, b.Radii)
		}
		if err != nil || !slices.EqualFunc(again, sets, isSame) || name == "point_sizes" && sets[0].Radii == nil {
			t.Errorf("%s doesn't come back (%v)", name, err)
		}
	}
}

func TestAnglesAreRELIONs(t *testing.T) {
	// RELION's matrix has (sin tilt cos rot, sin tilt sin rot, cos tilt) as its last row, and -sin tilt cos psi at its top right.
	row := labelled{angleLabels[:], Row{"30", "60", "-45"}}
	m := row.rotation(angleLabels)
	if !near([]float64{m.At(2, 0), m.At(2, 1), m.At(2, 2), m.At(0, 2), m.At(1, 2)}, []float64{0.75, 0.43301, 0.5, -0.61237, -0.61237},
		1e-5) {
		t.Errorf("the matrix is %v", mat.Formatted(m))
	}
}

func TestAnglesAndOffsetsTurnWithTheTomogram(t *testing.T) {
	level := r3.NewRotation(0.3, r3.Vec{X: 1, Y: 2, Z: -1}).Mat()
	inversion := r3.NewMat([]float64{-1, 0, 0, 0, -1, 0, 0, 0, -1})
	for _, turn := range []*r3.Mat{level, inversion, product(level, inversion, level)} {
		for _, cells := range []Row{
			{"10", "20", "30", "1", "2", "3"},
			{"10", "0", "30", "1", "2", "3"},
			{"-100", "180", "5", "1", "2", "3"},
			{"10", "20", "30", "1", "2", "3", "40", "90", "-70"},
		} {
			labels := slices.Concat(angleLabels[:], offsetLabels[:], subtomogramLabels[:])[:len(cells)]
			set := PointSet{Table: &PointTable{Labels: labels}, Rows: []Row{cells}}
			before := set.rowOf(0)
			if err := set.TurnAngles(turn); err != nil {
				t.Fatal(err)
			}
			// A feature of the reference, which is mirrored in z with the tomogram, must lie where the turn takes it.
			place := func(row labelled, z float64) r3.Vec {
				inSubtomogram := row.rotation(angleLabels).MulVec(r3.Vec{X: 5, Y: -7, Z: z})
				return r3.Sub(row.rotation(subtomogramLabels).MulVec(inSubtomogram), refinedOffset(row, 1))
			}
			if got, want := place(set.rowOf(0), 11*turn.Det()), turn.MulVec(place(before, 11)); r3.Norm(r3.Sub(got, want)) > 1e-3 {
				t.Errorf("%v becomes %v, which puts the feature at %v and not %v", cells, set.Rows[0], got, want)
			}
		}
	}
	foreign := PointSet{Table: &PointTable{Labels: []string{"phi"}}, Rows: []Row{{"10"}}}
	if foreign.TurnAngles(r3.Eye()) != nil || foreign.TurnAngles(level) == nil {
		t.Error("an angle of an unknown convention must be kept if nothing has turned, and refused if the tomogram has")
	}
}
