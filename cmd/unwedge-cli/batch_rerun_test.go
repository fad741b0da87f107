package main

import (
	"bytes"
	"encoding/csv"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

const wbpBatch = "batch data -o out --method wbp"

func enterTinySession(t *testing.T) {
	t.Chdir(t.TempDir())
	writeTinySeries(t, "data/a", "1")
	writeTinySeries(t, "data/b", "2")
}

// expectWork runs a batch, which must do just the series that are named.
func expectWork(t *testing.T, line, want string) {
	t.Helper()
	var names []string
	got := succeed(t, words(line)...)
	for _, match := range regexp.MustCompile(`\] (.*): done`).FindAllStringSubmatch(got.stderr, -1) {
		names = append(names, match[1])
	}
	if strings.Join(names, " ") != want {
		t.Errorf("%s did %q, want %q:\n%s", line, names, want, got.stderr)
	}
}

func tableRows(t *testing.T, folder string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(contents(t, filepath.Join(folder, "results.csv")))).ReadAll()
	must(t, err)
	return rows[1:]
}

func expectStatuses(t *testing.T, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, row := range tableRows(t, "out") {
		got[row[0]] = row[1]
	}
	if !maps.Equal(got, want) {
		t.Errorf("the table says %v, want %v", got, want)
	}
}

func alignment(shift string) string { return strings.Repeat("1 0 0 1 "+shift+" 0\n", 9) }

func TestABatchDoesAgainWhatHasChanged(t *testing.T) {
	enterTinySession(t)
	expectWork(t, wbpBatch, "a b")
	writeTinySeries(t, "data/a", "3")
	expectWork(t, wbpBatch, "a")
	put(t, "data/b.xf", alignment("1"))
	expectWork(t, wbpBatch, "b")
	put(t, "data/b.xf", alignment("2"))
	expectWork(t, wbpBatch, "b")
	writeTinySeries(t, "data/a", "3")
	expectWork(t, wbpBatch+" --threads 1 --bin 1 --steps 7", "")
	must(t, os.Truncate("out/a_wbp.mrc", 2000))
	must(t, os.Remove("out/b_wbp.json"))
	expectWork(t, wbpBatch, "a b")
}

func TestABatchLeavesAnEditedTomogramAlone(t *testing.T) {
	enterTinySession(t)
	expectWork(t, wbpBatch, "a b")
	succeed(t, words("reconstruct data/a.mrc -o out/a_wbp.mrc --method wbp --flip-angles --force")...)
	kept := keeps(t, "out/a_wbp.mrc", "out/a_wbp.json")
	invoke(t, words(wbpBatch)...)
	kept()
	expectStatuses(t, map[string]string{"a": "failed", "b": "done"})
	expectWork(t, wbpBatch+" --force", "a b")
}

func TestABatchNeverMixesSettings(t *testing.T) {
	enterTinySession(t)
	expectWork(t, "batch data/a.mrc -o out --method wbp", "a")
	const flipped = "batch data/b.mrc -o out --method wbp --flip-angles"
	refuse(t, words(flipped), "flip-angles", "--force")
	interrupt(t, flipped+" --force", "b: running")
	refuse(t, words(wbpBatch), "flip-angles", "--force")
	expectWork(t, flipped, "b")
	if !readShortRecord(t, "out/a_wbp.json").Settings.FlipAngles {
		t.Error("the first batch's series kept the other hand")
	}
}

func TestARefusedForceCostsNothing(t *testing.T) {
	enterTinySession(t)
	const line = "batch data -o out" + tiny
	expectWork(t, line, "a b")
	defer keeps(t, "out/fitted.model", "out/a_ddw.mrc")()
	refuse(t, words(line+" --force --memory 1M"), "memory")
	expectWork(t, line, "")
}

func TestAnInterruptedFitOutlastsOtherRuns(t *testing.T) {
	enterTinySession(t)
	const line = "batch data -o out" + tiny
	interrupt(t, line, "Epoch 1 ")
	refuse(t, words(line+" --seed 3"), "seed", "--force")
	writeTinySeries(t, "data/c", "3")
	if got := succeed(t, words(line+" --strength 1")...); strings.Contains(got.stderr, "Epoch 1 ") {
		t.Errorf("the fit began again:\n%s", got.stderr)
	}
}

func TestTheTableAccountsForEveryStack(t *testing.T) {
	enterTinySession(t)
	writeTinySeries(t, "data/bare", "3")
	must(t, os.Remove("data/bare.tlt"))
	expectWork(t, wbpBatch, "a b")
	writeTinySeries(t, "more/c", "4")
	put(t, "more/c.st", string(contents(t, "data/a.mrc")))
	writeTinySeries(t, "data/b", "5")
	expectWork(t, "batch more -o out --method wbp", "c")
	expectStatuses(t, map[string]string{"a": "done", "b": "outdated", "bare.mrc": "skipped", "c": "done", "c.mrc": "skipped"})
}

func TestANameThatIsNotUTF8IsDoneOnce(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("such a name can't be made")
	}
	t.Chdir(t.TempDir())
	writeTinySeries(t, "data/caf\xe9", "1")
	succeed(t, words(wbpBatch)...)
	expectWork(t, wbpBatch, "")
	if rows := tableRows(t, "out"); len(rows) != 1 {
		t.Errorf("the table has %q", rows)
	}
}

func TestResultsShowNoAbsolutePathAndCanMove(t *testing.T) {
	enterTinySession(t)
	here, err := os.Getwd()
	must(t, err)
	put(t, "data/c.mrc", "broken")
	put(t, "data/c.tlt", "1\n2\n")
	invoke(t, "batch", filepath.Join(here, "data"), "-o", filepath.Join(here, "out"), "--method", "wbp")
	expectNowhere(t, "out", filepath.Base(filepath.Dir(here)))
	row, record := tableRows(t, "out")[0], readShortRecord(t, "out/a_wbp.json")
	if row[2] != "../data/a.mrc" || row[3] != "a_wbp.mrc" || !strings.HasPrefix(record.Inputs[0], "../data/a.mrc: ") {
		t.Errorf("the table has %q, and the record %q", row, record.Inputs)
	}

	must(t, os.Remove("data/c.mrc"))
	must(t, os.CopyFS("deeper/copy", os.DirFS("out")))
	expectWork(t, "batch data -o deeper/copy --method wbp", "")
}

func TestResultsOutsideTheHomeFolderDoNotSpellItOut(t *testing.T) {
	t.Chdir(t.TempDir())
	home := absolute(t, "home/my-login")
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	writeTinySeries(t, "home/my-login/data/a", "1")
	put(t, "home/my-login/data/bare.mrc", string(contents(t, "home/my-login/data/a.mrc")))
	succeed(t, words("fit home/my-login/data/a.mrc -o home/my-login/m"+tiny+" --steps 1")...)
	const line = "batch home/my-login/data -o out --model home/my-login/m --preset quick"
	expectWork(t, line, "a")
	expectWork(t, line, "")
	expectStatuses(t, map[string]string{"a": "done", "bare.mrc": "skipped"})
	expectNowhere(t, "out", "my-login")
}

// expectNowhere searches a folder's files for a text.
func expectNowhere(t *testing.T, folder, text string) {
	t.Helper()
	must(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && bytes.Contains(contents(t, path), []byte(text)) {
			t.Errorf("%s holds %q", path, text)
		}
		return err
	}))
}
