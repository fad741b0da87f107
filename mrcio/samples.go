package mrcio

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/x448/float16"
)

var hostIsLittleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

// bytesOf shares the samples' memory, so that a large volume is read or written with no copy.
func bytesOf(samples []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(samples))), 4*len(samples))
}

// convertRow turns one stored row into samples. It may change raw.
func convertRow(samples []float32, raw []byte, header *Header) {
	if header.BigEndian && bitsPerSample[header.Mode] == 16 {
		for i := 0; i+1 < len(raw); i += 2 {
			raw[i], raw[i+1] = raw[i+1], raw[i]
		}
	}
	switch {
	case header.Mode == 2:
		order := header.byteOrder()
		for i := range samples {
			samples[i] = math.Float32frombits(order.Uint32(raw[4*i:]))
		}
	case header.Mode == 1:
		for i := range samples {
			samples[i] = float32(int16(binary.LittleEndian.Uint16(raw[2*i : 2*i+2])))
		}
	case header.Mode == 6:
		for i := range samples {
			samples[i] = float32(binary.LittleEndian.Uint16(raw[2*i : 2*i+2]))
		}
	case header.Mode == 12:
		for i := range samples {
			samples[i] = float16.Frombits(binary.LittleEndian.Uint16(raw[2*i:])).Float32()
		}
	case header.Mode == 101: // the low four bits come first
		for i := range samples {
			samples[i] = float32(raw[i/2] >> (i % 2 * 4) & 15)
		}
	case header.UnsignedBytes:
		for i := range samples {
			samples[i] = float32(raw[i])
		}
	default:
		for i := range samples {
			samples[i] = float32(int8(raw[i]))
		}
	}
}

// reorderAxes turns [section][row][column] into [z][y][x].
func reorderAxes(stored []float32, header Header) []float32 {
	sizes := [3]int{header.NX, header.NY, header.NZ}
	strides := [3]int{1, header.NX, header.NX * header.NY}
	column, row, section := header.AxisOrder[0]-1, header.AxisOrder[1]-1, header.AxisOrder[2]-1
	ordered := make([]float32, len(stored))
	next := 0
	for s := range sizes[section] {
		for r := range sizes[row] {
			for c := range sizes[column] {
				ordered[s*strides[section]+r*strides[row]+c*strides[column]] = stored[next]
				next++
			}
		}
	}
	return ordered
}
