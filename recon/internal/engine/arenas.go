package engine

import (
	"cmp"
	"runtime/debug"
	"slices"
	"sync"
	"unsafe"

	"github.com/unwedge/unwedge/recon/internal/machine"
)

// arenas lends out working memory. There are as many as there have been runs at one time.
type arenas struct {
	mutex sync.Mutex
	idle  [][]float32 // shortest first
}

// take returns at least size floats, with any contents.
func (a *arenas) take(size int) []float32 {
	const hugePage, large = machine.HugePageBytes / 4, 1 << 25 // floats
	// A large arena that is far too long is dropped, since the work that needed it has most likely ended.
	arena := a.takeIdle(size)
	if arena != nil && len(arena) < max(large, 2*size) {
		return arena
	}
	// An outgrown arena would otherwise stay beside the new one until the next collection.
	if max(size, len(arena)) > large {
		debug.FreeOSMemory()
	}
	memory := make([]float32, (ceilDiv(size, hugePage)+1)*hugePage)
	arena = memory[-uintptr(unsafe.Pointer(&memory[0]))/4%hugePage:]
	machine.PreferHugePages(arena)
	return arena
}

// takeIdle returns the shortest arena that will do. If none does, it drops the longest to make room.
func (a *arenas) takeIdle(size int) (arena []float32) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	index := slices.IndexFunc(a.idle, func(idle []float32) bool { return len(idle) >= size })
	if index >= 0 {
		arena = a.idle[index]
	} else {
		index = len(a.idle) - 1
		if index < 0 {
			return nil
		}
	}
	a.idle = slices.Delete(a.idle, index, index+1)
	return arena
}

func (a *arenas) put(arena []float32) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.idle = append(a.idle, arena)
	slices.SortStableFunc(a.idle, func(x, y []float32) int { return cmp.Compare(len(x), len(y)) })
}

func (a *arenas) release() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.idle = nil
}
