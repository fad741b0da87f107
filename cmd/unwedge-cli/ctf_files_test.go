package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

const plainViews = 21

func plainTilt(view int) int { return 6*view - 60 }

// eachPlainView joins a line for each view, which it numbers from 1.
func eachPlainView(line func(number, tilt int) string) (text string) {
	for view := range plainViews {
		text += line(view+1, plainTilt(view)) + "\n"
	}
	return text
}

// enterPlainViews moves to a new folder with TS.mrc, whose views show no rings, and an .mdoc with a target in µm, or none for 0.
func enterPlainViews(t *testing.T, target float64) {
	t.Chdir(t.TempDir())
	stack := mrcio.NewVolume(16, 16, plainViews)
	stack.VoxelSize = 10
	for i := range stack.Data {
		stack.Data[i] = float32(i * i % 17)
	}
	must(t, mrcio.Write("TS.mrc", stack, ""))
	put(t, "TS.xf", strings.Repeat("1 0 0 1 0.5 0\n", plainViews))
	put(t, "TS.mrc.mdoc", "Voltage = 300\n"+eachPlainView(func(number, tilt int) string {
		return fmt.Sprintf("[ZValue = %d]\nTiltAngle = %d\nTargetDefocus = %g", number-1, tilt, -target)
	}))
}

// doubting returns the same command as flipping, but without --insist.
func doubting(more ...string) []string {
	return slices.DeleteFunc(flipping(more...), func(arg string) bool { return arg == "--insist" })
}

func defociInUse(t *testing.T, more ...string) []float64 {
	t.Helper()
	return recordOf(t, doubting(more...)).CTF.DefocusNm
}

// tableWith returns CTFFIND's table at 4 µm, with other columns for the views that are tilted past 50°.
func tableWith(steep string) string {
	return eachPlainView(func(number, tilt int) string {
		if tilt*tilt > 50*50 {
			return fmt.Sprint(number, " ", steep)
		}
		return fmt.Sprint(number, " 40100 39900 35 0 0.1 9")
	})
}

// imodWith returns IMOD's file with a defocus in nm for each tilt.
func imodWith(defocus func(tilt int) float64) string {
	return eachPlainView(func(number, tilt int) string { return fmt.Sprint(number, number, tilt, tilt, defocus(tilt)) })
}

func atFourMicrons(int) float64 { return 4000 }

func TestFailedFitsAreNotApplied(t *testing.T) {
	enterPlainViews(t, 4)
	whole := imodWith(atFourMicrons)
	for name, text := range map[string]string{
		"at the end of the search": tableWith("5000 5000 35 0 -0.01 999"),
		"with a low score":         tableWith("52000 52000 35 0 0.003 9"),
		"with no ring":             tableWith("31000 31000 35 0 0.08 60"),
		"at the stated limit":      "# min. def.: 5000.0 um; max. def. 50000.0 um\n" + tableWith("50000 50000 35 0 0.08 9"),
		"with a wild astigmatism":  tableWith("71000 19000 35 0 0.1 9"),
		"with no score":            strings.Replace(whole, "-60 4000", "-60 8800", 1),
		"cut in its last number":   strings.TrimSuffix(whole, "0\n"),
		"with inf":                 tableWith("40000 40000 35 0 0.1 inf"),
	} {
		put(t, "given.txt", text)
		if got := defociInUse(t, "--defocus-file", "given.txt"); slices.Min(got) != 4000 || slices.Max(got) != 4000 {
			t.Errorf("fits %s give %v", name, got)
		}
	}
}

func TestSoundDefocusFilesStandAsTheyAre(t *testing.T) {
	enterPlainViews(t, 3.5)
	for name, test := range map[string]struct {
		text        string
		first, last float64
	}{
		"a ramp":                {imodWith(func(tilt int) float64 { return 3500 + 40*float64(tilt) }), 1100, 5900},
		"a focus that ran off":  {tableWith("62000 62000 35 0 0.07 12"), 6200, 6200},
		"faint but near":        {tableWith("41500 41500 35 0 -0.002 30"), 4150, 4150},
		"with no scores":        {strings.ReplaceAll(tableWith("45000 45000 35 0 0 0"), "0.1 9", "0 0"), 4500, 4500},
		"one row":               {"9 13 -12 12 3900 2", 3900, 3900},
		"without the last rows": {strings.Join(strings.Split(imodWith(atFourMicrons), "\n")[:18], "\n"), 4000, 4000},
		"with no angles": {eachPlainView(func(number, _ int) string {
			return fmt.Sprint(number, number, 0, 0, 3000+10*number)
		}), 3010, 3210},
	} {
		put(t, "given.txt", test.text)
		if got := defociInUse(t, "--defocus-file", "given.txt"); got[0] != test.first || got[plainViews-1] != test.last {
			t.Errorf("%s gives %v", name, got)
		}
	}
}

func TestFaultyDefocusFilesAreRefusedForTheirCause(t *testing.T) {
	table := func(columns string) string {
		return eachPlainView(func(number, _ int) string { return fmt.Sprint(number, " ", columns) })
	}
	lines := strings.SplitAfter(imodWith(atFourMicrons), "\n")
	for _, target := range []float64{4, 0} {
		enterPlainViews(t, target)
		faults := [][2]string{
			{table("4010 3990 35 0 0.05 12"), "in nm"},
			{table("4.01 3.99 35 0 0.05 12"), "in Å"},
			{imodWith(func(int) float64 { return 4e4 }), "in Å"},
			{table("5000 5000 35 0 -0.01 999"), "fits failed"},
			{strings.TrimSuffix(strings.Join(lines[:4], ""), "0\n"), "cut off"},
			{strings.Join(lines[:12], ""), "cut off"},
			{strings.TrimSuffix(strings.Join(lines, ""), "000\n"), "cut off"},
			{strings.Join(strings.SplitAfter(table("40100 39900 35 0 0.1 9"), "\n")[:15], ""), "cut off"},
		}
		if target > 0 {
			faults = append(faults, [2]string{table("10100 9900 35 0 0.1 6"), "pixel size"})
		}
		for _, fault := range faults {
			put(t, "given.txt", fault[0])
			refuse(t, doubting("--defocus-file", "given.txt"), "given.txt", fault[1])
		}
	}
}

func TestTheRingsOverruleADefocusFile(t *testing.T) {
	enterSlopedRings(t, 1)
	file := func(defoci ...float64) {
		var text string
		for view, tilt := range steepTilts {
			text += fmt.Sprintln(view+1, view+1, tilt, tilt, defoci[view])
		}
		put(t, "TS.defocus", text)
	}
	file(3900, 3050, 3000, 3000, 3000)
	if got := defociInUse(t, "--voltage", "300"); math.Abs(got[0]-3000) > 50 || got[1] != 3050 {
		t.Errorf("the defoci are %v", got)
	}
	file(6000, 6000, 6000, 6000, 6000)
	refuse(t, doubting("--voltage", "300"), "TS.defocus", "rings", "insist")
	if got := recordOfFlipping(t, "--voltage", "300").CTF.MedianNm; got != 6000 {
		t.Errorf("insisting gives %g nm", got)
	}
	refuse(t, doubting("--voltage", "300", "--defocus", "9"), "TS.mrc", "rings", "insist")
}

func TestRingsFarFromTheTargetShowAWrongPixelSize(t *testing.T) {
	for _, target := range []string{"-12", "-0.75"} {
		enterRings(t, 5, "")
		put(t, "TS.mrc.mdoc", strings.ReplaceAll(string(contents(t, "TS.mrc.mdoc")), "Defocus = -2", "Defocus = "+target))
		likely := map[string]string{"-12": "10 Å", "-0.75": "2.5 Å"}[target]
		refuse(t, []string{"ctf", "TS.mrc", "-o", "out.defocus"}, "TS.mrc", "pixel size", likely, "--pixel-size")
		refuse(t, doubting(), "TS.mrc", "pixel size", likely)
		succeed(t, "ctf", "TS.mrc", "-o", "out.defocus", "--insist")
	}
}

func TestAreTomosFilesInIMODsFormatKeepTheirHand(t *testing.T) {
	enterPlainViews(t, 3.5)
	plain := "1  0  0.0  0.0  0.0  3\n" + eachPlainView(func(number, tilt int) string {
		return fmt.Sprint(number, number, tilt, tilt, 3400, 3600, 30)
	})
	plate := "5  0  0.0  0.0  0.0  3\n" + eachPlainView(func(number, _ int) string {
		return fmt.Sprint(number, number, 34000, 34000, 3400, 3600, 30, 70)
	})
	for _, name := range []string{"TS_ctf.txt", "TS_CTF_Imod.txt", "TS.defocus"} {
		for _, text := range []string{plain, plate} {
			put(t, name, text)
			if got := recordOf(t, doubting()).CTF; got.Hand != -1 || got.MedianNm != 3500 {
				t.Errorf("%s gives %+v", name, got)
			}
			file, err := mrcio.ReadDefocus(name)
			must(t, err)
			if row := file.Rows[0]; row.Astigmatism != 2000 || row.Azimuth != 30 {
				t.Errorf("%s has %+v, where the greater defocus lies at 30°", name, row)
			}
		}
		must(t, os.Remove(name))
	}
}

func TestTheRingsCorrectAFilesHand(t *testing.T) {
	enterSlopedRings(t, -1)
	put(t, "TS.defocus", "1 5 -60 60 3000 2\n")
	if got := recordOf(t, doubting("--voltage", "300")).CTF; got.Hand != -1 || !got.Slope.IsClear() {
		t.Errorf("the record has %+v", got)
	}
}

func TestCTFWritesVersion3WithARowForEveryView(t *testing.T) {
	enterRings(t, 5, "")
	stack, err := mrcio.Read("TS.mrc")
	must(t, err)
	clear(stack.Section(0))
	must(t, mrcio.Write("TS.mrc", stack, ""))
	succeed(t, "ctf", "TS.mrc", "-o", "TS.defocus")
	lines := strings.Split(strings.TrimSpace(string(contents(t, "TS.defocus"))), "\n")
	if head := strings.Fields(lines[0]); len(lines) != 1+ringViews || head[0] != "1" || head[5] != "3" {
		t.Fatalf("the file is %q", lines)
	}
	for _, line := range lines[1:] {
		var v [7]float64
		if _, err := fmt.Sscanln(line, &v[0], &v[1], &v[2], &v[3], &v[4], &v[5], &v[6]); err != nil || math.Abs((v[4]+v[5])/2-3000) > 30 {
			t.Errorf("a row is %q (%v)", line, err)
		}
	}
	// These views are too flat to show a hand.
	if hand := recordOfFlipping(t).CTF.Hand; hand != 0 {
		t.Errorf("the unknown hand came back as %d", hand)
	}
}

func TestETomosCommandFileGivesTheVoltage(t *testing.T) {
	enterPlainViews(t, 0)
	must(t, os.Remove("TS.mrc.mdoc"))
	put(t, "TS.tlt", eachPlainView(func(_, tilt int) string { return fmt.Sprint(tilt) }))
	put(t, "TS.defocus", imodWith(atFourMicrons))
	com := "$ctfplotter -StandardInput\nInputStack\tTS.mrc\nDefocusFile\tTS.defocus\n" +
		"# Voltage 300\nVoltage\t200\nSphericalAberration\t2.0\nAmplitudeContrast 0.1\n"
	put(t, "ctfplotter.com", com)
	record := recordOf(t, doubting())
	if record.CTF.Voltage != 200 || record.CTF.Cs != 2 || record.CTF.AmplitudeContrast != 0.1 || record.Warnings != nil {
		t.Errorf("the record has %v, and the warnings %q", record.CTF, record.Warnings)
	}
	put(t, "ctfplotter.com", strings.ReplaceAll(com, "TS.", "other."))
	if found := recordOf(t, doubting()).CTF; found.Voltage != 300 {
		t.Errorf("another series' file gives %v", found)
	}
}
