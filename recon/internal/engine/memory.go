package engine

import (
	"cmp"
	"runtime/debug"
	"slices"
	"sync"
	"unsafe"

	"github.com/unwedge/unwedge/recon/internal/machine"
)

// slot is the memory of one value. Its data are set afresh for each run.
type slot struct {
	size     int
	data     []float32
	external bool // an input, output or constant, and so not in the arena
	offset   int  // in the arena
}

// lineFloats is a cache line.
const lineFloats = 16

// alignUp rounds a count of floats up to whole cache lines.
func alignUp(floats int) int { return ceilDiv(floats, lineFloats) * lineFloats }

// extent returns the floats that a slot takes in the arena. They include a gap, so that equal indices in tensors
// of equal size fall into different cache sets.
func (s *slot) extent() int { return alignUp(s.size) + 144 }

// placeSlots gives each slot the lowest offset that is free for its whole life.
func placeSlots(waves []wave) (placed []*slot, arenaSize int) {
	lastUse := map[*slot]int{}
	for i, w := range waves {
		for _, used := range w.slots() {
			lastUse[used] = i
		}
	}
	var live []*slot // by offset
	for i, w := range waves {
		live = slices.DeleteFunc(live, func(old *slot) bool { return lastUse[old] < i })
		for _, used := range w.slots() {
			if used.external || slices.Contains(live, used) {
				continue
			}
			for _, other := range live {
				if used.offset+used.extent() <= other.offset {
					break
				}
				used.offset = other.offset + other.extent()
			}
			live = append(live, used)
			placed = append(placed, used)
			slices.SortFunc(live, func(a, b *slot) int { return cmp.Compare(a.offset, b.offset) })
			arenaSize = max(arenaSize, used.offset+used.extent())
		}
	}
	return placed, arenaSize
}

// arenas lends out working memory. It holds one arena for each of the runs that have been under way at the same time.
type arenas struct {
	mutex sync.Mutex
	idle  [][]float32 // shortest first
}

// take returns at least size floats, whose contents are undefined.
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

// takeIdle returns the shortest arena that is long enough. If there is none, it drops the longest to make room, and returns nil.
func (a *arenas) takeIdle(size int) []float32 {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	index := slices.IndexFunc(a.idle, func(idle []float32) bool { return len(idle) >= size })
	if index < 0 {
		a.idle = slices.Delete(a.idle, max(0, len(a.idle)-1), len(a.idle))
		return nil
	}
	arena := a.idle[index]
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
