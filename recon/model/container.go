package model

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// This file stores a JSON header with an array of float32, for models and
// checkpoints. All numbers are little-endian:
//
//	8 bytes   a magic word that names the kind of file
//	uint32    the format's version
//	uint32    the header's length in bytes
//	          the header, then the array
//	uint32    the CRC-32 (IEEE) of all before it

const (
	prefixSize = 16
	maxSize    = 4 << 30
)

// ErrForeign says that a file is of another kind.
var ErrForeign = errors.New("it is another kind of file")

// ErrDamaged says that a file is of the right kind, but can't be used.
var ErrDamaged = errors.New("the file is cut off or damaged")

// Container is a kind of file whose header is an H.
type Container[H any] struct {
	Name    string // for messages
	Magic   string // 8 bytes
	Version uint32
}

// Write replaces the file whole, or not at all.
func (f Container[H]) Write(path string, header H, arrays ...[]float32) error {
	text, err := json.Marshal(header)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	data := binary.LittleEndian.AppendUint32([]byte(f.Magic), f.Version)
	data = append(binary.LittleEndian.AppendUint32(data, uint32(len(text))), text...)
	for _, array := range arrays {
		data = AppendFloats(data, array)
	}
	data = binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
	return safefile.Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// AppendFloats appends values as a file holds them.
func AppendFloats(data []byte, values []float32) []byte {
	for _, value := range values {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(value))
	}
	return data
}

// Read returns a file's header and its values, which are finite. Its errors name the file.
func (f Container[H]) Read(path string) (header H, values []float32, err error) {
	file, size, err := safefile.Open(path)
	if err != nil {
		return header, nil, err
	}
	defer func() { _ = file.Close() }()
	// The magic word comes first, so that a tomogram given by mistake isn't read whole.
	data := make([]byte, min(size, prefixSize))
	_, err = io.ReadFull(file, data)
	if err == nil && bytes.HasPrefix(data, []byte(f.Magic)) && size <= maxSize {
		data = append(data, make([]byte, size-int64(len(data)))...)
		_, err = io.ReadFull(file, data[min(size, prefixSize):])
	}
	if err == nil {
		header, values, err = f.Decode(data)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return header, values, err
}

// Begins tells whether a file starts with the format's magic word.
func (f Container[H]) Begins(path string) bool {
	file, _, err := safefile.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	magic := make([]byte, len(f.Magic))
	_, err = io.ReadFull(file, magic)
	return err == nil && string(magic) == f.Magic
}

// Decode is Read for a file's contents.
func (f Container[H]) Decode(data []byte) (header H, values []float32, err error) {
	switch {
	case !bytes.HasPrefix(data, []byte(f.Magic)):
		return header, nil, fmt.Errorf("this is no %s of Unwedge: %w", f.Name, ErrForeign)
	case len(data) < prefixSize+4:
		return header, nil, ErrDamaged
	}
	if version := binary.LittleEndian.Uint32(data[8:]); version > f.Version {
		return header, nil, fmt.Errorf("this %s is from a newer version of Unwedge (its format is %d, and this version reads up to %d); upgrade Unwedge", f.Name, version, f.Version)
	}
	end, length := len(data)-4, int64(binary.LittleEndian.Uint32(data[12:]))
	if crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) || length > int64(end-prefixSize) {
		return header, nil, ErrDamaged
	}
	body := data[prefixSize+length : end]
	if json.Unmarshal(data[prefixSize:prefixSize+length], &header) != nil || len(body)%4 != 0 {
		return header, nil, ErrDamaged
	}
	values = make([]float32, len(body)/4)
	for i := range values {
		values[i] = math.Float32frombits(binary.LittleEndian.Uint32(body[4*i:]))
		if values[i]-values[i] != 0 {
			return header, nil, ErrDamaged
		}
	}
	return header, values, nil
}
