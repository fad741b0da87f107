package pages

import (
	"slices"
	"testing"
)

func TestPreferHugeKeepsMemoryOfAnySizeAsItIs(t *testing.T) {
	for _, size := range []int{0, 1, HugeBytes / 4, HugeBytes} {
		memory := slices.Repeat([]float32{3}, size+1)[1:]
		PreferHuge(memory)
		if slices.ContainsFunc(memory, func(value float32) bool { return value != 3 }) {
			t.Errorf("%d floats changed", size)
		}
	}
}
