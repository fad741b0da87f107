package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/record"
)

const ringViews = 5

// enterRings moves to a new folder with TS.mrc, which is amorphous matter at 3 µm, and its identity .xf and .mdoc, which aimed for 2 µm.
// Pixels of 5 Å show its rings, and those of 20 Å don't.
func enterRings(t *testing.T, pixel float64, label string) {
	t.Chdir(t.TempDir())
	const side = 192
	stack, plan, random := mrcio.NewVolume(side, side, ringViews), fft.NewPlan(side, side, 1), rand.New(rand.NewPCG(1, 1))
	mdoc := "Voltage = 300\n"
	for view := range ringViews {
		spectrum := plan.Forward(func(_, _, _ int) float64 { return random.NormFloat64() })
		for i := range spectrum {
			kx, ky, _ := plan.Frequency(i)
			squared := (kx*kx + ky*ky) / (pixel * pixel)
			spectrum[i] *= complex(math.Sin(0.061849*squared*(3e4-5232*squared)+0.07), 0)
		}
		for y, line := range plan.Inverse(spectrum) {
			for x, value := range line {
				stack.Section(view)[y*side+x] = float32(value + 0.5*random.NormFloat64())
			}
		}
		mdoc += fmt.Sprintf("[ZValue = %d]\nTiltAngle = %d\nTargetDefocus = -2\n", view, 3*view-6)
	}
	stack.VoxelSize = pixel
	must(t, mrcio.Write("TS.mrc", stack, label))
	must(t, os.WriteFile("TS.mrc.mdoc", []byte(mdoc), 0o666))
	must(t, os.WriteFile("TS.xf", []byte(strings.Repeat("1 0 0 1 0.5 0\n", ringViews)), 0o666))
}

func flipping(more ...string) []string {
	return append([]string{"reconstruct", "TS.mrc", "-o", "out.mrc", "--force", "--insist", "--method", "wbp", "--thickness", "4",
		"--ctf", "flip"}, more...)
}

func recordOfFlipping(t *testing.T, more ...string) recon.Record {
	t.Helper()
	return recordOf(t, flipping(more...))
}

// recordOf runs a command that writes out.mrc.
func recordOf(t *testing.T, args []string) (itsRecord recon.Record) {
	t.Helper()
	succeed(t, args...)
	must(t, json.Unmarshal(contents(t, record.PathFor("out.mrc")), &itsRecord))
	return itsRecord
}

func TestCTFWritesWhatReconstructReads(t *testing.T) {
	enterRings(t, 5, "")
	measured := recordOfFlipping(t).CTF
	if math.Abs(measured.MedianNm-3000) > 20 || measured.Rings == nil {
		t.Errorf("with no file: %v", measured)
	}
	var report struct{ DefocusNm []float64 }
	must(t, json.Unmarshal([]byte(succeed(t, "ctf", "TS.mrc", "-o", "TS.defocus", "--json").stdout), &report))
	if len(report.DefocusNm) != ringViews || slices.Min(report.DefocusNm) < 2970 || slices.Max(report.DefocusNm) > 3030 {
		t.Errorf("the defoci are %v", report.DefocusNm)
	}
	if read := recordOfFlipping(t).CTF; read.Source != "TS.defocus" || !slices.Equal(read.DefocusNm, report.DefocusNm) {
		t.Errorf("with the file: %v", read)
	}
	refuse(t, []string{"ctf", "TS.mrc", "-o", "TS.defocus"}, "already exists")
	refuse(t, []string{"ctf", "TS.mrc", "-o", "TS.xf", "--force"}, "TS.xf")
	succeed(t, "ctf", "TS.mrc", "-o", "TS.defocus", "--force")
}

func TestWithNoRingsNoDefocusIsMeasured(t *testing.T) {
	enterRings(t, 20, "")
	refuse(t, []string{"ctf", "TS.mrc", "-o", "TS.defocus"}, "TS.mrc", "no Thon rings")
	if target := recordOfFlipping(t).CTF; target.MedianNm != 2000 || !strings.Contains(target.Source, "target") {
		t.Errorf("with the .mdoc: %v", target)
	}
	must(t, os.Remove("TS.mrc.mdoc"))
	must(t, os.WriteFile("TS.tlt", []byte("-6\n-3\n0\n3\n6\n"), 0o666))
	refuse(t, flipping(), "needs the defocus")
}

func TestEachProgramsDefocusFileIsFound(t *testing.T) {
	enterRings(t, 20, "")
	var table string
	for view := range ringViews {
		table += fmt.Sprintf("%d 25100 24900 30 0 0.1 12\n", view+1)
	}
	for name, text := range map[string]string{
		"TS.defocus": "1 5 -6 6 2500 2\n", "TS_CTF.txt": table, "TS_output.txt": "# Output from CTFFind version 4.1.14\n" + table,
	} {
		must(t, os.WriteFile(name, []byte(text), 0o666))
		record := recordOfFlipping(t)
		if record.CTF.Source != name || record.CTF.MedianNm != 2500 || !strings.Contains(fmt.Sprint(record.Provenance.Inputs.Files), name) {
			t.Errorf("%s gives %v, and the inputs %v", name, record.CTF, record.Provenance.Inputs.Files)
		}
		must(t, os.Remove(name))
	}
	// A broken file stops only the jobs that need it.
	must(t, os.WriteFile("TS.defocus", []byte("1 5 -6 6 2.5 2\n"), 0o666))
	refuse(t, flipping(), "TS.defocus", "nm", "ctf to off")
	succeed(t, flipping("--ctf", "auto")...)
	if given := recordOfFlipping(t, "--defocus", "3.5", "--voltage", "200").CTF; given.MedianNm != 3500 || given.Voltage != 200 {
		t.Errorf("the flags give %v", given)
	}
}

func TestACorrectedStackIsNotCorrectedAgain(t *testing.T) {
	enterRings(t, 5, "ctfPhaseFlip: CTF correction with phase flipping only")
	if record := recordOfFlipping(t, "--defocus", "3"); record.CTF != nil ||
		!strings.Contains(fmt.Sprint(record.Warnings), "corrected already") {
		t.Errorf("the record has %v, and the warnings %q", record.CTF, record.Warnings)
	}
	if recordOfFlipping(t, "--defocus", "3", "--ctf-corrected", "no").CTF == nil {
		t.Error("the label can't be overruled")
	}
}
