package recon

import (
	"fmt"

	"github.com/gomlx/gomlx/backends"

	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Device is where the network runs.
type Device string

// DeviceCPU is the tuned CPU path.
const DeviceCPU Device = "cpu"

func (d Device) check() error {
	if d != "" && d != DeviceCPU {
		return fmt.Errorf("this build has no device %q; choose cpu", d)
	}
	return nil
}

// openBackend returns the device's backend. Finalize it after use.
func openBackend(device Device, pool *parallel.Pool) (backends.Backend, error) {
	return engine.New(pool), device.check()
}
