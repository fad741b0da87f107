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
		table, err := os.ReadFile("out/results.csv")
		must(t, err)
		rows := strings.Split(string(table), "\n")
		for i, ending := range []string{",problem,residual_pixels,thickness_nm,defocus_nm,defocus_slope,hand", ",,,,4200,,", ",,,,,,"} {
			if !strings.HasSuffix(rows[i], ending) {
				t.Errorf("%s doesn't end in %s", rows[i], ending)
			}
		}
	}
}
