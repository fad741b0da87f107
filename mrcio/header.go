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

	imodStamp          = 1146047817
	imodSignedBytes    = 1 // flags that go with the stamp
	imodStandardOrigin = 4

	maxSide          = 1 << 20
	maxStoredSamples = 1 << 40
	maxLoadedSamples = 1 << 32 // 16 GiB as float32
)

// bitsPerSample lists the modes that can be read.
var bitsPerSample = map[int]int{0: 8, 1: 16, 2: 32, 6: 16, 12: 16, 101: 4}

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
	_              [16]byte
	RecordLayout   [2]int16 // the layout of the extended header; see sectionRecords
	_              [20]byte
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

// Header holds the contents of an MRC file's header.
type Header struct {
	NX, NY, NZ    int // along x, y and z, whatever the order of storage
	Mode          int // 0 byte, 1 int16, 2 float32, 6 uint16, 12 float16, 101 four bits
	UnsignedBytes bool
	BigEndian     bool
	IsStack       bool       // its space group is 0, as for images; IMOD's older tomograms have that too
	AxisOrder     [3]int     // the axes (1 is x) along columns, rows and sections
	VoxelSize     [3]float64 // Å along x, y and z; 0 if unknown
	Origin        [3]float64 // Å, as in [Volume]; from the header's origin or, if that is 0, from nxstart, nystart and nzstart
	IMODOrigin    [3]float64 // Å: for IMOD, sample i of an axis lies at i VoxelSize - IMODOrigin
	UpsideDown    bool       // IMOD reverses its rows on reading; this package gives them as stored
	ExtendedBytes int
	ExtendedType  string
	Labels        []string
	Compression   string    // "gzip", "bzip2" or empty
	TiltAngles    []float64 // degrees, one a section, if the extended header has them
	Voltage       float64   // kV, if the extended header has it
	Warnings      []string  // the guesses that reading the header needed
	// AcquiredPixelSize is the pixel size in FEI's extended header, in Å, or 0. Programs that bin a stack don't update it.
	AcquiredPixelSize float64

	recordLayout [2]int16
	extendedAxis *float64 // from FEI's extended header, in IMOD's sense
}

// TiltAxis returns the tilt axis's angle from y, in degrees, if a label or the extended header gives it.
func (h Header) TiltAxis() (degrees float64, ok bool) {
	for _, label := range h.Labels {
		degrees, ok = parseTiltAxis(label)
		if ok {
			break
		}
	}
	if !ok && h.extendedAxis != nil {
		return *h.extendedAxis, true
	}
	return degrees, ok
}

// storedSize returns the count of columns, rows and sections.
func (h Header) storedSize() (columns, rows, sections int) {
	size := [3]int{h.NX, h.NY, h.NZ}
	return size[h.AxisOrder[0]-1], size[h.AxisOrder[1]-1], size[h.AxisOrder[2]-1]
}

// rowBytes returns the length of a stored row. Rows of four-bit samples end on a whole byte.
func (h Header) rowBytes() int {
	columns, _, _ := h.storedSize()
	return (columns*bitsPerSample[h.Mode] + 7) / 8
}

func (h Header) byteOrder() binary.ByteOrder {
	if h.BigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// fileBytes returns the least size of a file with this header.
func (h Header) fileBytes() int64 {
	_, rows, sections := h.storedSize()
	return headerBytes + int64(h.ExtendedBytes) + int64(h.rowBytes())*int64(rows)*int64(sections)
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
	bigScore, littleScore := big.plausibility(), little.plausibility()
	bigEndian := bigScore > littleScore || bigScore == littleScore && little.MachineStamp[0] == 0x11
	stored := little
	if bigEndian {
		stored = big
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
	if _, known := bitsPerSample[int(s.Mode)]; !known {
		return fmt.Errorf("data mode %d is not supported; convert the file to mode 0, 1, 2, 6, 12 or 101", s.Mode)
	}
	if samples > maxStoredSamples {
		return fmt.Errorf("the header claims an impossible size of %d x %d x %d: %s", s.Size[0], s.Size[1], s.Size[2], remedy)
	}
	if s.ExtendedBytes < 0 {
		return fmt.Errorf("the header claims an extended header of %d bytes: %s", s.ExtendedBytes, remedy)
	}
	return nil
}

func (s *storedHeader) interpret() Header {
	header := Header{
		Mode:          int(s.Mode),
		IsStack:       s.SpaceGroup == 0,
		AxisOrder:     [3]int{1, 2, 3},
		ExtendedBytes: int(s.ExtendedBytes),
		ExtendedType:  strings.Trim(printable(s.ExtendedType[:]), "?"),
		recordLayout:  s.RecordLayout,
	}
	isEarlyFEI := strings.HasPrefix(header.ExtendedType, "FEI") && s.Version == 20140
	header.UpsideDown = s.IMODStamp != imodStamp && (s.Axes[1] == -2 || isEarlyFEI)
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
	s.place(&header)
	switch {
	case s.Mode != 0:
	case s.IMODStamp == imodStamp:
		header.UnsignedBytes = s.IMODFlags&imodSignedBytes == 0
	case s.Max > 127:
		header.UnsignedBytes = true
		header.Warnings = append(header.Warnings, fmt.Sprintf(
			"its bytes are read as unsigned, since the header's maximum is %g, "+
				"though the MRC standard makes them signed; check the contrast", s.Max))
	}
	for _, label := range s.Labels[:min(max(s.LabelCount, 0), 10)] {
		if text := printable(label[:]); text != "" {
			header.Labels = append(header.Labels, text)
		}
	}
	return header
}

// place sets a header's origins, once it has its axes and voxel size.
func (s *storedHeader) place(header *Header) {
	// Older IMOD stores the origin with the opposite sign, and keeps the version number of its input.
	// Other programs, and current IMOD, reverse the sign only if that number is below 20140.
	byOlderIMOD := s.IMODStamp == imodStamp && s.IMODFlags&imodStandardOrigin == 0
	for axis, stored := range s.Origin {
		if stored == 0 || stored-stored != 0 { // The second test is for NaN and infinity.
			continue
		}
		origin := float64(stored)
		header.Origin[axis], header.IMODOrigin[axis] = origin, -origin
		if byOlderIMOD {
			header.IMODOrigin[axis] = origin
		}
		if byOlderIMOD && s.Version < 20140 {
			header.Origin[axis] = -origin
		}
	}
	if header.Origin != [3]float64{} {
		return
	}
	for i, axis := range header.AxisOrder {
		if start := s.Start[i]; start != 0 {
			header.Origin[axis-1] = float64(start) * header.VoxelSize[axis-1]
		}
	}
}

// printable replaces the characters of a header's text that aren't printable ASCII, so that none can command a terminal.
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

// IsInteger reports whether the file stores whole numbers.
func (h Header) IsInteger() bool { return h.Mode != 2 && h.Mode != 12 }
