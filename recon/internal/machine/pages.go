package machine

import "unsafe"

// This file puts large arrays on huge pages, which Linux often grants only on
// request. They fault in faster, and spare loops that stride through them most of
// their address translations.

// HugePageBytes is the size of a huge page.
const HugePageBytes = 2 << 20

// PreferHugePages asks for huge pages wherever memory covers a whole one. It changes no
// value, and does most good before the first write.
func PreferHugePages(memory []float32) {
	start := unsafe.Pointer(unsafe.SliceData(memory))
	bytes, skip := unsafe.Slice((*byte)(start), 4*len(memory)), int(-uintptr(start)%HugePageBytes)
	if whole := (len(bytes) - skip) / HugePageBytes; whole > 0 {
		adviseHuge(bytes[skip:][:whole*HugePageBytes])
	}
}
