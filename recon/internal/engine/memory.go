package engine

import (
	"cmp"
	"runtime/debug"
	"slices"
	"unsafe"

	"github.com/unwedge/unwedge/recon/internal/pages"
)

// slot is the memory of one value. Its data are set afresh for each run.
type slot struct {
	size     int
	data     []float32
	external bool // an input, output or constant, and so not in the arena
	offset   int  // in the arena
}

// alignUp rounds a count of floats up to whole cache lines.
func alignUp(floats int) int { return (floats + 15) &^ 15 }

// extent leaves a gap after a slot, so that equal places in tensors of equal size
// fall into different cache sets.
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
			live, placed = append(live, used), append(placed, used)
			slices.SortFunc(live, func(a, b *slot) int { return cmp.Compare(a.offset, b.offset) })
			arenaSize = max(arenaSize, used.offset+used.extent())
		}
	}
	return placed, arenaSize
}

// reserve makes the arena at least size floats long, with any contents.
func (b *backend) reserve(size int) {
	const hugePage, large = pages.HugeBytes / 4, 1 << 25 // floats
	if len(b.arena) >= size {
		return
	}
	// An outgrown arena would otherwise stay beside the new one until the next collection.
	if b.arena = nil; size > large {
		debug.FreeOSMemory()
	}
	memory := make([]float32, (size+2*hugePage-1)/hugePage*hugePage)
	b.arena = memory[-uintptr(unsafe.Pointer(&memory[0]))/4%hugePage:]
	pages.PreferHuge(b.arena)
}
