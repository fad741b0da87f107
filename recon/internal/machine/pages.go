package machine

import "unsafe"

// HugePageBytes is the size of a huge page.
const HugePageBytes = 2 << 20

// PreferHugePages asks for huge pages wherever the memory covers a whole one, since Linux often grants them only on request. They fault
// in faster, and need far fewer address translations. It changes no value, and helps most before the first write.
func PreferHugePages(memory []float32) {
	start := unsafe.Pointer(unsafe.SliceData(memory))
	bytes := unsafe.Slice((*byte)(start), 4*len(memory))
	skip := int(-uintptr(start) % HugePageBytes)
	if whole := (len(bytes) - skip) / HugePageBytes; whole > 0 {
		adviseHuge(bytes[skip:][:whole*HugePageBytes])
	}
}
