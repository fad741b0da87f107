package ddw

import (
	_ "embed"
	"encoding/binary"
	"io"
	"math"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// PriorArchitecture is the architecture of the pretrained main networks. Package pretrain makes them. They expect dense to be bright.
var PriorArchitecture = unet.Architecture{Kind: unet.Light, Channels: 16, Depth: 2, Residual: true, Recycles: true}

// The weights are little-endian float32, in the order of [unet.Architecture.Layers].
var (
	//go:embed small.bin
	small []byte
	//go:embed large.bin
	large []byte
)

// PriorWeights returns a copy of the pretrained weights for small volumes. If withPacked is true, it returns those for
// large volumes instead: the network for the coarse levels, and then the packed one.
func PriorWeights(withPacked bool) []float32 {
	stored := small
	if withPacked {
		stored = large
	}
	weights := make([]float32, len(stored)/4)
	for i := range weights {
		weights[i] = math.Float32frombits(binary.LittleEndian.Uint32(stored[4*i:]))
	}
	return weights
}

// WritePrior saves weights as they are embedded.
func WritePrior(path string, weights []float32) error {
	return safefile.Write(path, func(w io.Writer) error { return binary.Write(w, binary.LittleEndian, weights) })
}
