//go:build xla

package device

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/xla"
)

// GoMLX would download a plugin that it misses.
func init() { xla.EnableAutoInstall(false) }

// findXLAPlugin reports a plugin that isn't installed.
func findXLAPlugin(plugin string) error {
	if filepath.IsAbs(plugin) {
		if _, err := os.Stat(plugin); err != nil {
			return fmt.Errorf("cannot find the PJRT plugin: %w; check its path, or choose the device cpu", err)
		}
		return nil
	}
	installed := xla.GetAvailablePlugins()
	if slices.ContainsFunc(installed, func(name string) bool { return name == plugin || strings.HasPrefix(name, plugin+"_v") }) {
		return nil
	}
	return fmt.Errorf("the PJRT plugin %q isn't installed; set PJRT_PLUGIN_LIBRARY_PATH to the folder that holds pjrt_c_api_%s_plugin.so, "+
		"or choose the device cpu", plugin, plugin)
}

func openXLA(plugin string) (backends.Backend, error) {
	backend, err := xla.NewWithOptions(plugin, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot start the PJRT plugin %s: %w; check the plugin and its driver, or choose the device cpu", plugin, err)
	}
	return backend, nil
}
