package mrcio

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	headerBytes = 1024
	imodStamp   = 1146047817

	maxSide    = 1 << 20
	maxSamples = 1 << 32 // 16 GiB as float32
)

// bytesPerSample lists the modes that can be read.
var bytesPerSample = map[int]int{0: 1, 1: 2, 2: 4, 6: 2, 12: 2}

// storedHeader is the MRC2014 header, field for field.
type storedHeader struct {
	Size           [3]int32 // columns, rows, sections
	Mode           int32
	Start          [3]int32
	Sampling       [3]int32
	Cell           [3]float32
	CellAngles     [3]float32
	Axes           [3]int32
	Min, Max, Mean float32
	SpaceGroup     int32
	ExtendedBytes  int32
	_              [8]byte
	ExtendedType   [4]byte
	Version        int32
	_              [40]byte
	IMODStamp      int32
	IMODFlags      int32
	_              [36]byte
	Origin         [3]float32
	Map            [4]byte
	MachineStamp   [4]byte
	RMS            float32
	LabelCount     int32
	Labels         [10][80]byte
}

// Header is what an MRC file says of itself.
type Header struct {
	NX, NY, NZ    int // along x, y and z, whatever the order of storage
	Mode          int // 0 byte, 1 int16, 2 float32, 6 uint16, 12 float16
	UnsignedBytes bool
	BigEndian     bool
	AxisOrder     [3]int     // the axes (1 is x) along columns, rows and sections
	VoxelSize     [3]float64 // Å along x, y and z; 0 if unknown
	ExtendedBytes int
	ExtendedType  string
	Labels        []string
}

func (h Header) byteOrder() binary.ByteOrder {
	if h.BigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// fileBytes is the least size of a file with this header.
func (h Header) fileBytes() int64 {
	samples := int64(h.NX) * int64(h.NY) * int64(h.NZ)
	return headerBytes + int64(h.ExtendedBytes) + samples*int64(bytesPerSample[h.Mode])
}

// parseHeader decodes and checks the first 1024 bytes of a file.
func parseHeader(block []byte) (Header, error) {
	var little, big storedHeader
	_, littleErr := binary.Decode(block, binary.LittleEndian, &little)
	_, bigErr := binary.Decode(block, binary.BigEndian, &big)
	if err := errors.Join(littleErr, bigErr); err != nil {
		return Header{}, err
	}
	// Machine stamps are often wrong, so the contents decide the byte order.
	stored, bigEndian := little, false
	bigScore, littleScore := big.plausibility(), little.plausibility()
	if bigScore > littleScore || bigScore == littleScore && little.MachineStamp[0] == 0x11 {
		stored, bigEndian = big, true
	}
	if err := stored.check(); err != nil {
		return Header{}, err
	}
	header := stored.interpret()
	header.BigEndian = bigEndian
	return header, nil
}

// plausibility counts the fields that make sense in this byte order.
func (s *storedHeader) plausibility() int {
	score := 0
	if s.Mode >= 0 && s.Mode <= 101 {
		score += 4
	}
	for axis, size := range s.Size {
		if size > 0 && size < 1<<16 {
			score++
		}
		if s.Axes[axis] >= 1 && s.Axes[axis] <= 3 {
			score++
		}
	}
	return score
}

func (s *storedHeader) check() error {
	const remedy = "the header is damaged or this is not an MRC file; copy or export it again"
	samples := 1.0
	for _, size := range s.Size {
		if size < 1 || size > maxSide {
			return fmt.Errorf("the header claims an impossible size of %d x %d x %d (a side must be 1 to %d): %s",
				s.Size[0], s.Size[1], s.Size[2], maxSide, remedy)
		}
		samples *= float64(size)
	}
	if _, known := bytesPerSample[int(s.Mode)]; !known {
		return fmt.Errorf("data mode %d is not supported; convert the file to mode 0, 1, 2, 6 or 12", s.Mode)
	}
	if samples > maxSamples {
		return fmt.Errorf("the header claims a size of %d x %d x %d, past the limit of %d samples; if that is true, bin or crop the file",
			s.Size[0], s.Size[1], s.Size[2], int64(maxSamples))
	}
	if s.ExtendedBytes < 0 {
		return fmt.Errorf("the header claims an extended header of %d bytes: %s", s.ExtendedBytes, remedy)
	}
	return nil
}

func (s *storedHeader) interpret() Header {
	header := Header{
		Mode:          int(s.Mode),
		AxisOrder:     [3]int{1, 2, 3},
		ExtendedBytes: int(s.ExtendedBytes),
		ExtendedType:  printable(s.ExtendedType[:]),
	}
	// Old writers leave the axes at zero, which means the usual order.
	if slices.Equal(slices.Sorted(slices.Values(s.Axes[:])), []int32{1, 2, 3}) {
		header.AxisOrder = [3]int{int(s.Axes[0]), int(s.Axes[1]), int(s.Axes[2])}
	}
	var size [3]int
	for i, axis := range header.AxisOrder {
		size[axis-1] = int(s.Size[i])
		if voxel := float64(s.Cell[i]) / float64(s.Sampling[i]); voxel > 0 && !math.IsInf(voxel, 0) {
			header.VoxelSize[i] = voxel
		}
	}
	header.NX, header.NY, header.NZ = size[0], size[1], size[2]
	if s.Mode == 0 {
		header.UnsignedBytes = s.Max > 127
		if s.IMODStamp == imodStamp {
			header.UnsignedBytes = s.IMODFlags&1 == 0
		}
	}
	for _, label := range s.Labels[:min(max(s.LabelCount, 0), 10)] {
		if text := printable(label[:]); text != "" {
			header.Labels = append(header.Labels, text)
		}
	}
	return header
}

// printable keeps header text from carrying control codes to a terminal.
func printable(text []byte) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r < ' ':
			return ' '
		case r > '~':
			return '?'
		}
		return r
	}, string(text)))
}
