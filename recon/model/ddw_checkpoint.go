package model

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// DDWCheckpoint is a network that the Python tool ddw fitted, and saved through PyTorch Lightning. Its output for v is
// Mean + Deviation x network((v - Mean) / Deviation).
type DDWCheckpoint struct {
	Architecture unet.Architecture
	Weights      []float32 // in the layout of [unet.Layer]
	Mean         float64
	Deviation    float64 // positive: it includes the 1e-6 that ddw adds
}

// IsDDWCheckpoint reports whether a file starts as PyTorch's files do, whatever its name.
func IsDDWCheckpoint(path string) bool {
	start, _ := firstBytes(path) // An unreadable file is not one.
	return strings.HasPrefix(start, zipMagic) || start == legacyMagic
}

// ReadDDWCheckpoint takes the numbers from a checkpoint, and runs nothing that it names. Its errors name the file.
func ReadDDWCheckpoint(path string) (*DDWCheckpoint, error) {
	file, size, err := safefile.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	checkpoint, err := parseCheckpoint(file, size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return checkpoint, nil
}

func parseCheckpoint(file io.ReaderAt, size int64) (*DDWCheckpoint, error) {
	saved, err := openArchive(file, size)
	if err != nil {
		return nil, err
	}
	root, err := saved.unpickle()
	if err != nil {
		return nil, err
	}
	return saved.checkpoint(root)
}

func (a *archive) checkpoint(root pickled) (*DDWCheckpoint, error) {
	state := stateDict{a, item(root, "state_dict")}
	if state.tensors == nil {
		return nil, foreign("it has no state_dict")
	}
	architecture, err := state.architecture()
	if err != nil {
		return nil, err
	}
	residual := item(root, "hyper_parameters", "unet_params", "residual")
	architecture.Residual = residual != false && residual != 0
	c := &DDWCheckpoint{Architecture: architecture}
	names := layerNames(architecture.Depth)
	for i, layer := range architecture.Layers() {
		c.Weights, err = state.appendLayer(c.Weights, names[i], layer)
		if err != nil {
			return nil, err
		}
	}
	mean, meanErr := state.read("_normalization_loc")
	scale, scaleErr := state.read("_normalization_scale")
	switch {
	case meanErr != nil || scaleErr != nil:
		return nil, cmp.Or(meanErr, scaleErr)
	case scale[0] < 0:
		return nil, damaged(errors.New("its normalisation has a negative scale"))
	case len(items(state.tensors)) > 2*len(names)+2:
		return nil, foreign("its network has weights that ddw's lacks")
	}
	c.Mean, c.Deviation = float64(mean[0]), float64(scale[0])+1e-6
	return c, nil
}

// layerNames lists ddw's names in the order of [unet.Architecture.Layers].
func layerNames(depth int) []string {
	var names []string
	block := func(side string, level int) {
		for _, place := range []int{0, 4, 8} {
			names = append(names, fmt.Sprintf("%s_blocks.%d.layers.%d", side, level, place))
		}
	}
	for level := range depth {
		block("down", level)
		names = append(names, fmt.Sprintf("down_samplers.%d.layers.0", level))
	}
	names = append(names, "bottleneck.0", "bottleneck.2")
	for level := range depth {
		names = append(names, fmt.Sprintf("upsamplers.%d.tconv", level))
		block("up", level)
	}
	return append(names, "final_conv")
}

// stateDict holds a network's tensors by name.
type stateDict struct {
	archive *archive
	tensors pickled
}

func (s stateDict) find(name string) *tensor {
	found, _ := item(s.tensors, "unet."+name).(*tensor)
	return found
}

// architecture infers the network from its tensors, since the hyperparameters leave out defaults.
func (s stateDict) architecture() (unet.Architecture, error) {
	firstKernel := func(level int) *tensor { return s.find(fmt.Sprintf("down_blocks.%d.layers.0.weight", level)) }
	a := unet.Architecture{Kind: unet.Paper}
	for firstKernel(a.Depth) != nil && a.Depth < 64 {
		a.Depth++
	}
	if a.Depth == 0 || len(firstKernel(0).shape) == 0 {
		return a, foreign("it holds another network")
	}
	a.Channels = firstKernel(0).shape[0]
	if err := a.Check(); err != nil {
		return a, fmt.Errorf("its network is past the limits: %w", err)
	}
	return a, nil
}

func (s stateDict) read(name string, shape ...int) ([]float32, error) {
	found := s.find(name)
	switch {
	case found == nil:
		return nil, foreign("it lacks unet." + name)
	case !slices.Equal(found.shape, shape):
		return nil, foreign(fmt.Sprintf("its unet.%s has the shape %v in place of %v", name, found.shape, shape))
	}
	values, err := s.archive.values(found)
	if err != nil {
		return nil, damaged(fmt.Errorf("unet.%s: %w", name, err))
	}
	if slices.ContainsFunc(values, func(value float32) bool { return value-value != 0 }) {
		return nil, fmt.Errorf("its unet.%s holds NaN or infinite values, so its training diverged; give an earlier checkpoint", name)
	}
	return values, nil
}

// appendLayer turns PyTorch's [out][in][z][y][x] into [z][y][x][in][out]. A transposed
// convolution's kernel is [in][out][z][y][x], and mirrored.
func (s stateDict) appendLayer(weights []float32, name string, layer unet.Layer) ([]float32, error) {
	side := layer.Kernel
	taps := side * side * side
	shape := []int{layer.Out, layer.In, side, side, side}
	index := func(tap, in, out int) int { return (out*layer.In+in)*taps + tap }
	if layer.Transposed {
		shape[0], shape[1] = layer.In, layer.Out
		index = func(tap, in, out int) int { return (in*layer.Out+out)*taps + taps - 1 - tap }
	}
	kernel, err := s.read(name+".weight", shape...)
	if err != nil {
		return nil, err
	}
	weights = slices.Grow(weights, len(kernel)+layer.Out)
	for tap := range taps {
		for in := range layer.In {
			for out := range layer.Out {
				weights = append(weights, kernel[index(tap, in, out)])
			}
		}
	}
	bias, err := s.read(name+".bias", layer.Out)
	return append(weights, bias...), err
}

func foreign(reason string) error {
	return fmt.Errorf("this is not a ddw checkpoint: %s; give a .ckpt file that 'ddw fit-model' saved", reason)
}

func damaged(cause error) error {
	return fmt.Errorf("the checkpoint is damaged or cut off (%w); copy it again", cause)
}
