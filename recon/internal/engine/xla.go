//go:build xla

package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/xla"
)

// GoMLX must not download a missing plugin, which it does by default.
func init() { xla.EnableAutoInstall(false) }

// findXLAPlugin returns a plugin's file. GoMLX's own search won't do: it opens every plugin that it meets,
// panics at a damaged one, and reports a plugin as missing when only its GPU is.
func findXLAPlugin(plugin string) (path string, err error) {
	candidates := []string{plugin}
	if !filepath.IsAbs(plugin) {
		candidates = nil
		for _, folder := range filepath.SplitList(os.Getenv("PJRT_PLUGIN_LIBRARY_PATH")) {
			candidates = append(candidates, filepath.Join(folder, "pjrt_c_api_"+plugin+"_plugin.so"))
		}
	}
	for _, candidate := range candidates {
		if _, err := os.Stat(candidate); err != nil {
			continue
		}
		if strings.Contains(filepath.Base(candidate), "cuda") && !hasNvidiaDriver() {
			return "", fmt.Errorf("the PJRT plugin %s is installed, but this machine shows no NVIDIA GPU; "+
				"run on one that has it and its driver, or choose the device cpu", candidate)
		}
		return filepath.Abs(candidate)
	}
	if filepath.IsAbs(plugin) {
		return "", fmt.Errorf("there is no PJRT plugin %s; check its path, or choose the device cpu", plugin)
	}
	return "", fmt.Errorf("the PJRT plugin %q isn't installed; set PJRT_PLUGIN_LIBRARY_PATH to the folder that holds "+
		"pjrt_c_api_%s_plugin.so, or choose the device cpu", plugin, plugin)
}

// hasNvidiaDriver reports whether the driver's device file exists, on Linux or in Windows's Linux subsystem.
func hasNvidiaDriver() bool {
	_, native := os.Stat("/dev/nvidiactl")
	_, underWindows := os.Stat("/dev/dxg")
	return native == nil || underWindows == nil
}

func openXLA(path string) (backend backends.Backend, err error) {
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("%s is not a working PJRT plugin; install it again, or choose the device cpu", path)
		}
	}()
	backend, err = xla.NewWithOptions(path, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot start the PJRT plugin %s: %w; check the plugin and its driver, or choose the device cpu", path, err)
	}
	return backend, nil
}
