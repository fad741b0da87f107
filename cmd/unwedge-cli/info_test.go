package main

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

func TestInfoMeasuresTheData(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, mrcio.Write("v.mrc", &mrcio.Volume{NX: 2, NY: 1, NZ: 2, Data: []float32{1, 1, 5, 5}, VoxelSize: 8}, "by hand"))
	var got, want struct {
		NX, NY, NZ, Mode          int
		Min, Max, Mean, Deviation float64
		VoxelSize                 []float64 `json:"voxel_size"`
		Labels                    []string
	}
	must(t, json.Unmarshal([]byte(succeed(t, "info", "v.mrc", "--json").stdout), &got))
	must(t, json.Unmarshal([]byte(`{"nx":2, "ny":1, "nz":2, "mode":2, "min":1, "max":5, "mean":3, "deviation":2,
		"voxel_size":[8,8,8], "labels":["by hand"]}`), &want))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	must(t, os.Truncate("v.mrc", 1030))
	if got := succeed(t, "info", "v.mrc"); !strings.Contains(got.stdout, "2 x 1 x 2") || strings.Contains(got.stdout, "Values") ||
		!strings.Contains(got.stderr, "cut off") {
		t.Errorf("got %+v", got)
	}
}

func TestInfoDescribesTextFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, test := range map[string]struct{ text, want string }{
		"a.rawtlt":   {"-3\n6\n", "2, from -3° to 6°"},
		"a.xf":       {"1 0 0 1 0 0\n", "Transforms 1"},
		"a.aln":      {"# DarkFrame = 1 2 3\n1 84 1 0 0 1 1 1 0 0\n", "Excluded views [2]"},
		"a.mrc.mdoc": {"[T = Tilt axis angle = 85.3]\n[ZValue = 0]\nTiltAngle = 0\n", "Tilt axis 85.3°"},
		"a.defocus": {"1 2 -3 3 3000 2\n3 3 6 6 3100\n",
			"IMOD defocus file, version 2 Tilt angles 2, from 0° to 6° Defocus 2 rows, from 3000 to 3100 nm"},
		"a_CTF.txt": {"1 30500 29500 45 0 0.1 inf\n", "a table of CTFFIND4"},
		"fits.txt": {"1 30500 29500 45 0 0.1 9\n2 30500 29500 45 0 0.1 9\n3 30500 29500 45 0 0.1 9\n",
			"3 rows, from 3000 to 3000 nm Astigmatism up to 100 nm"},
		"angles.txt":   {"-3 2 3.5 0 1\n0 1 3.5 0 1\n", "angle list"},
		"picks.txt":    {"10 20 30\n40 50 60\n", "Kind points Points 2"},
		"contours.txt": {"1 1 10 20 300\n1 2 40 50 600\n", "Kind points Points 2"},
		"picks.star": {"data_\nloop_\n_rlnTomoName\n_rlnCoordinateX\n_rlnCoordinateY\n_rlnCoordinateZ\nA 1 2 3\nB 1 2 3\nB 4 5 6\n",
			`Points 3 Tomograms 2: ["A" "B"]`},
		"a.zfac":         {"0.01 0.02\n0 0\n", "Z factors 2"},
		"ctfplotter.com": {"DefocusFile a.defocus\nVoltage 200\n", "Voltage 200 kV"},
		"tilt.com":       {"THICKNESS 900\n", "Thickness 900"},
		"config.yaml": {"shared: {tomo0_files: [a], tomo1_files: [b], mw_angle: 50, gpu: 0}",
			`"a" and "b" Missing wedge 50° Seed 0 Not applied shared.gpu`},
	} {
		must(t, os.WriteFile(name, []byte(test.text), 0o666))
		if got := strings.Join(strings.Fields(succeed(t, "info", name).stdout), " "); !strings.Contains(got, test.want) {
			t.Errorf("%s: %q lacks %q", name, got, test.want)
		}
		must(t, os.Truncate(name, 0))
		refuse(t, []string{"info", name}, name, "empty")
	}
}

func TestInfoNamesTheBadCellOfATableOfPoints(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, "picks.csv", "x,y,z,name\nnear 10,20,30,a\n40,50,60,b\n")
	refuse(t, []string{"info", "picks.csv"}, "picks.csv", "line 2", "near 10")
}

func TestInfoDescribesUnwedgesOwnFiles(t *testing.T) {
	for name, want := range map[string]string{
		"applying/fitted.model": "network of",
		"applying/a_ddw.json":   "record",
		"a.mrc.checkpoint":      "checkpoint",
	} {
		if got := succeed(t, "info", "testdata/version1/"+name).stdout; !strings.Contains(got, want) {
			t.Errorf("%s: %q lacks %q", name, got, want)
		}
	}
}
