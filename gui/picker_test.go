package gui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2/test"
)

func TestTheFileDialogFiltersSortsAndOpens(t *testing.T) {
	h := newHarness(t, sketch)
	folder := t.TempDir()
	for name, size := range map[string]int{"a.mrc": 1500, "b.mrc": 2_500_000, "c.eer": 10} {
		must(t, os.WriteFile(filepath.Join(folder, name), make([]byte, size), 0o600))
		must(t, os.Chtimes(filepath.Join(folder, name), time.Time{}, time.Date(2025, 3, 1, 22, 5, 0, 0, time.Local)))
	}
	var chosen string
	h.dialogs.chooseFile("Open", folder, func(path string) { chosen = path }, volumeFiles)
	h.settle()
	expect := func(want string) {
		t.Helper()
		if got := strings.Join(mapped(showing[*fileRow](h), func(row *fileRow) string { return row.name.words }), " "); got != want {
			t.Errorf("it lists %q, want %q", got, want)
		}
	}
	expect("a.mrc b.mrc")
	if !h.says("2.5 MB") || !h.says("2025-03-01 22:05") || !h.says("2 of 3") {
		t.Error("it lacks the size, the date or the count of hidden files")
	}
	h.checkNothingIsClipped("the file dialog")
	showing[*choice](h)[0].SetSelected(".eer (1)")
	expect("c.eer")
	showing[*choice](h)[0].SetSelected("All files")
	for _, title := range showing[*link](h) {
		if title.words == "Size" {
			title.tapped()
		}
	}
	expect("b.mrc a.mrc c.eer")
	test.Type(showing[*field](h)[0], "A.")
	expect("a.mrc")
	showing[*entryList](h)[0].Select(0)
	showing[*entryList](h)[0].Select(0)
	h.settle()
	if chosen != filepath.Join(folder, "a.mrc") || h.dialogs.showing() {
		t.Errorf("two clicks chose %q", chosen)
	}
}
