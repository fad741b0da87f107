package machine

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// prefersHuge reads the kernel's own account of the mapping that holds a float.
func prefersHuge(t *testing.T, value *float32) bool {
	t.Helper()
	smaps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	address, inside := uintptr(unsafe.Pointer(value)), false
	for line := range strings.Lines(string(smaps)) {
		var start, end uintptr
		if _, err := fmt.Sscanf(line, "%x-%x", &start, &end); err == nil {
			inside = start <= address && address < end
		}
		if inside && strings.HasPrefix(line, "VmFlags:") {
			return slices.Contains(strings.Fields(line), "hg")
		}
	}
	t.Skip("the kernel doesn't give a mapping's flags")
	return false
}

func TestOnlyWholeHugePagesAreAskedFor(t *testing.T) {
	if _, err := os.Stat("/sys/kernel/mm/transparent_hugepage"); err != nil {
		t.Skip("the kernel has no huge pages")
	}
	bytes, err := unix.Mmap(-1, 0, 4*HugePageBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(bytes) })
	// It starts one float into a page, so not on a huge one's edge.
	memory := unsafe.Slice((*float32)(unsafe.Pointer(&bytes[4])), len(bytes)/4-1)
	PreferHugePages(memory[:HugePageBytes/4-1])
	if prefersHuge(t, &memory[HugePageBytes/8]) {
		t.Error("less than a huge page was advised")
	}
	PreferHugePages(memory)
	if first, middle := prefersHuge(t, &memory[0]), prefersHuge(t, &memory[len(memory)/2]); first || !middle {
		t.Errorf("huge pages are preferred at the ragged start: %v, and in the middle: %v", first, middle)
	}
}
