package engine

import (
	"fmt"
	"strings"

	"github.com/gomlx/gomlx/backends"

	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// CheckDevice returns an error unless the name is "cpu" or, in a build with the tag xla, "xla:" followed by the
// name or absolute path of a PJRT plugin. The empty name means the CPU.
func CheckDevice(name string) error {
	_, err := pluginOf(name)
	return err
}

// pluginOf returns the file of a device's plugin, or "" for the CPU.
func pluginOf(name string) (string, error) {
	if plugin, isXLA := strings.CutPrefix(name, "xla:"); isXLA && plugin != "" {
		return findXLAPlugin(plugin)
	}
	if name != "" && name != "cpu" {
		return "", fmt.Errorf("there is no device %q; choose cpu or, in a build with XLA, xla:cuda", name)
	}
	return "", nil
}

// OpenDevice returns a device's backend. Finalize it after use.
func OpenDevice(name string, pool *parallel.Pool) (backends.Backend, error) {
	plugin, err := pluginOf(name)
	switch {
	case err != nil:
		return nil, err
	case plugin != "":
		return openXLA(plugin)
	}
	return New(pool), nil
}

// Recover turns a panic into an error, and must be deferred. GoMLX reports failures by panicking.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the work failed with an internal error; please report it: %v", cause)
	}
}
