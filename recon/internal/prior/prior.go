// Package prior holds the pretrained network, which recon/pretrain makes. It expects dense to be bright.
package prior

import (
	_ "embed"
	"encoding/binary"
	"io"
	"math"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// Architecture is the pretrained network's.
var Architecture = unet.Architecture{Kind: unet.Light, Channels: 16, Depth: 2, Residual: true, Recycles: true}

// stored is little-endian float32, in the order of [unet.Architecture.Layers].
//
//go:embed weights.bin
var stored []byte

// Weights returns a copy of the pretrained weights.
func Weights() []float32 {
	weights := make([]float32, len(stored)/4)
	for i := range weights {
		weights[i] = math.Float32frombits(binary.LittleEndian.Uint32(stored[4*i:]))
	}
	return weights
}

// Write saves weights as they are embedded.
func Write(path string, weights []float32) error {
	return safefile.Write(path, func(w io.Writer) error { return binary.Write(w, binary.LittleEndian, weights) })
}
