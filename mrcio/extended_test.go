package mrcio

import (
	"encoding/binary"
	"math"
	"testing"
)

func TestFEIsTiltAxisCountsOnlyIfItsBitIsSet(t *testing.T) {
	record := make([]byte, 768)
	binary.LittleEndian.PutUint32(record, 768)
	binary.LittleEndian.PutUint64(record[140:], math.Float64bits(-84.5))
	for flags, want := range map[uint32]float64{1 << 12: 84.5, 1<<12 - 1: 0} {
		binary.LittleEndian.PutUint32(record[8:], flags)
		header := Header{NZ: 1, ExtendedType: "FEI1"}
		header.readExtended(record)
		if got, ok := header.TiltAxis(); got != want || ok != (want != 0) {
			t.Errorf("flags %#x: got %g, %t", flags, got, ok)
		}
	}
}
