package mrcio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/x448/float16"
)

// ReadHeader reads only the header, so it also works on a file whose data are missing.
func ReadHeader(path string) (Header, error) {
	file, size, err := openRegular(path)
	if err != nil {
		return Header{}, err
	}
	defer file.Close()
	header, err := readHeader(file, size)
	if err != nil {
		return Header{}, fmt.Errorf("%s: %w", path, err)
	}
	return header, nil
}

// Read loads an MRC file of mode 0, 1, 2, 6 or 12, in either byte order, as
// float32 in [z][y][x] order. It refuses more than 2³² samples.
func Read(path string) (*Volume, error) {
	file, size, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	volume, err := decode(file, size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return volume, nil
}

// openRegular opens a file and returns its size in bytes.
func openRegular(path string) (*os.File, int64, error) {
	// Look first: opening a named pipe would wait for ever.
	info, err := os.Stat(path)
	var file *os.File
	switch {
	case err != nil:
	case info.IsDir():
		return nil, 0, fmt.Errorf("%s: this is a folder; name a file in it", path)
	case !info.Mode().IsRegular():
		return nil, 0, fmt.Errorf("%s: this is not a regular file; save the data to one first", path)
	default:
		file, err = os.Open(path)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, 0, fmt.Errorf("%s: cannot open: %w; check the name and its permissions", path, err)
	}
	return file, info.Size(), nil
}

func readHeader(r io.Reader, size int64) (Header, error) {
	if size == 0 {
		return Header{}, errors.New("the file is empty; copy or export it again")
	}
	block := make([]byte, min(size, headerBytes))
	if _, err := io.ReadFull(r, block); err != nil {
		return Header{}, fmt.Errorf("cannot read the header: %w", err)
	}
	var header Header
	err := fmt.Errorf("the file has %d bytes, less than an MRC header's %d: it is cut off (truncated) or not an MRC file; copy or export it again",
		size, headerBytes)
	if size >= headerBytes {
		header, err = parseHeader(block)
	}
	if err != nil && (bytes.HasPrefix(block, []byte{0x1f, 0x8b, 8}) || bytes.HasPrefix(block, []byte("BZh"))) {
		err = errors.New("the file is compressed; unpack it with gunzip or bunzip2 first")
	}
	return header, err
}

func decode(r io.Reader, size int64) (*Volume, error) {
	header, err := readHeader(r, size)
	if err != nil {
		return nil, err
	}
	if need := header.fileBytes(); size < need {
		return nil, fmt.Errorf("the file is cut off (truncated): its header's size of %d x %d x %d needs %d bytes, and it has %d; copy or export it again",
			header.NX, header.NY, header.NZ, need, size)
	}
	if _, err := io.CopyN(io.Discard, r, int64(header.ExtendedBytes)); err != nil {
		return nil, fmt.Errorf("cannot read the extended header: %w", err)
	}
	volume := NewVolume(header.NX, header.NY, header.NZ)
	volume.VoxelSize = header.VoxelSize[0]
	const samplesPerRead = 1 << 18
	width := bytesPerSample[header.Mode]
	buffer := make([]byte, min(samplesPerRead, len(volume.Data))*width)
	for start := 0; start < len(volume.Data); start += samplesPerRead {
		samples := volume.Data[start:min(start+samplesPerRead, len(volume.Data))]
		raw := buffer[:len(samples)*width]
		if _, err := io.ReadFull(r, raw); err != nil {
			return nil, fmt.Errorf("cannot read the data: %w", err)
		}
		convert(samples, raw, header)
	}
	if header.AxisOrder != [3]int{1, 2, 3} {
		volume.Data = reorderAxes(volume.Data, header)
	}
	return volume, nil
}

func convert(samples []float32, raw []byte, header Header) {
	order := header.byteOrder()
	switch {
	case header.Mode == 2 && !header.BigEndian: // the common case, with no interface call
		for i := range samples {
			samples[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:]))
		}
	case header.Mode == 2:
		for i := range samples {
			samples[i] = math.Float32frombits(order.Uint32(raw[4*i:]))
		}
	case header.Mode == 1:
		for i := range samples {
			samples[i] = float32(int16(order.Uint16(raw[2*i:])))
		}
	case header.Mode == 6:
		for i := range samples {
			samples[i] = float32(order.Uint16(raw[2*i:]))
		}
	case header.Mode == 12:
		for i := range samples {
			samples[i] = float16.Frombits(order.Uint16(raw[2*i:])).Float32()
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
