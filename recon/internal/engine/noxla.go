//go:build !xla

package engine

import (
	"errors"
	"fmt"

	"github.com/gomlx/gomlx/backends"
)

func findXLAPlugin(plugin string) (string, error) {
	return "", fmt.Errorf("the device xla:%s needs XLA, which this build lacks; "+
		"choose cpu, or build with 'go build -tags xla ./cmd/unwedge-cli'", plugin)
}

func openXLA(string) (backends.Backend, error) { return nil, errors.ErrUnsupported }
