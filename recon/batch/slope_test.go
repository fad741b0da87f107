package batch

import (
	"encoding/csv"
	"os"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
)

func TestTheTablePointsOutASeriesThatSlopesTheOtherWay(t *testing.T) {
	const usual, reversed, unclear = evidence.SlopeUsual, evidence.SlopeReversed, evidence.SlopeUnclear
	for odd, slopes := range map[string][]evidence.DefocusSlope{
		"c":  {usual, usual, reversed, unclear, ""},
		"a":  {usual, reversed, reversed},
		"ab": {usual, reversed, unclear, unclear, unclear},
		"":   {reversed, reversed, unclear},
	} {
		b := newBatch(outputFolder(t.TempDir()))
		for i, slope := range slopes {
			record := &recon.Record{Evidence: evidence.Evidence{CTF: &evidence.CTF{Slope: slope}}}
			stored := storedOutcome{Made: &made{findings: findingsOf(recon.Job{}, record)}}
			b.Items = append(b.Items, Item{Name: string(rune('a' + i)), Outcome: Outcome{Status: Done}, stored: stored})
		}
		must(t, b.WriteTable())
		text, err := os.ReadFile(b.TablePath())
		must(t, err)
		rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
		must(t, err)
		for i, row := range rows[1:] {
			warnings, slope, verdict := row[9], row[14], row[15]
			isPointedOut := strings.Contains(warnings, "slopes the other way")
			if slope != string(slopes[i]) || verdict != slopes[i].Verdict() || isPointedOut != strings.Contains(odd, row[0]) {
				t.Errorf("among %q, a row is %q", slopes, row)
			}
		}
	}
}
