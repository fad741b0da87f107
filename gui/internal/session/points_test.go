package session

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/locate"
)

func TestKeptPointsThatCantBeReadAreLeftAlone(t *testing.T) {
	h, folder, stack := newHarness(t, sketch), t.TempDir(), writeSeries(t)
	path, newer := filepath.Join(folder, locate.DigestOfText(safefile.Resolve(stack))+".json"), `{"version": 2}`
	must(t, os.WriteFile(path, []byte(newer), 0o600))
	h.Points.KeepIn(folder)
	h.Open.Paths(stack)
	h.expectFailure(filepath.Base(path))
	h.Points.Add(picks.Point{}, picks.Set{Radius: 1})
	if text, _ := os.ReadFile(path); h.Document.AtRisk() == "" || string(text) != newer {
		t.Errorf("nothing is at risk, or the file now holds %s", text)
	}
}

func TestVersion2sPointsTakeTheirAlignmentFromTheRecord(t *testing.T) {
	simulation, _ := simulated()
	series := *simulation
	series.Alignment = &evidence.Alignment{}
	p := project.Project{Input: &project.Input{}, Saved: picks.Saved{Sets: []picks.Set{{Points: []picks.Point{{}}}}}}
	if stored := pointsOf(p, &Input{Series: &series}); stored.Doubt == nil || len(stored.Sets) != 1 {
		t.Errorf("with no record they are %+v", stored)
	}
	recorded := &evidence.Alignment{}
	for range series.Angles {
		recorded.Views = append(recorded.Views, evidence.AlignedView{Used: true, Axis: 180, Magnification: 1})
	}
	p.Result = &project.Result{Input: p.Input, Record: &recon.Record{Evidence: evidence.Evidence{Alignment: recorded}}}
	// The first node is at the least x and y, which a half turn takes to the greatest.
	if stored := pointsOf(p, &Input{Series: &series}); stored.Doubt != nil || stored.Frames[0].Alignment.Views[0][1] != 8 {
		t.Errorf("with a record they are %+v", stored)
	}
}
