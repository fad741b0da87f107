package engine

import (
	"cmp"
	"slices"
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
