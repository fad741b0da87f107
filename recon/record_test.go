package recon

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

func saveSeries(t *testing.T, stem string, series *Series) {
	t.Helper()
	must(0, os.MkdirAll(filepath.Dir(stem), 0o700))(t)
	must(0, mrcio.WriteStack(stem+".mrc", series.Views, ""))(t)
	must(0, mrcio.WriteAngles(stem+".tlt", series.Angles))(t)
}

func savedWBP(t *testing.T, stem string, settings Settings) *Result {
	t.Helper()
	series, _ := noisyBox(1)
	series.Views.VoxelSize = 0
	saveSeries(t, stem, series)
	settings.Method = MethodWBP
	return mustRun(t, Job{Series: must(Open(stem+".mrc", OpenOptions{}))(t), Settings: settings})
}

func TestARecordsPathsLeadFromItsFolder(t *testing.T) {
	root := t.TempDir()
	result := savedWBP(t, filepath.Join(root, "my data", "TS"), Settings{})
	must(0, os.Mkdir(filepath.Join(root, "out"), 0o700))(t)
	path := filepath.Join(root, "out", "a.json")
	must(0, result.Record.Save(path))(t)
	text := string(must(os.ReadFile(path))(t))
	// The pixel size is unknown, which a warning says.
	if strings.Contains(text, filepath.Base(filepath.Dir(root))) || strings.Count(text, `"../my data/TS.mrc`) != 3 {
		t.Errorf("the record is:\n%s", text)
	}
	stack, _, _ := strings.Cut(must(LoadRecord(path))(t).Inputs[0], ": ")
	if _, err := os.Stat(stack); err != nil {
		t.Error(err)
	}
}

func TestARecordNeverDescribesAnotherVolume(t *testing.T) {
	t.Chdir(t.TempDir())
	first, second := savedWBP(t, "TS", Settings{}), savedWBP(t, "TS", Settings{FlipAngles: true})
	save := func(path string, r *Result) { must(0, SaveTomogram(path, r.Volume, r.Label, r.Record))(t) }
	expect := func(path, recordPath string, flipped bool) {
		t.Helper()
		record := must(LoadRecord(recordPath))(t)
		if RecordPath(path) != recordPath || record.Settings.FlipAngles != flipped || !must(record.Describes(path))(t) {
			t.Errorf("%s has the record %s, and %s says %+v", path, RecordPath(path), recordPath, record.Settings)
		}
	}
	save("d.rec", first)
	save("d.mrc", second)
	save("d.rec", first)
	expect("d.rec", "d.json", false)
	expect("d.mrc", "d.mrc.json", true)
	if must(must(LoadRecord("d.json"))(t).Describes("d.mrc"))(t) {
		t.Error("a record describes the other hand")
	}

	staged := must(StageTomogram("d.rec", second.Volume, second.Label, second.Record))(t)
	must(0, os.Remove(staged.Temporary))(t)
	if staged.Commit() == nil {
		t.Error("a volume that had gone was committed")
	}
	expect("d.rec", "d.json", false)
}
