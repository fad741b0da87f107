package main

import (
	"os"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/recon/evidence"
)

func TestABatchPointsOutTheSeriesOfTheOtherHand(t *testing.T) {
	night := t.TempDir()
	for name, hand := range map[string]float64{"a": 1, "b": -1, "c": 1} {
		enterSlopedRings(t, hand)
		must(t, os.CopyFS(night+"/"+name, os.DirFS(".")))
	}
	// The second run does nothing, and must say the same.
	for range 2 {
		printed := succeed(t, "batch", night, "-o", "out", "--method", "wbp", "--ctf", "flip", "--voltage", "300", "--thickness", "8",
			"--insist")
		if strings.Count(printed.stderr, "slopes the other way") != 1 ||
			!strings.Contains(printed.stderr, "b_TS: its defocus slopes the other way") ||
			!strings.Contains(printed.stderr, "For 2 of the 3 series whose rings were fitted: "+evidence.SlopeUsual.Verdict()) {
			t.Errorf("it printed %s", printed.stderr)
		}
		table, err := os.ReadFile("out/results.csv")
		must(t, err)
		if strings.Count(string(table), ",usual,") != 2 || !strings.Contains(strings.Split(string(table), "\n")[2], ",reversed,") {
			t.Errorf("the table is %s", table)
		}
	}
}
