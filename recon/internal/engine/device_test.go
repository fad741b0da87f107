package engine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// This holds with and without the tag xla.
func TestADeviceThatCannotRunIsRefusedWithARemedy(t *testing.T) {
	folder := t.TempDir()
	damaged := filepath.Join(folder, "pjrt_c_api_damaged_plugin.so")
	if err := os.WriteFile(damaged, []byte("not a library"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"gpu", "xla:", "xla:absent", "xla:" + filepath.Join(folder, "absent.so"), "xla:" + damaged} {
		_, err := OpenDevice(name, nil)
		if err == nil || !strings.Contains(err.Error(), strings.TrimPrefix(name, "xla:")) || !strings.Contains(err.Error(), "cpu") {
			t.Errorf("%s: got %v, want an error that names it and offers the CPU", name, err)
		}
	}
	if CheckDevice("xla:absent") == nil {
		t.Error("a missing plugin isn't noticed before the work starts")
	}
}
