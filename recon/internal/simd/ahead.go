package simd

import "unsafe"

// aheadFloats is how much memory a place in the queue stands for: eight cache lines.
const aheadFloats = 128

// Ahead queues memory that will soon be needed. A [Product], which leaves the bus
// idle, brings a little of it into the cache with each segment of each block. It
// changes no result, and only the x86 kernels heed it; they know its layout.
type Ahead struct {
	next, count int
	places      [768]uintptr
}

// Reset empties the queue.
func (a *Ahead) Reset() { a.next, a.count = 0, 0 }

// Add queues as much of memory as there is room for.
func (a *Ahead) Add(memory []float32) {
	count := a.count
	for i := 0; i < len(memory) && count < len(a.places); i += aheadFloats {
		a.places[count] = uintptr(unsafe.Pointer(&memory[i]))
		count++
	}
	a.count = count
}
