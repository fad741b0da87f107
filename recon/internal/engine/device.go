package engine

import (
	"fmt"
	"strings"

	"github.com/gomlx/gomlx/backends"

	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// This file opens the backend that the network runs on.

// CheckDevice reports a name that is neither "cpu" nor, in a build with the tag xla, "xla:" and
// the name or absolute path of a PJRT plugin. The empty name is the CPU.
func CheckDevice(name string) error {
	_, err := pluginOf(name)
	return err
}

// pluginOf gives the file of a device's plugin, or "" for the CPU.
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

// Recover makes an error of a panic, when it is deferred. GoMLX reports failures by panicking.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the work failed with an internal error; please report it: %v", cause)
	}
}
