package record

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// savedWBP saves a small series whose pixel size is unknown, and reconstructs it.
func savedWBP(t *testing.T, stem string, settings recon.Settings) *recon.Result {
	t.Helper()
	views := mrcio.NewVolume(12, 8, 5)
	for i := range views.Data {
		views.Data[i] = float32(math.Sin(float64(i%12+i/96) / 2))
	}
	must(0, os.MkdirAll(filepath.Dir(stem), 0o700))(t)
	must(0, mrcio.WriteStack(stem+".mrc", views, ""))(t)
	must(0, mrcio.WriteAngles(stem+".tlt", []float64{-40, -20, 0, 20, 40}))(t)
	settings.Method = recon.MethodWBP
	raw := must(recon.Open(t.Context(), stem+".mrc", recon.OpenOptions{Insist: true}))(t)
	series := must(recon.Prepare(t.Context(), raw, recon.Work{}))(t)
	return must(recon.Run(t.Context(), recon.Job{Series: series, Settings: settings}))(t)
}

func TestARecordsPathsLeadFromItsFolder(t *testing.T) {
	root := t.TempDir()
	result := savedWBP(t, filepath.Join(root, "my data", "TS"), recon.Settings{})
	must(0, os.Mkdir(filepath.Join(root, "out"), 0o700))(t)
	path := filepath.Join(root, "out", "a.json")
	must(0, SaveTomogram(filepath.Join(root, "out", "a.mrc"), result.Volume, "", result.Record))(t)
	text := string(must(os.ReadFile(path))(t))
	// The pixel size is unknown, which a warning says.
	if strings.Contains(text, filepath.Base(filepath.Dir(root))) || strings.Count(text, `"../my data/TS.mrc`) != 4 {
		t.Errorf("the record is:\n%s", text)
	}
	stack, _, _ := strings.Cut(must(Load(path))(t).Inputs[0], ": ")
	if _, err := os.Stat(stack); err != nil {
		t.Error(err)
	}
}

func TestARecordNeverDescribesAnotherVolume(t *testing.T) {
	t.Chdir(t.TempDir())
	first, second := savedWBP(t, "TS", recon.Settings{}), savedWBP(t, "TS", recon.Settings{FlipAngles: true})
	save := func(path string, r *recon.Result) { must(0, SaveTomogram(path, r.Volume, r.Label, r.Record))(t) }
	expect := func(path, recordPath string, flipped bool) {
		t.Helper()
		record := must(Load(recordPath))(t)
		if PathFor(path) != recordPath || record.Settings.FlipAngles != flipped || !must(Describes(record, path))(t) {
			t.Errorf("%s has the record %s, and %s says %+v", path, PathFor(path), recordPath, record.Settings)
		}
	}
	save("d.rec", first)
	save("d.mrc", second)
	save("d.rec", first)
	expect("d.rec", "d.json", false)
	expect("d.mrc", "d.mrc.json", true)
	if must(Describes(must(Load("d.json"))(t), "d.mrc"))(t) {
		t.Error("a record describes the other hand")
	}

	staged := must(StageTomogram("d.rec", second.Volume, second.Label, second.Record))(t)
	must(0, os.Remove(staged.Temporary))(t)
	if staged.Commit() == nil {
		t.Error("a volume that had gone was committed")
	}
	expect("d.rec", "d.json", false)
}

func TestAConvertedVolumeRemovesTheRecordButNoFileOfTheUsers(t *testing.T) {
	t.Chdir(t.TempDir())
	result := savedWBP(t, "TS", recon.Settings{})
	must(0, SaveTomogram("a.mrc", result.Volume, "", result.Record))(t)
	must(0, os.WriteFile("b.json", []byte(`{"notes": 1}`), 0o600))(t)
	for _, path := range []string{"a.mrc", "b.mrc"} {
		must(0, SaveConverted(path, result.Volume, "", mrcio.Conversion{Invert: true}))(t)
	}
	if left := must(filepath.Glob("*.json"))(t); !slices.Equal(left, []string{"b.json"}) {
		t.Errorf("these are left: %q", left)
	}
}

func TestLoadNamesTheCause(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.json")
	for text, cause := range map[string]string{
		`{"format": 99, "stageSeconds": {"wbp": 1}}`: "newer",
		`{"format": 2, "stageSec`:                    "damaged",
		`{"notes": 1}`:                               "no record",
	} {
		must(0, os.WriteFile(path, []byte(text), 0o600))(t)
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func TestPathsAreRenamedOnlyWhereAWordStarts(t *testing.T) {
	rename := RenamePaths([]string{"/data/a.mrc"}, func(path string) string { return ".." + path })
	const want = `../data/a.mrc: see "../data/sub/a.tlt", not /other/data/a.tlt`
	if got := rename(`/data/a.mrc: see "/data/sub/a.tlt", not /other/data/a.tlt`); got != want {
		t.Errorf("the message became %s", got)
	}
}
