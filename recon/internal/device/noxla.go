//go:build !xla

package device

import (
	"fmt"

	"github.com/gomlx/gomlx/backends"
)

func findXLAPlugin(plugin string) error {
	return fmt.Errorf("the device xla:%s needs XLA, which this build lacks; choose cpu, or build with 'go build -tags xla ./cmd/unwedge-cli'", plugin)
}

func openXLA(plugin string) (backends.Backend, error) { return nil, findXLAPlugin(plugin) }
