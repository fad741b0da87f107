package mrcio

import (
	"encoding/binary"
	"math"
	"slices"
)

// maxExtendedBytes is the most of an extended header that is read.
const maxExtendedBytes = 16 << 20

// sectionRecords describes the layout of an extended header, which has a record for each section.
type sectionRecords struct {
	size      int                         // bytes a section
	tilt      func(record []byte) float64 // degrees
	pixelSize func(record []byte) float64 // metres; nil if there is none
	voltage   func(record []byte) float64 // volts; nil if there is none
	axis      func(record []byte) float64 // degrees, in the opposite sense to IMOD's; nil if there is none
}

// readExtended reads the tilt angles, the tilt axis, the voltage and the pixel size. That size is used if the main header has none.
func (h *Header) readExtended(extended []byte) {
	records := h.sectionRecords(extended)
	if records.size == 0 || records.size > len(extended)/h.NZ {
		return
	}
	angles := make([]float64, h.NZ)
	for z := range angles {
		angles[z] = records.tilt(extended[z*records.size:])
	}
	if !slices.ContainsFunc(angles, func(angle float64) bool { return !(math.Abs(angle) <= 360) }) {
		h.TiltAngles = angles
	}
	if records.voltage != nil {
		if kilovolts := records.voltage(extended) / 1e3; kilovolts >= 1 && kilovolts < 1e4 {
			h.Voltage = kilovolts
		}
	}
	if records.axis != nil && math.Abs(records.axis(extended)) <= 360 {
		h.extendedAxis = new(-records.axis(extended))
	}
	if records.pixelSize == nil {
		return
	}
	if size := records.pixelSize(extended) * 1e10; size > 1e-2 && size < 1e6 {
		h.AcquiredPixelSize = size
		if h.VoxelSize[0] == 0 || h.VoxelSize[0] == 1 {
			h.VoxelSize[0], h.VoxelSize[1] = size, size
		}
	}
}

func (h *Header) sectionRecords(extended []byte) sectionRecords {
	order := h.byteOrder()
	switch h.ExtendedType {
	case "FEI1", "FEI2":
		const flagsAt, voltageAt, tiltAt, axisAt, pixelSizeAt = 8, 84, 100, 140, 156
		const hasAxis = 1 << 12
		if len(extended) < flagsAt+4 || int32(binary.LittleEndian.Uint32(extended)) < pixelSizeAt+8 {
			return sectionRecords{}
		}
		float64At := func(offset int) func([]byte) float64 {
			return func(record []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(record[offset:])) }
		}
		records := sectionRecords{
			size: int(binary.LittleEndian.Uint32(extended)), tilt: float64At(tiltAt),
			pixelSize: float64At(pixelSizeAt), voltage: float64At(voltageAt),
		}
		if binary.LittleEndian.Uint32(extended[flagsAt:])&hasAxis != 0 {
			records.axis = float64At(axisAt)
		}
		return records
	case "SERI", "AGAR", "":
	default:
		return sectionRecords{}
	}
	// SerialEM stores the bytes of a section's record, and flags for the items in it. If those two don't agree,
	// they are Agard's counts of int32s and of floats, and the first float is the tilt.
	first, second := int(h.recordLayout[0]), int(h.recordLayout[1])
	switch {
	case first < 0 || second <= 0:
		return sectionRecords{}
	case h.ExtendedType == "AGAR" || serialEMBytes(second) != first:
		float32At := func(index int) func([]byte) float64 {
			return func(record []byte) float64 { return float64(math.Float32frombits(order.Uint32(record[4*index:]))) }
		}
		records := sectionRecords{size: 4 * (first + second), tilt: float32At(first)}
		if first == 0 && second == 32 { // FEI's older layout
			records.pixelSize = float32At(11)
		}
		return records
	case second&1 != 0:
		return sectionRecords{size: first, tilt: func(record []byte) float64 { return float64(int16(order.Uint16(record))) / 100 }}
	}
	return sectionRecords{}
}

// serialEMBytes returns the total size of the items that the flags announce.
func serialEMBytes(flags int) int {
	total := 0
	for bit, size := range []int{2, 6, 4, 2, 2, 4} {
		total += size * (flags >> bit & 1)
	}
	return total
}
