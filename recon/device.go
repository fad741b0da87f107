package recon

import (
	"fmt"
	"strings"

	"github.com/gomlx/gomlx/backends"

	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Device is where the network runs: [DeviceCPU] or, in a build with the tag xla,
// "xla:" and the name or absolute path of a PJRT plugin, as in "xla:cuda".
type Device string

// DeviceCPU is the tuned CPU path.
const DeviceCPU Device = "cpu"

func (d Device) xlaPlugin() (plugin string, isXLA bool) { return strings.CutPrefix(string(d), "xla:") }

func (d Device) check() error {
	if plugin, isXLA := d.xlaPlugin(); isXLA && plugin != "" {
		return findXLAPlugin(plugin)
	}
	if d != "" && d != DeviceCPU {
		return fmt.Errorf("there is no device %q; choose cpu or, in a build with XLA, xla:cuda", d)
	}
	return nil
}

// openBackend returns the device's backend. Finalize it after use.
func openBackend(device Device, pool *parallel.Pool) (backends.Backend, error) {
	if err := device.check(); err != nil {
		return nil, err
	}
	if plugin, isXLA := device.xlaPlugin(); isXLA {
		return openXLA(plugin)
	}
	return engine.New(pool), nil
}
