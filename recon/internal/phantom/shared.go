package phantom

import (
	"os"
	"path/filepath"
	"testing"
)

// Shared returns the path of a file in the folder of test data that UNWEDGE_SHARED
// names, and skips the test if there is none.
func Shared(t testing.TB, name string) string {
	t.Helper()
	folder := os.Getenv("UNWEDGE_SHARED")
	if folder == "" {
		t.Skip("UNWEDGE_SHARED is not set")
	}
	return filepath.Join(folder, name)
}
