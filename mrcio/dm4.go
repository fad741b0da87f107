package mrcio

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// dm4Image is an entry of a DigitalMicrograph file's list of images.
type dm4Image struct {
	sides          []uint64 // x first
	dataType       uint64
	offset, length int64 // of its samples
}

// dm4Parser walks the tree of tags. Its structure is big-endian, and its values are little-endian.
type dm4Parser struct {
	source io.ReaderAt
	at     int64
	images []dm4Image
	err    error // the first failure
}

func isDM4(source io.ReaderAt) bool {
	p := dm4Parser{source: source}
	version := p.unsigned(4)
	p.unsigned(8)
	return version == 4 && p.unsigned(4) == 1
}

// parseDM4 returns the last image of a DM4 file, which follows its thumbnail, with the bottom row first.
func parseDM4(source io.ReaderAt, size int64) (*Volume, error) {
	const rootAt, float32Type = 16, 2
	p := dm4Parser{source: source, at: rootAt}
	p.group("", size)
	if p.err != nil {
		return nil, damaged(p.err)
	}
	if len(p.images) == 0 {
		return nil, errors.New("this DigitalMicrograph file holds no image; check that it is the right file")
	}
	image := p.images[len(p.images)-1]
	if image.dataType != float32Type || len(image.sides) != 2 {
		return nil, errors.New("its image is not a single one of float32, as a gain reference is; check that it is the right file")
	}
	width, height := image.sides[0], image.sides[1]
	if min(width, height) < 1 || max(width, height) > maxSide || width*height > maxFramePixels || 4*width*height != uint64(image.length) {
		return nil, damaged(fmt.Errorf("it claims a size of %d x %d, and has %d bytes of samples", width, height, image.length))
	}
	volume := NewVolume(int(width), int(height), 1)
	p.at = image.offset
	for y := volume.NY - 1; y >= 0 && p.err == nil; y-- {
		convertRow(volume.Data[y*volume.NX:][:volume.NX], p.read(4*volume.NX), &Header{Mode: 2})
	}
	if p.err != nil {
		return nil, damaged(p.err)
	}
	return volume, nil
}

// read returns zeros after any failure.
func (p *dm4Parser) read(length int) []byte {
	data := make([]byte, length)
	if p.err == nil {
		_, p.err = io.ReadFull(io.NewSectionReader(p.source, p.at, int64(length)), data)
		p.at += int64(length)
	}
	return data
}

// unsigned reads a big-endian integer of up to 8 bytes.
func (p *dm4Parser) unsigned(length int) uint64 {
	return binary.BigEndian.Uint64(append(make([]byte, 8-length), p.read(length)...))
}

// group walks a group that ends at an offset. It enters only the tags that lead to an image's samples and size.
// The path joins the names of the groups above, each after a slash. The entries of a list have no names.
func (p *dm4Parser) group(path string, end int64) {
	const groupEntry, imageData = 20, "/ImageList//ImageData"
	p.read(2)
	for count := p.unsigned(8); count > 0 && p.err == nil; count-- {
		kind := p.unsigned(1)
		name := path + "/" + string(p.read(int(p.unsigned(2))))
		length := p.unsigned(8)
		if p.err == nil && (p.at > end || length > uint64(end-p.at)) {
			p.err = io.ErrUnexpectedEOF
		}
		next := p.at + int64(min(length, math.MaxInt64/2))
		switch {
		case p.err != nil:
		case kind == groupEntry && slices.Contains([]string{"/ImageList", "/ImageList/", imageData, imageData + "/Dimensions"}, name):
			if name == imageData {
				p.images = append(p.images, dm4Image{})
			}
			p.group(name, next)
		case kind != groupEntry && strings.HasPrefix(name, imageData+"/") && len(p.images) > 0:
			p.value(&p.images[len(p.images)-1], strings.TrimPrefix(name, imageData), next)
		}
		p.at = next
	}
}

// value notes one of an image's tags, which ends at an offset.
func (p *dm4Parser) value(image *dm4Image, name string, end int64) {
	const mostTypeWords = 3 // An array has three, and a number has one.
	p.read(len("%%%%"))
	p.read(8 * int(min(p.unsigned(8), mostTypeWords)))
	switch name {
	case "/Data":
		image.offset, image.length = p.at, end-p.at
	case "/DataType":
		image.dataType = uint64(binary.LittleEndian.Uint32(p.read(4)))
	case "/Dimensions/":
		image.sides = append(image.sides, uint64(binary.LittleEndian.Uint32(p.read(4))))
	}
}
