package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"testing"
)

// Rings of 3000 nm at 300 kV are those of 2355 nm at 200 kV.
var defocusAtVoltage = map[float64]float64{300: 3000, 200: 2355}

func TestTheRingsAndAKnownDefocusGiveTheVoltage(t *testing.T) {
	enterSlopedRings(t, 1)
	for voltage, defocus := range defocusAtVoltage {
		put(t, "TS.defocus", fmt.Sprintln(1, 5, -60, 60, defocus, 2))
		record := recordOf(t, doubting())
		if got := record.CTF; got.Voltage != voltage || got.MedianNm != defocus || got.Source != "TS.defocus" || record.Warnings != nil {
			t.Errorf("at %g kV the record has %v, and the warnings %q", voltage, got, record.Warnings)
		}
		var report struct{ MedianNm, VoltageKv float64 }
		must(t, json.Unmarshal([]byte(succeed(t, "ctf", "TS.mrc", "-o", "out.defocus", "--force", "--json").stdout), &report))
		if report.VoltageKv != voltage || math.Abs(report.MedianNm/defocus-1) > 0.01 {
			t.Errorf("at %g kV ctf gives %+v", voltage, report)
		}
	}
}

func TestNoDefocusIsMeasuredAtAGuessedVoltage(t *testing.T) {
	enterSlopedRings(t, 1)
	refuse(t, []string{"ctf", "TS.mrc", "-o", "out.defocus"}, "TS.mrc", "voltage is unknown", "--voltage")
	if _, err := os.Stat("out.defocus"); err == nil {
		t.Error("a file was written")
	}
	succeed(t, "ctf", "TS.mrc", "-o", "out.defocus", "--voltage", "200")
}

func TestFineRingsAreNotFlippedAtAGuessedVoltage(t *testing.T) {
	enterPlainViews(t, 0)
	must(t, os.Remove("TS.mrc.mdoc"))
	put(t, "TS.tlt", eachPlainView(func(_, tilt int) string { return fmt.Sprint(tilt) }))
	put(t, "TS.defocus", imodWith(atFourMicrons))
	refuse(t, doubting("--pixel-size", "4"), "TS.mrc", "voltage is unknown", "--voltage")
	succeed(t, doubting("--pixel-size", "4", "--voltage", "300")...)
	succeed(t, doubting("--pixel-size", "10")...)
}
