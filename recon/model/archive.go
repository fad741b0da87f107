package model

import (
	"archive/zip"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/x448/float16"
)

const (
	zipMagic    = "PK\x03\x04"
	legacyMagic = "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46" // of PyTorch before 1.6

	maxPickleBytes  = 4 << 20
	maxStorageBytes = 1 << 30
)

// archive is a file of torch.save: a zip of one folder, which holds a pickle and
// a member for each storage.
type archive struct {
	members map[string]*zip.File // by their names within the folder
}

func hasPrefix(file io.ReaderAt, magic string) bool {
	start := make([]byte, len(magic))
	_, err := file.ReadAt(start, 0)
	return err == nil && string(start) == magic
}

func openArchive(file io.ReaderAt, size int64) (*archive, error) {
	switch {
	case size == 0:
		return nil, damaged(errors.New("the file is empty"))
	case hasPrefix(file, legacyMagic):
		return nil, errors.New("it has the format of PyTorch before 1.6, which ddw doesn't write; " +
			"load it and save it again with torch.save")
	case !hasPrefix(file, zipMagic):
		return nil, foreign("it is not a PyTorch file")
	}
	zipped, err := zip.NewReader(file, size)
	if err != nil {
		return nil, damaged(err)
	}
	a := &archive{map[string]*zip.File{}}
	for _, member := range zipped.File {
		_, name, _ := strings.Cut(member.Name, "/")
		a.members[name] = member
	}
	if a.members["data.pkl"] == nil {
		return nil, foreign("it is a zip archive, but not PyTorch's")
	}
	if order, _ := a.read("byteorder", 16); string(order) == "big" { // Old files don't say.
		return nil, errors.New("it was saved on a big-endian machine; load it and save it again on an x86 or ARM one")
	}
	return a, nil
}

// read returns a member, if its checksum is right.
func (a *archive) read(name string, limit uint64) ([]byte, error) {
	member := a.members[name]
	if member == nil {
		return nil, fmt.Errorf("%.40q is missing", name)
	}
	if member.UncompressedSize64 > limit {
		return nil, fmt.Errorf("%.40q has %d bytes, past the limit of %d", name, member.UncompressedSize64, limit)
	}
	contents, err := member.Open()
	if err != nil {
		return nil, err
	}
	raw, err := io.ReadAll(contents)
	return raw, cmp.Or(err, contents.Close())
}

// numberType describes how a storage encodes a value.
type numberType struct {
	bytes  int
	decode func(raw []byte) float32
}

var numberTypes = map[string]numberType{
	"DoubleStorage":   {8, func(raw []byte) float32 { return float32(math.Float64frombits(binary.LittleEndian.Uint64(raw))) }},
	"FloatStorage":    {4, func(raw []byte) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(raw)) }},
	"HalfStorage":     {2, func(raw []byte) float32 { return float16.Frombits(binary.LittleEndian.Uint16(raw)).Float32() }},
	"BFloat16Storage": {2, func(raw []byte) float32 { return math.Float32frombits(uint32(binary.LittleEndian.Uint16(raw)) << 16) }},
	"LongStorage":     {8, func(raw []byte) float32 { return float32(int64(binary.LittleEndian.Uint64(raw))) }},
}

// values gathers a tensor, last axis fastest. The caller has checked its shape.
func (a *archive) values(t *tensor) ([]float32, error) {
	number, known := numberTypes[t.storage.class]
	if !known {
		return nil, fmt.Errorf("its numbers are of the unknown type %.40q", t.storage.class)
	}
	raw, err := a.read("data/"+t.storage.key, maxStorageBytes)
	if err != nil {
		return nil, err
	}
	count := 1
	last := t.offset // the index of the last value in the storage
	for axis, size := range t.shape {
		count *= size
		last += (size - 1) * t.strides[axis]
	}
	if max(count-1, last) >= len(raw)/number.bytes {
		return nil, errors.New("it has fewer values than its shape needs")
	}
	values := make([]float32, count)
	position := make([]int, len(t.shape))
	at := t.offset
	for i := range values {
		values[i] = number.decode(raw[at*number.bytes:])
		for axis := len(position) - 1; axis >= 0; axis-- {
			at += t.strides[axis]
			if position[axis]++; position[axis] < t.shape[axis] {
				break
			}
			at -= t.shape[axis] * t.strides[axis]
			position[axis] = 0
		}
	}
	return values, nil
}
