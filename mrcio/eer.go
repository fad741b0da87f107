package mrcio

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
)

// eerCode gives the widths, in bits, of an electron's three fields: the run of empty pixels before it, and its place within its pixel.
type eerCode struct{ runBits, columnBits, rowBits int }

// eerCode returns the code of the current page, or zero if it is no EER frame.
func (p *tiffParser) eerCode(compression int) eerCode {
	switch compression {
	case compressedEER8:
		return eerCode{8, 2, 2}
	case compressedEER7:
		return eerCode{7, 2, 2}
	case compressedEER:
		columnBits := p.integer(tagEERColumnBits, 2)
		return eerCode{p.integer(tagEERRunBits, 7), columnBits, p.integer(tagEERRowBits, columnBits)}
	}
	return eerCode{}
}

func (c eerCode) check() error {
	if c.runBits < 2 || c.runBits > 16 || max(c.columnBits, c.rowBits) > 4 {
		return damaged(fmt.Errorf("its EER code claims fields of %d, %d and %d bits", c.runBits, c.columnBits, c.rowBits))
	}
	return nil
}

// leastBytes is the length of a frame with no electrons.
func (c eerCode) leastBytes(pixels int) int64 {
	return int64(pixels/(1<<c.runBits-1)) * int64(c.runBits) / 8
}

// eerItem returns a number from an EER file's metadata, or 0.
func eerItem(metadata []byte, name string) float64 {
	match := regexp.MustCompile(`<item name="` + regexp.QuoteMeta(name) + `"[^>]*>\s*([^<\s]+)`).FindSubmatch(metadata)
	if match == nil {
		return 0
	}
	value, err := strconv.ParseFloat(string(match[1]), 64)
	if err != nil || value-value != 0 {
		return 0
	}
	return value
}

// eerFrame decodes the electrons of one detector frame, in the order of their pixels.
type eerFrame struct {
	code   eerCode
	data   []byte // with room to read a whole word at its last bit
	bits   int    // the length of the data without that room
	bit    int    // the next to read
	pixel  int    // where the next run starts, counted along the stored rows
	pixels int
}

// electron is one count. Its place holds the stored bits of its column and its row within the pixel.
type electron struct{ pixel, place uint32 }

func (t *tiffFile) readEERFrame(page tiffPage) (*eerFrame, error) {
	const wordBytes = 4
	length := page.storedBytes()
	frame := &eerFrame{code: page.eer, data: make([]byte, length+wordBytes), bits: 8 * int(length), pixels: page.width * page.height}
	rest := frame.data
	for _, strip := range page.strips {
		if _, err := io.ReadFull(io.NewSectionReader(t.source, strip.offset, strip.length), rest[:strip.length]); err != nil {
			return nil, damaged(err)
		}
		rest = rest[strip.length:]
	}
	return frame, nil
}

// decodeUpTo appends the frame's next electrons, and stops once it has reached a pixel.
func (f *eerFrame) decodeUpTo(end int, electrons []electron) ([]electron, error) {
	runBits := f.code.runBits & 31 // The mask spares the loop a test of each shift.
	placeBits := f.code.columnBits + f.code.rowBits
	longestRun := uint32(1)<<runBits - 1
	placeMask := uint32(1)<<placeBits - 1
	data, bit, pixel := f.data, f.bit, f.pixel
	for pixel < end {
		if bit+runBits > f.bits {
			return nil, damaged(errors.New("an EER frame ends before its last pixel"))
		}
		word := binary.LittleEndian.Uint32(data[bit>>3:]) >> (bit & 7)
		run := word & longestRun
		pixel += int(run)
		bit += runBits
		if run != longestRun && pixel < f.pixels {
			electrons = append(electrons, electron{uint32(pixel), word >> runBits & placeMask})
			pixel++
			bit += placeBits
		}
	}
	if pixel > f.pixels {
		return nil, damaged(errors.New("an EER frame runs past its last pixel"))
	}
	f.bit, f.pixel = bit, pixel
	return electrons, nil
}

// addEERFrames counts the electrons of some pages in whole pixels, with the bottom row first.
func (t *tiffFile) addEERFrames(pages []tiffPage, sum []float32) error {
	// Each frame has a few electrons all over the sum, so the frames take turns in bands that stay in the cache.
	const framesAtOnce, bandPixels = 64, 1 << 15
	width, height := pages[0].width, pages[0].height
	rowsInBand := max(1, bandPixels/width)
	// A frame's last electron in a band may lie one run past it.
	counts := make([]uint8, rowsInBand*width+1<<pages[0].eer.runBits)
	var electrons []electron
	for ; len(pages) > 0; pages = pages[min(framesAtOnce, len(pages)):] {
		var frames []*eerFrame
		for _, page := range pages[:min(framesAtOnce, len(pages))] {
			frame, err := t.readEERFrame(page)
			if err != nil {
				return err
			}
			frames = append(frames, frame)
		}
		for top := 0; top < height; top += rowsInBand {
			rows := min(rowsInBand, height-top)
			for _, frame := range frames {
				var err error
				if electrons, err = frame.decodeUpTo((top+rows)*width, electrons[:0]); err != nil {
					return err
				}
				for _, e := range electrons {
					counts[int(e.pixel)-top*width]++
				}
			}
			for y := range rows {
				row := sum[(height-1-top-y)*width:][:width]
				for x, count := range counts[y*width:][:width] {
					row[x] += float32(count)
				}
			}
			clear(counts[copy(counts, counts[rows*width:]):])
		}
	}
	return nil
}

// Electrons returns where each electron of an EER frame landed, as x and y in pixels from the corner of the first
// stored row. Each lies at the low corner of the finest cell that the file resolves.
func (m *Movie) Electrons(frame int) ([][2]float64, error) {
	if !m.IsEER || frame < 0 || frame >= m.Header.NZ {
		return nil, fmt.Errorf("%s: it has no EER frame %d", m.path, frame+1)
	}
	page := m.tiff.pages[frame]
	stored, err := m.tiff.readEERFrame(page)
	var electrons []electron
	if err == nil {
		electrons, err = stored.decodeUpTo(stored.pixels, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", m.path, err)
	}
	// A field is a signed offset from the pixel's centre, so inverting its top bit counts from the edge.
	within := func(field uint32, bits int) float64 {
		cells := uint32(1) << bits
		return float64(field&(cells-1)^cells/2) / float64(cells)
	}
	places := make([][2]float64, len(electrons))
	for i, e := range electrons {
		places[i][0] = float64(int(e.pixel)%page.width) + within(e.place, page.eer.columnBits)
		places[i][1] = float64(int(e.pixel)/page.width) + within(e.place>>page.eer.columnBits, page.eer.rowBits)
	}
	return places, nil
}
