package mrcio

import (
	"encoding/binary"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// pickedSpace is a region from (10, 4), shifted by 3 in z, of a tomogram of 100 x 80 x 30 that was binned by 4.
var pickedSpace = PointSpace{
	Name: "TS 01", Size: [3]int{60, 50, 30}, VoxelSize: 10, Origin: [3]float64{103.75, 43.75, 33.75},
	WholeSize: [3]int{100, 80, 30}, WholeCentre: [3]float64{39.5, 35.5, 11.5}, Bin: 4,
}

var pickedSets = []PointSet{
	{Name: "ribosomes", Points: [][3]float64{{0, 0, 0}, {12.25, 30.5, 7}}, Radius: 5},
	{Name: "pores", Points: [][3]float64{{59, 49, 29}}, Radius: 9},
}

func TestPointsComeBackFromEachFormat(t *testing.T) {
	for _, extension := range PointExtensions() {
		path := filepath.Join(t.TempDir(), "points"+extension)
		if err := WritePoints(path, pickedSets, pickedSpace); err != nil {
			t.Fatal(err)
		}
		sets, space, err := ReadPoints(path, pickedSpace)
		samePoints := func(a, b PointSet) bool { return slices.Equal(a.Points, b.Points) }
		if err != nil || space != pickedSpace || !slices.EqualFunc(sets, pickedSets, samePoints) ||
			extension == ".mod" && !reflect.DeepEqual(sets, pickedSets) {
			t.Errorf("%s gives %v in %v (%v)", extension, sets, space, err)
		}
	}
}

func TestPointsAreWrittenWhereRELIONAndIMODCount(t *testing.T) {
	first := []PointSet{{Points: pickedSets[0].Points[:1]}}
	// In the whole tomogram that is voxel (10, 4, 3). RELION's centre is at unbinned pixel (200, 160, 60), and those are 2.5 Å.
	want := "\n\"TS 01\" -396.250 -356.250 -116.250 41.500 17.500 13.500 2.5\n"
	if star := string(must(formatStar(first, pickedSpace))); !strings.HasSuffix(star, want) {
		t.Errorf("it wrote %s", star)
	}
	if text := string(formatPointList(first)); text != "0.500 0.500 0.000\n" {
		t.Errorf("it wrote %s", text)
	}
	model := formatModel(first, pickedSpace)
	if string(model[240:244]) != "OBJT" || string(model[420:424]) != "CONT" ||
		math.Float32frombits(binary.BigEndian.Uint32(model[440:])) != 0.5 || string(model[452:456]) != "MINX" {
		t.Errorf("it wrote %q", model)
	}
}

func TestOtherProgramsPointsAreRead(t *testing.T) {
	const corner = "loop_\n_rlnCoordinateZ #1\n_rlnCoordinateY\n_rlnCoordinateX\n_rlnTomoName\n"
	unbinned := pickedSpace
	unbinned.Bin, unbinned.Name = 0, "TS_1_ddw"
	for name, c := range map[string]struct {
		extension, text string
		space           PointSpace
	}{
		"RELION 4": {".star", "\ufeff# version\r\ndata_\r\n" + corner + "13.5 17.5 41.5 'TS 01'\r\n", pickedSpace},
		"several tomograms": {".star", "data_optics\nloop_\n_rlnTomoTiltSeriesPixelSize\n2.5\ndata_particles\n" + corner +
			"1 1 1 TS\n13.5 17.5 41.5 'TS_1'\n1 1 1 TS_10\n", unbinned},
		"contours":        {".txt", "  1  0.5  0.5  0\n", pickedSpace},
		"a spreadsheet's": {".csv", "Z;Y;X;score\n0;0,5;0,5;7\n", pickedSpace},
		"names first":     {".csv", "name,x,y,z\npore 1,0.5,0.5,0\n", pickedSpace},
		"pandas'":         {".csv", ",z,y,x\n0,0.0,0.5,0.5\n", pickedSpace},
	} {
		sets, _, err := parsePoints([]byte(c.text), c.extension, c.space)
		if err != nil || len(sets) != 1 || !slices.Equal(sets[0].Points, [][3]float64{{}}) {
			t.Errorf("%s: %v (%v)", name, sets, err)
		}
	}
}

func TestAModelSaysWhichTomogramItWasPickedIn(t *testing.T) {
	model := formatModel(pickedSets, pickedSpace)
	// The package imodmodel gives a material of 16 bytes a length of 48.
	model = slices.Concat(model[:len(model)-4], []byte("IMAT\x00\x00\x00\x30"), make([]byte, 16), []byte("IEOF"))
	_, space, err := parsePoints(model, ".mod", PointSpace{Size: [3]int{200, 160, 60}, VoxelSize: 5})
	if want := (PointSpace{Size: pickedSpace.Size, VoxelSize: 10, Origin: pickedSpace.Origin}); err != nil || space != want {
		t.Errorf("it was picked in %+v (%v)", space, err)
	}
}

func TestBadPointFilesAreRefusedWithTheCause(t *testing.T) {
	star := string(must(formatStar(pickedSets, pickedSpace)))
	for cause, file := range map[string][2]string{
		"cut off or damaged": {".mod", string(formatModel(pickedSets, pickedSpace)[:450])},
		"no binary IMOD":     {".mod", "imod 1\n"},
		"values for 9":       {".star", star[:len(star)-9]},
		"none is named":      {".star", strings.Replace(strings.ReplaceAll(star, "TS 01", "a"), `"a"`, "b", 1)},
		"no table with":      {".star", "data_global\nloop_\n_rlnTomoName\nTS\n"},
		"names the columns":  {".txt", "10 20 30 0.9\n"},
		"column 3":           {".txt", "10 20\n"},
		"\"about 1\" is not": {".csv", "x,y,z\nabout 1,2,3\n4,5,6\n"},
		"no points":          {".txt", "x y z\n"},
	} {
		if _, _, err := parsePoints([]byte(file[1]), file[0], pickedSpace); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
}

func FuzzPoints(f *testing.F) {
	f.Add(must(formatStar(pickedSets, pickedSpace)))
	f.Add(formatModel(pickedSets, pickedSpace))
	f.Add(formatPointList(pickedSets))
	f.Fuzz(func(t *testing.T, raw []byte) {
		for _, extension := range PointExtensions() {
			sets, _, err := parsePoints(raw, extension, pickedSpace)
			if err != nil {
				continue
			}
			if len(sets[0].Points) == 0 {
				t.Errorf("%s gives no points and no error", extension)
			}
			if _, err := formatStar(sets, pickedSpace); err != nil {
				t.Errorf("%s can't be written again: %v", extension, err)
			}
		}
	})
}
