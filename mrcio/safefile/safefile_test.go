package safefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

const dieWriting = "UNWEDGE_TEST_DIE_WRITING"

func TestMain(m *testing.M) {
	if path := os.Getenv(dieWriting); path != "" {
		_ = Write(path, func(w io.Writer) error {
			_, _ = w.Write(make([]byte, 3<<20))
			os.Exit(3)
			return nil
		})
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func text(contents string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, contents)
		return err
	}
}

func expect(t *testing.T, path, contents string, files int) {
	t.Helper()
	got, err := Read(path, 100)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if err != nil || string(got) != contents || len(entries) != files {
		t.Fatalf("got %q, %v among %v; want %q among %d files", got, err, entries, contents, files)
	}
}

func TestFailureKeepsTheOldFile(t *testing.T) {
	path, full := filepath.Join(t.TempDir(), "out"), errors.New("the disk is full")
	must(t, Write(path, text("old")))
	err := Write(path, func(w io.Writer) error { return errors.Join(text("new")(w), full) })
	if !errors.Is(err, full) || !strings.HasPrefix(err.Error(), path) {
		t.Errorf("got %v", err)
	}
	expect(t, path, "old", 1)
}

func TestAFailedRenameKeepsTheFinishedFile(t *testing.T) {
	t.Chdir(t.TempDir())
	err := Write("out.mrc", func(w io.Writer) error { return errors.Join(text("new")(w), os.MkdirAll("out.mrc/inside", 0o700)) })
	kept, _ := filepath.Glob("out.kept-*.mrc")
	if err == nil || len(kept) != 1 || !strings.Contains(err.Error(), kept[0]) {
		t.Fatalf("%v, leaving %q", err, kept)
	}
	expect(t, kept[0], "new", 2)
}

func TestTheFolderIsSyncedAfterTheRename(t *testing.T) {
	path, synced, original := filepath.Join(t.TempDir(), "out"), "", syncFolder
	defer func() { syncFolder = original }()
	syncFolder = func(folder string) {
		expect(t, path, "new", 1)
		synced = folder
	}
	must(t, Write(path, text("new")))
	if synced != filepath.Dir(path) {
		t.Errorf("synced %q", synced)
	}
}

func TestAPathSurvivesJSON(t *testing.T) {
	for _, want := range []Path{"plain", "caf\xe9/\xff41", "é\ufffd"} {
		var got Path
		text, err := json.Marshal(want)
		must(t, errors.Join(err, json.Unmarshal(text, &got)))
		if got != want {
			t.Errorf("%q came back as %q", want, got)
		}
	}
}

func TestRelativePathsLeadToTheirFiles(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege, and the home has another variable")
	}
	root := Resolve(t.TempDir())
	t.Chdir(root)
	t.Setenv("HOME", filepath.Join(root, "home"))
	must(t, errors.Join(os.MkdirAll("far/away", 0o700), os.MkdirAll("home/out", 0o700), os.Symlink("far/away", "link")))
	for _, c := range [][3]string{
		{"home/out", "home/a.mrc", "../a.mrc"}, {"link", "far/a.mrc", "../a.mrc"}, {"link", "link/a.mrc", "a.mrc"},
		{"/elsewhere", "home/a.mrc", "~/a.mrc"}, {"far", "far/~/a.mrc", "./~/a.mrc"},
	} {
		if got := Shareable(c[0], c[1]); got != c[2] || Resolve(Absolute(c[0], got)) != Resolve(c[1]) {
			t.Errorf("%q gave %q, which leads to %q", c, got, Absolute(c[0], got))
		}
	}
}

func TestKilledWriterIsSweptUpAfter(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	must(t, Write(path, text("old")))
	self, err := os.Executable()
	must(t, err)
	writer := exec.CommandContext(t.Context(), self)
	writer.Env = append(os.Environ(), dieWriting+"="+path)
	if err := writer.Run(); writer.ProcessState.ExitCode() != 3 {
		t.Fatal(err)
	}
	expect(t, path, "old", 2)
	must(t, Write(path, text("new")))
	expect(t, path, "new", 1)
}

func TestSweepSparesWhatMayBeInUse(t *testing.T) {
	t.Chdir(t.TempDir())
	elsewhere := func(serial int) string { return fmt.Sprintf(temporaryFormat, thisHost()+1, 1<<30, serial) }
	spared, stale := []string{temporaryName(), elsewhere(1), elsewhere(2) + ".mine", ".unwedge-notes.tmp"}, elsewhere(3)
	for i, name := range slices.Concat(spared, []string{stale}) {
		must(t, os.WriteFile(name, nil, 0o666))
		if i >= 2 {
			must(t, os.Chtimes(name, time.Time{}, time.Now().Add(-2*abandonedAfter)))
		}
	}
	must(t, Write("out", text("new")))
	expect(t, "out", "new", len(spared)+1)
	if _, err := os.Stat(stale); err == nil {
		t.Error("the stale file is still there")
	}
}

func TestWriteFollowsALink(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, Write("real", text("old")))
	if err := os.Symlink("real", "link"); err != nil {
		t.Skip(err)
	}
	must(t, Write("link", text("new")))
	expect(t, "real", "new", 2)
	if Check("link", "real") == nil {
		t.Error("a link to an input passed as an output")
	}
}

func TestAReplacedFileKeepsItsPermissions(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	must(t, Write(path, text("old")))
	for _, mode := range []os.FileMode{0o600, 0o664} {
		must(t, os.Chmod(path, mode))
		before, err := os.Stat(path)
		must(t, errors.Join(err, Write(path, text("new"))))
		after, err := os.Stat(path)
		must(t, err)
		if after.Mode() != before.Mode() {
			t.Errorf("%v became %v", before.Mode(), after.Mode())
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, errors.Join(os.Mkdir("folder", 0o777), os.WriteFile("locked", []byte("old"), 0o444)))
	_, tooLarge := Read("locked", 2)
	_, missing := Read("absent", 2)
	_, folder := Read("folder", 2)
	for words, err := range map[string]error{
		"no name":                              Check(""),
		"folder: cannot write: this is a fold": Check("folder"),
		"locked: cannot write: the file is re": Write("locked", text("new")),
		"absent/out: cannot write":             Check("absent/out"),
		"locked: this is an input":             Check("locked", "absent", "folder/../locked"),
		"locked: 3 bytes is too large":         tooLarge,
		"absent: cannot open":                  missing,
		"folder: this is a folder":             folder,
	} {
		if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), temporaryPrefix) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	must(t, Check("new"))
	expect(t, "locked", "old", 2)
}
