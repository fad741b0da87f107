// Package pages puts large arrays on huge pages, which Linux often grants only on
// request. They fault in faster, and spare loops that stride through them most of
// their address translations.
package pages

import "unsafe"

// HugeBytes is the size of a huge page.
const HugeBytes = 2 << 20

// PreferHuge asks for huge pages wherever memory covers a whole one. It changes no
// value, and does most good before the first write.
func PreferHuge(memory []float32) {
	start := unsafe.Pointer(unsafe.SliceData(memory))
	bytes, skip := unsafe.Slice((*byte)(start), 4*len(memory)), int(-uintptr(start)%HugeBytes)
	if whole := (len(bytes) - skip) / HugeBytes; whole > 0 {
		adviseHuge(bytes[skip:][:whole*HugeBytes])
	}
}
