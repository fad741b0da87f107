package mrcio

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	must(0, flag.Set("rapid.seed", "1"))
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// saved puts contents in a new file, and returns its path.
func saved[T string | []byte](t *testing.T, contents T) string {
	path := filepath.Join(t.TempDir(), "input")
	must(0, os.WriteFile(path, []byte(contents), 0o666))
	return path
}

// checkRefusal expects a reader to name the file and the cause.
func checkRefusal[T any](t *testing.T, read func(path string) (T, error), path, cause string) {
	t.Helper()
	_, err := read(path)
	if err == nil {
		t.Errorf("%s: no error; want %q", path, cause)
	} else if message, named := strings.CutPrefix(err.Error(), path); !named || !strings.Contains(message, cause) {
		t.Errorf("got %q, want the file's name and %q", err, cause)
	}
}
