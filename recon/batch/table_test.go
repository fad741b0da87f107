package batch

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
)

func TestFindingsAreInTheTablesUnits(t *testing.T) {
	record := &recon.Record{VoxelSize: 12, Evidence: evidence.Evidence{
		Alignment: &evidence.Alignment{Residual: 0.25}, Position: &evidence.Position{Specimen: 100, Thickness: 130},
		CTF: &evidence.CTF{MedianNm: 3512.4},
	}}
	if got := findingsOf(recon.Job{}, record).cells(); !slices.Equal(got, []string{"0.250", "120.0", "3512", "", ""}) {
		t.Errorf("the cells are %q", got)
	}
}

func TestFindingsOutlastTheBatchThatMadeThem(t *testing.T) {
	t.Chdir(t.TempDir())
	writeSeries(t, "data/a.mrc", "data/b.mrc")
	must(t, os.WriteFile("data/a.defocus", []byte("1 41 -60 60 4200 2\n"), 0o600))
	for range 2 {
		run(t, wbpRequest("data", "out"))
		rows, err := outputFolder("out").readTable()
		must(t, err)
		for i, want := range []string{"problem,residual_pixels,thickness_nm,defocus_nm,defocus_slope,hand", ",,,4200,,", ",,,,,"} {
			if got := strings.Join(rows[i][10:16], ","); got != want {
				t.Errorf("a row has %s, want %s", got, want)
			}
		}
		if b, err := Load("out"); err != nil || b.Items[0].DefocusNm() != 4200 {
			t.Errorf("the queue would lack the table's defocus (%v)", err)
		}
		if got := tableColumn(t, "out", "thickness_voxels"); !slices.Equal(got, []string{"16", "16"}) {
			t.Errorf("the thicknesses are %q", got)
		}
	}
}

func TestTheVerdictIsInTheTable(t *testing.T) {
	made := &recon.Record{Size: [3]int{8, 8, 130}}
	made.HeldOut = &evidence.HeldOut{Result: 0.5, WBP: 0.375}
	made.Wedge = &evidence.Wedge{Result: 0.4}
	made.Position = &evidence.Position{Specimen: 100}
	if got := strings.Join(cellsOf(made), ","); got != "0.125,0.500,0.375,share of variance,0.400,partly filled,100" {
		t.Errorf("the cells are %s", got)
	}
}
