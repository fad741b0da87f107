// Package engine is a GoMLX backend for CPUs. It has the float32 operations that a
// 3D U-Net, its gradients and its optimiser need, and no others.
//
// Building a graph records nodes (ops.go, views.go, convolution.go). Compiling it fuses chains of element-wise operations,
// also with the convolution that feeds them (fuse.go), and groups the steps that can run side by side (schedule.go).
// Every intermediate tensor gets a place in one arena (memory.go), so that a run allocates nothing large.
// Graphs may run from several goroutines at once. Results don't depend on the number of threads.
package engine

import (
	"fmt"
	"slices"
	"sync"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/notimplemented"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

type backend struct {
	notimplemented.Backend
	pool   *parallel.Pool
	arenas arenas

	spareMutex sync.Mutex
	spare      [][]float32 // the memory of finalized buffers, latest last
}

// buffer is a tensor's memory.
type buffer struct {
	shape shapes.Shape
	data  []float32
}

// New returns a backend that computes on the pool's workers.
func New(pool *parallel.Pool) backends.Backend {
	return &backend{pool: pool}
}

func (b *backend) Name() string   { return "cpu" }
func (b *backend) String() string { return b.Name() }

func (b *backend) Description() string {
	return fmt.Sprintf("%s kernels on %d threads", simd.Kernels(), b.pool.Workers())
}

func (b *backend) Builder(name string) backends.Builder { return newBuilder(b, name) }

// Finalize gives up the working memory. The backend takes more when it is used again.
func (b *backend) Finalize() {
	b.arenas.release()
	b.spareMutex.Lock()
	defer b.spareMutex.Unlock()
	b.spare = nil
}

// newBuffer returns a buffer whose contents are undefined.
func (b *backend) newBuffer(shape shapes.Shape) *buffer {
	b.spareMutex.Lock()
	defer b.spareMutex.Unlock()
	for i, data := range slices.Backward(b.spare) {
		if len(data) == shape.Size() {
			b.spare = slices.Delete(b.spare, i, i+1)
			return &buffer{shape, data}
		}
	}
	return &buffer{shape, make([]float32, shape.Size())}
}

func (b *backend) BufferFinalize(handle backends.Buffer) error {
	const maxSpare = 16
	b.spareMutex.Lock()
	defer b.spareMutex.Unlock()
	if len(b.spare) == maxSpare {
		b.spare = slices.Delete(b.spare, 0, 1)
	}
	finalized := handle.(*buffer)
	b.spare = append(b.spare, finalized.data)
	finalized.data = nil
	return nil
}

func (b *backend) BufferShape(handle backends.Buffer) (shapes.Shape, error) {
	return handle.(*buffer).shape, nil
}

func (b *backend) BufferDeviceNum(backends.Buffer) (backends.DeviceNum, error) { return 0, nil }

func (b *backend) BufferToFlatData(handle backends.Buffer, flat any) error {
	b.copy(flat.([]float32), handle.(*buffer).data)
	return nil
}

func (b *backend) BufferFromFlatData(_ backends.DeviceNum, flat any, shape shapes.Shape) (backends.Buffer, error) {
	if err := checkFloat32(shape); err != nil {
		return nil, err
	}
	created := b.newBuffer(shape)
	b.copy(created.data, flat.([]float32))
	return created, nil
}

func (b *backend) copy(dst, src []float32) {
	size := min(len(dst), len(src))
	b.pool.Ranges(size, max(size/b.pool.Workers()+1, 4*leastWork), func(_, start, end int) { copy(dst[start:end], src[start:end]) })
}

func checkFloat32(shape shapes.Shape) error {
	if shape.DType != dtypes.Float32 {
		return fmt.Errorf("the CPU backend holds only float32, not %s: %w", shape, backends.ErrNotImplemented)
	}
	return nil
}
