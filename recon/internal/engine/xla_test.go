//go:build xla

package engine

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAPluginThatCannotRunNamesItsTrueCause(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("PJRT_PLUGIN_LIBRARY_PATH", folder)
	for name, c := range map[string]struct{ source, cause string }{
		"foreign": {"int other;", "GetPjrtApi"},
		"hollow":  {"void *GetPjrtApi(void) { return 0; }", "not a working PJRT plugin"},
		"cuda":    {"int other;", "no NVIDIA GPU"},
	} {
		plugin := filepath.Join(folder, "pjrt_c_api_"+name+"_plugin.so")
		compile := exec.CommandContext(t.Context(), "cc", "-shared", "-fPIC", "-xc", "-", "-o", plugin)
		compile.Stdin = strings.NewReader(c.source)
		if output, err := compile.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		if name == "cuda" && hasNvidiaDriver() {
			continue
		}
		if _, err := OpenDevice("xla:"+name, nil); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s: got %v, want %q", name, err, c.cause)
		}
	}
}
