package model

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

const (
	prefixSize = 16
	maxSize    = 4 << 30
)

// errForeign reports that a file is of another kind.
var errForeign = errors.New("it is another kind of file")

// ErrDamaged reports that a file is of the right kind, but can't be used.
var ErrDamaged = errors.New("the file is cut off or damaged")

// Container is a kind of file that holds a header of type H, as JSON, and an array of float32.
// Models and checkpoints are containers. All numbers are little-endian:
//
//	8 bytes   a magic word that names the kind of file
//	uint32    the format's version
//	uint32    the header's length in bytes
//	          the header, then the array
//	uint32    the CRC-32 (IEEE) of all before it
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
	data, _ = binary.Append(data, binary.LittleEndian, slices.Concat(arrays...)) // It fails only for types of no fixed size.
	data = binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
	return safefile.Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Read returns a file's header and its values, which are finite. Its errors name the file.
func (f Container[H]) Read(path string) (header H, values []float32, err error) {
	// The magic word is checked first, so that a tomogram given by mistake isn't read whole.
	start, err := firstBytes(path)
	if err != nil {
		return header, nil, err
	}
	if !strings.HasPrefix(start, f.Magic) {
		return header, nil, fmt.Errorf("%s: this is no %s of Unwedge: %w", path, f.Name, errForeign)
	}
	data, err := safefile.Read(path, maxSize)
	if err != nil {
		return header, nil, err
	}
	header, values, err = f.decode(data)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return header, values, err
}

// firstBytes returns the first eight bytes of a file, or all of a shorter one. They tell its kind, whatever its name.
func firstBytes(path string) (string, error) {
	file, _, err := safefile.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 8))
	return string(start), err
}

func (f Container[H]) decode(data []byte) (header H, values []float32, err error) {
	if len(data) < prefixSize+4 {
		return header, nil, ErrDamaged
	}
	if version := binary.LittleEndian.Uint32(data[8:]); version > f.Version {
		return header, nil, fmt.Errorf("this %s is from a newer version of Unwedge "+
			"(its format is %d, and this version reads up to %d); upgrade Unwedge", f.Name, version, f.Version)
	}
	end := len(data) - 4
	length := int64(binary.LittleEndian.Uint32(data[12:]))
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
