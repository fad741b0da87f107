package main

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
)

func TestAlignWritesWhatReconstructTakes(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, "simulate", "-o", ".", "--size", "64x64x20", "--slab")
	stack, err := mrcio.Read("tilt_series.mrc")
	must(t, err)
	const moved = 7 // by 5 pixels along y
	view := stack.Section(moved)
	copy(view, slices.Concat(view[5*stack.NX:], view[:5*stack.NX]))
	must(t, mrcio.WriteStack("T$1.mrc", stack, ""))
	must(t, os.Rename("tilt_angles.txt", "T$1.tlt"))

	var found struct {
		Alignment evidence.Alignment
		Position  evidence.Position
	}
	must(t, json.Unmarshal([]byte(succeed(t, "align", "T$1.mrc", "-o", "out", "--tilt-axis", "1", "--json").stdout), &found))
	transforms, err := mrcio.ReadTransforms("out/T_1.xf")
	must(t, err)
	if jump := transforms[moved].D[1] - transforms[moved+1].D[1]; math.Abs(jump-5) > 0.3 ||
		math.Abs(found.Alignment.Views[moved].Shift[1]-transforms[moved].D[1]) > 0.001 {
		t.Errorf("the view is moved back by %.2f, with %s", jump, found.Alignment)
	}
	if rows := strings.Split(string(contents(t, "out/T_1_residuals.csv")), "\n"); len(rows) != stack.NZ+2 ||
		!strings.HasPrefix(rows[1+moved], "8,") {
		t.Errorf("the residuals are %q", rows)
	}
	if com := string(contents(t, "out/tilt.com")) + string(contents(t, "out/newst.com")); strings.Count(com, "$") != 2 {
		t.Errorf("a name could be obeyed in %q", com)
	}
	refuse(t, []string{"align", "T$1.mrc", "-o", "out"}, "T_1.xf", "--force")

	must(t, os.Rename("T$1.mrc", "out/T_1.mrc"))
	refuse(t, []string{"align", "out", "-o", "out", "--force"}, "T_1.xf", "input")
	succeed(t, "reconstruct", "out", "-o", "wbp.mrc", "--method", "wbp")
	header, err := mrcio.ReadHeader("wbp.mrc")
	must(t, err)
	if header.NZ != found.Position.Thickness || header.NZ > 28 {
		t.Errorf("the tomogram is %d thick, and the specimen %s", header.NZ, found.Position)
	}
}

func TestAlignWritesNewstacksCommandWithTheSize(t *testing.T) {
	t.Chdir(t.TempDir())
	stack := mrcio.NewVolume(24, 16, 3)
	for i := range stack.Data {
		stack.Data[i] = float32(i * i % 17)
	}
	must(t, mrcio.WriteStack("TS.mrc", stack, ""))
	put(t, "TS.tlt", "-10\n0\n10\n")
	put(t, "TS.xf", strings.Repeat("0 1 -1 0 0 0\n", 3))
	succeed(t, "align", "TS.mrc", "-o", "out", "--align", "file", "--position", "off", "--insist")
	for name, lines := range map[string][]string{
		"out/newst.com": {"$newstack -StandardInput", "InputFile ../TS.mrc", "OutputFile TS_ali.mrc", "TransformFile TS.xf",
			"SizeToOutputInXandY 16,24"},
		"out/tilt.com": {"InputProjections TS_ali.mrc", "FULLIMAGE 16 24"},
	} {
		text := string(contents(t, name))
		for _, line := range lines {
			if !strings.Contains(text, line+"\n") {
				t.Errorf("%s lacks %q: %q", name, line, text)
			}
		}
	}
}
