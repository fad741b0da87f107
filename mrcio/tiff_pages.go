package mrcio

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
)

const (
	maxTIFFPages   = 1 << 16
	maxFramePixels = 1 << 28 // 16384 x 16384, which is EER at its finest
)

// The tags that are read.
const (
	tagSubfileType     = 254
	tagWidth           = 256
	tagHeight          = 257
	tagBitsPerSample   = 258
	tagCompression     = 259
	tagFillOrder       = 266
	tagDescription     = 270
	tagStripOffsets    = 273
	tagSamplesPerPixel = 277
	tagRowsPerStrip    = 278
	tagStripBytes      = 279
	tagXResolution     = 282
	tagPredictor       = 317
	tagTileWidth       = 322
	tagSampleFormat    = 339
	tagEERMetadata     = 65001
	tagEERRunBits      = 65007
	tagEERColumnBits   = 65008
	tagEERRowBits      = 65009
	tagGainDefects     = 65100
)

// The values of the compression tag.
const (
	uncompressed      = 1
	compressedLZW     = 5
	compressedZlib    = 8
	compressedZlibOld = 32946
	compressedEER8    = 65000
	compressedEER7    = 65001
	compressedEER     = 65002
)

// tiffFile is the directory of a TIFF, BigTIFF or EER file. Its pages have one size and one type of sample.
type tiffFile struct {
	source io.ReaderAt
	order  binary.ByteOrder
	pages  []tiffPage

	description string
	metadata    []byte  // an EER file's XML
	defects     []byte  // a .gain file's XML
	resolution  float64 // pixels in the description's unit of length; 0 if not given
}

// tiffPage is one image. Its first stored row is the top one.
type tiffPage struct {
	tiffLayout
	predictor    int
	rowsPerStrip int
	strips       []tiffStrip
}

// tiffLayout is the same for all pages of a file.
type tiffLayout struct {
	width, height int
	bits, format  int // of a sample; the formats are 1 for unsigned, 2 for signed and 3 for floats
	compression   int
	eer           eerCode // zero for other files
}

type tiffStrip struct{ offset, length int64 }

func isTIFF(magic []byte) bool {
	return slices.Contains([]string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}, string(magic))
}

// startsAsTIFF reports whether a file has the first bytes of a TIFF, whatever its name.
func startsAsTIFF(source io.ReaderAt) bool {
	magic := make([]byte, 4)
	_, err := source.ReadAt(magic, 0)
	return err == nil && isTIFF(magic)
}

// tiffParser walks the chain of pages.
type tiffParser struct {
	tiffFile
	size      int64
	wordBytes int // of an offset: 4, or 8 in BigTIFF
	// Directories and strips don't overlap in a sound file. Counting their bytes bounds the work that a damaged one causes.
	claimed int64
	fields  map[int]tiffField // of the current page
	err     error             // the first failure
}

// tiffField is an entry of a page's directory. Its word holds the values if they fit, and otherwise their offset.
type tiffField struct {
	kind  int
	count uint64
	word  []byte
}

// tiffTypeBytes gives the size of one value of each type that is read.
var tiffTypeBytes = map[int]int{1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 7: 1, 16: 8}

// parseTIFF reads every page's directory, and checks that the file can hold the pixels that they claim.
func parseTIFF(source io.ReaderAt, size int64) (*tiffFile, error) {
	if !startsAsTIFF(source) {
		return nil, errors.New("this is not a TIFF file; check that it is the right file")
	}
	p := tiffParser{tiffFile: tiffFile{source: source, order: binary.LittleEndian}, size: size, wordBytes: 4}
	magic := p.read(0, 4)
	if bytes.HasPrefix(magic, []byte("MM")) {
		p.order = binary.BigEndian
	}
	if bytes.ContainsRune(magic, '+') {
		p.wordBytes = 8
	}
	visited := map[uint64]bool{}
	for next := p.unsigned(p.read(uint64(p.wordBytes), uint64(p.wordBytes))); next != 0 && p.err == nil; {
		if visited[next] || len(visited) == maxTIFFPages {
			return nil, damaged(fmt.Errorf("its pages form a loop, or are more than %d", maxTIFFPages))
		}
		visited[next] = true
		next = p.readDirectory(next)
		p.addPage()
	}
	if p.err != nil {
		return nil, p.err
	}
	if len(p.pages) > 1 && !p.pages[0].isEER() && p.pages[1].isEER() {
		p.pages = p.pages[1:] // The camera's own sum comes before the frames.
	}
	if len(p.pages) == 0 {
		return nil, damaged(errors.New("it has no pages"))
	}
	for i, page := range p.pages {
		if page.tiffLayout != p.pages[0].tiffLayout {
			return nil, fmt.Errorf("page %d differs from the first in its size or its type of sample; save the pages alike", i+1)
		}
	}
	return &p.tiffFile, nil
}

// claim reports whether the file has a range of bytes.
func (p *tiffParser) claim(offset, length uint64) bool {
	if size := uint64(p.size); offset > size || length > size-offset {
		p.err = cmp.Or(p.err, errors.New("the file is cut off (truncated): it ends before its last TIFF page does; copy it again"))
	} else if p.claimed += int64(length); p.claimed > 2*p.size {
		p.err = cmp.Or(p.err, damaged(errors.New("its pages claim more bytes than it has")))
	}
	return p.err == nil
}

// read returns nil after any failure.
func (p *tiffParser) read(offset, length uint64) []byte {
	const mostBytes = 16 << 20
	if length > mostBytes {
		p.err = cmp.Or(p.err, damaged(fmt.Errorf("a page's directory claims %d bytes", length)))
	}
	if !p.claim(offset, length) {
		return nil
	}
	data := make([]byte, length)
	if got, err := p.source.ReadAt(data, int64(offset)); got < len(data) {
		p.err = damaged(err)
		return nil
	}
	return data
}

// unsigned decodes an integer of 1, 2, 4 or 8 bytes. It returns 0 for no bytes.
func (p *tiffParser) unsigned(data []byte) (value uint64) {
	for i := range data {
		if p.order == binary.LittleEndian {
			i = len(data) - 1 - i
		}
		value = value<<8 | uint64(data[i])
	}
	return value
}

// readDirectory sets the current page's fields, and returns the offset of the next page.
func (p *tiffParser) readDirectory(offset uint64) (next uint64) {
	countBytes := uint64(2)
	if p.wordBytes == 8 {
		countBytes = 8
	}
	entryBytes := 4 + 2*p.wordBytes
	count := min(p.unsigned(p.read(offset, countBytes)), math.MaxUint32)
	directory := p.read(offset+countBytes, count*uint64(entryBytes)+uint64(p.wordBytes))
	p.fields = map[int]tiffField{}
	for ; len(directory) >= entryBytes; directory = directory[entryBytes:] {
		p.fields[int(p.order.Uint16(directory))] = tiffField{
			kind:  int(p.order.Uint16(directory[2:])),
			count: p.unsigned(directory[4:][:p.wordBytes]),
			word:  directory[4+p.wordBytes:][:p.wordBytes],
		}
	}
	return p.unsigned(directory)
}

// value returns the stored bytes of a field, or none if the page lacks it.
func (p *tiffParser) value(tag int) []byte {
	field := p.fields[tag]
	length := min(field.count, math.MaxUint32) * uint64(tiffTypeBytes[field.kind])
	if length <= uint64(len(field.word)) {
		return field.word[:length]
	}
	return p.read(p.unsigned(field.word), length)
}

func (p *tiffParser) integers(tag int) (values []uint64) {
	for stored := range slices.Chunk(p.value(tag), max(1, tiffTypeBytes[p.fields[tag].kind])) {
		values = append(values, p.unsigned(stored))
	}
	return values
}

func (p *tiffParser) integer(tag, fallback int) int {
	if values := p.integers(tag); len(values) > 0 {
		return int(min(values[0], math.MaxInt32))
	}
	return fallback
}

// addPage interprets the current fields. It passes over thumbnails.
func (p *tiffParser) addPage() {
	if p.err != nil || p.integer(tagSubfileType, 0)&1 != 0 {
		return
	}
	if len(p.pages) == 0 {
		p.description = string(bytes.TrimRight(p.value(tagDescription), "\x00"))
		p.defects = p.value(tagGainDefects)
		if ratio := p.value(tagXResolution); len(ratio) == 8 && p.unsigned(ratio[4:]) > 0 {
			p.resolution = float64(p.unsigned(ratio[:4])) / float64(p.unsigned(ratio[4:]))
		}
	}
	if len(p.metadata) == 0 {
		p.metadata = p.value(tagEERMetadata)
	}
	page := tiffPage{
		tiffLayout: tiffLayout{
			width:       p.integer(tagWidth, 0),
			height:      p.integer(tagHeight, 0),
			bits:        p.integer(tagBitsPerSample, 1),
			format:      p.integer(tagSampleFormat, 1),
			compression: p.integer(tagCompression, uncompressed),
		},
		predictor: p.integer(tagPredictor, 1),
	}
	page.rowsPerStrip = min(cmp.Or(p.integer(tagRowsPerStrip, 0), page.height), page.height)
	page.eer = p.eerCode(page.compression)
	offsets := p.integers(tagStripOffsets)
	lengths := p.integers(tagStripBytes)
	for i := 0; i < min(len(offsets), len(lengths)) && p.claim(offsets[i], lengths[i]); i++ {
		page.strips = append(page.strips, tiffStrip{int64(offsets[i]), int64(lengths[i])})
	}
	_, isTiled := p.fields[tagTileWidth]
	if isTiled || p.integer(tagSamplesPerPixel, 1) != 1 || p.integer(tagFillOrder, 1) != 1 && !page.isEER() {
		p.err = cmp.Or(p.err, errors.New("it is in colour, in tiles or has its bits reversed; save it as a plain grey TIFF, or as MRC"))
	}
	p.err = cmp.Or(p.err, page.check())
	p.pages = append(p.pages, page)
}

// mode is the MRC mode that has the same samples.
func (l tiffLayout) mode() (mode int, ok bool) {
	mode, ok = map[[2]int]int{{4, 1}: 101, {8, 1}: 0, {8, 2}: 0, {16, 1}: 6, {16, 2}: 1, {16, 3}: 12, {32, 3}: 2}[[2]int{l.bits, l.format}]
	return mode, ok
}

func (l tiffLayout) rowBytes() int { return (l.width*l.bits + 7) / 8 }

func (l tiffLayout) isEER() bool { return l.eer != eerCode{} }

// bestRatios gives the most bytes that one stored byte can expand to, for each compression that is read.
var bestRatios = map[int]int64{uncompressed: 1, compressedLZW: 2560, compressedZlib: 1032, compressedZlibOld: 1032}

// check refuses a page that can't be read, or whose strips are too short for its size.
func (page tiffPage) check() error {
	if min(page.width, page.height) < 1 || int64(page.width)*int64(page.height) > maxFramePixels {
		return fmt.Errorf("a page claims an impossible size of %d x %d (the limit is %d pixels); copy or export the file again",
			page.width, page.height, maxFramePixels)
	}
	tooShort := damaged(fmt.Errorf("a page has too few bytes for its size of %d x %d", page.width, page.height))
	if page.isEER() {
		if err := page.eer.check(); err != nil {
			return err
		}
		if page.storedBytes() < page.eer.leastBytes(page.width*page.height) {
			return tooShort
		}
		return nil
	}
	_, isKnown := page.mode()
	switch {
	case bestRatios[page.compression] == 0:
		return fmt.Errorf("TIFF compression %d is not supported; save the file with LZW, deflate or no compression", page.compression)
	case !isKnown:
		return fmt.Errorf("samples of %d bits in format %d are not supported; save them as integers of 8 or 16 bits, or as float32",
			page.bits, page.format)
	case page.predictor != 1 && (page.predictor != 2 || page.bits < 8) && (page.predictor != 3 || page.format != 3):
		return fmt.Errorf("TIFF predictor %d is not supported for these samples; save the file with none", page.predictor)
	case len(page.strips) != (page.height+page.rowsPerStrip-1)/page.rowsPerStrip:
		return tooShort
	}
	for i, strip := range page.strips {
		rows := min(page.rowsPerStrip, page.height-i*page.rowsPerStrip)
		if strip.length*bestRatios[page.compression] < int64(rows)*int64(page.rowBytes()) {
			return tooShort
		}
	}
	return nil
}

func (page tiffPage) storedBytes() (total int64) {
	for _, strip := range page.strips {
		total += strip.length
	}
	return total
}

var imageJUnit = regexp.MustCompile(`(?m)^unit=(.*)$`)

// header describes the pages as an MRC stack. Only ImageJ's description gives a pixel size: other writers leave a printer's resolution.
func (t *tiffFile) header() Header {
	page := t.pages[0]
	header := Header{NX: page.width, NY: page.height, NZ: len(t.pages), IsStack: true, AxisOrder: [3]int{1, 2, 3}}
	header.Mode, _ = page.mode()
	header.UnsignedBytes = page.format == 1 && page.bits == 8
	header.BigEndian = t.order == binary.BigEndian
	header.Compression = map[int]string{compressedLZW: "LZW", compressedZlib: "deflate", compressedZlibOld: "deflate"}[page.compression]
	if unit := imageJUnit.FindStringSubmatch(t.description); unit != nil && t.resolution > 0 {
		size := map[string]float64{"Å": 1, `\u00C5`: 1, "angstrom": 1, "nm": 10, "micron": 1e4, "um": 1e4}[unit[1]] / t.resolution
		header.VoxelSize = [3]float64{size, size, size}
	}
	for line := range bytes.Lines([]byte(t.description)) {
		if label := printable(bytes.TrimPrefix(line, []byte("label="))); label != "" && len(header.Labels) < 10 {
			header.Labels = append(header.Labels, label)
		}
	}
	return header
}
