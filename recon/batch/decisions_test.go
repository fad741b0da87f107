package batch

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/recon"
)

// tableColumn returns the cells of a column of the table in a folder.
func tableColumn(t *testing.T, folder, title string) (cells []string) {
	t.Helper()
	rows, err := outputFolder(folder).readTable()
	must(t, err)
	for _, row := range rows[1:] {
		cells = append(cells, row[slices.Index(rows[0], title)])
	}
	return cells
}

func edit(stack string, decision Decision, note string) Edits {
	return Edits{map[string]Decision{stack: decision}, map[string]string{stack: note}}
}

func TestTheTableFollowsReviewsThatAreMadeDuringARun(t *testing.T) {
	t.Chdir(t.TempDir())
	writeSeries(t, "data/a.mrc", "data/b.mrc", "data/c.mrc")
	b, err := Plan(wbpRequest("data", "out"))
	must(t, err)
	const formula, lines = `=1+1`, "ice, \"thick\"\nsecond line"
	check := func(when string) {
		decisions, notes := tableColumn(t, "out", "decision"), tableColumn(t, "out", "note")
		if !slices.Equal(decisions, []string{"keep", "", "reject"}) || !slices.Equal(notes, []string{"'" + formula, "", lines}) {
			t.Errorf("%s, the table has %q and %q", when, decisions, notes)
		}
	}
	must(t, b.Run(t.Context(), Watcher{OnItem: func(index int, item Item) {
		if index == 1 && item.Status == Running { // As two windows would, each saves only its own.
			must(t, SaveReviews("out", edit(b.Items[0].Stack, Keep, formula)))
			must(t, SaveReviews("out", edit(b.Items[2].Stack, Reject, lines)))
			check("during the run")
		}
	}}))
	check("after the run")
	if read, err := ReadReviews("out", b.Items); err != nil || read[b.Items[0].Stack].Note != formula {
		t.Errorf("it read %v (%v)", read, err)
	}
}

func TestFilesOfAnEarlierVersionGainANote(t *testing.T) {
	earlierState, err := filepath.Abs("testdata/v1")
	must(t, err)
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("decisions.json", []byte(`{"version":1,"keep":["a.mrc"],"reject":["b.mrc"]}`), 0o600))
	must(t, os.CopyFS(".unwedge", os.DirFS(earlierState)))
	must(t, os.WriteFile("results.csv", []byte("name,status,stack\na,done,a.mrc\nb,done,b.mrc\n"), 0o600))
	must(t, SaveReviews(".", edit("b.mrc", Reject, "ice")))
	table, err := os.ReadFile("results.csv")
	if string(table) != "name,status,stack,decision,note\na,done,a.mrc,keep,\nb,done,b.mrc,reject,ice\n" {
		t.Errorf("the table is %s (%v)", table, err)
	}
}

func TestDecisionsThatCantBeReadAreLeftAlone(t *testing.T) {
	for text, cause := range map[string]string{`{"version":3}`: "newer", `{"version":2,"keep":[`: "damaged"} {
		f := outputFolder(t.TempDir())
		must(t, os.WriteFile(f.decisionsPath(), []byte(text), 0o600))
		err := SaveReviews(string(f), edit("a.mrc", Keep, ""))
		if after, _ := os.ReadFile(f.decisionsPath()); err == nil || !strings.Contains(err.Error(), cause) || string(after) != text {
			t.Errorf("%s became %s (%v)", text, after, err)
		}
	}
}

func TestDecisionsOfVersion2Open(t *testing.T) {
	read, err := outputFolder("testdata/decisions2").readReviews()
	want := reviews{"../night/TS_2.mrc": {Keep, ""}, "../night/TS_9.mrc": {Reject, "ice"}, "../night/TS_3.mrc": {"", "look again"}}
	if !maps.Equal(read, want) {
		t.Errorf("it read %v (%v)", read, err)
	}
}

func TestAGeometryOfVersion1OpensOnlyForItsOwnTomogram(t *testing.T) {
	f := outputFolder(t.TempDir())
	output := filepath.Join(string(f), "TS_wbp.mrc")
	text, err := os.ReadFile("testdata/geometry1.json")
	must(t, err)
	must(t, os.Mkdir(f.statePath(""), 0o700))
	must(t, os.WriteFile(f.geometryPath(output), text, 0o600))
	g := GeometryOf(output, &recon.Record{Volume: &recon.VolumeStamp{Digest: "d1"}})
	// The middle voxel lies one voxel of two pixels above the axis, and the mirror puts it below.
	if g == nil || g.Placement.ToSpecimen(r3.Vec{X: 2, Y: 2, Z: 1}) != (r3.Vec{Z: -2}) || !filepath.IsAbs(string(g.Source)) {
		t.Errorf("it read %+v", g)
	}
	if GeometryOf(output, &recon.Record{Volume: &recon.VolumeStamp{Digest: "d2"}}) != nil {
		t.Error("another tomogram got it too")
	}
}

func TestADecisionLeavesAnotherProgramsTableAlone(t *testing.T) {
	t.Chdir(t.TempDir())
	const table = "grid,remark\n1,thick\n"
	must(t, os.WriteFile("results.csv", []byte(table), 0o600))
	must(t, SaveReviews(".", edit("b.mrc", Reject, "")))
	if after, err := os.ReadFile("results.csv"); string(after) != table {
		t.Errorf("the table became %q (%v)", after, err)
	}
}

func TestANoteStaysWithAStackWhoseNameIsNotUTF8(t *testing.T) {
	folder := t.TempDir()
	stack := filepath.Join(folder, "caf\xe9.mrc")
	must(t, SaveReviews(folder, edit(stack, Keep, "ice")))
	if read, err := ReadReviews(folder, []Item{{Stack: stack}}); read[stack] != (Review{Keep, "ice"}) {
		t.Errorf("it read %q (%v)", read, err)
	}
}
