package mrcio

import (
	"bufio"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"golang.org/x/image/tiff/lzw"
)

// readRows visits the rows in some of a page's strips, as an MRC file of the same byte order would store them.
// It counts y from the bottom, as MRC does. A row is overwritten after its visit. Several goroutines may call it at once.
func (t *tiffFile) readRows(page tiffPage, firstStrip, endStrip int, visit func(y int, row []byte)) error {
	row := make([]byte, page.rowBytes())
	planes := make([]byte, len(row))
	stored := bufio.NewReaderSize(nil, 1<<16)
	var inflater io.ReadCloser
	for i := firstStrip; i < endStrip; i++ {
		stored.Reset(io.NewSectionReader(t.source, page.strips[i].offset, page.strips[i].length))
		var unpacked io.Reader = stored
		var err error
		switch page.compression {
		case compressedLZW:
			unpacked = lzw.NewReader(stored, lzw.MSB, 8)
		case compressedZlib, compressedZlibOld:
			// An inflater is costly to make, and a camera's strips may have only a few rows.
			if resetter, ok := inflater.(zlib.Resetter); ok {
				err = resetter.Reset(stored, nil)
			} else {
				inflater, err = zlib.NewReader(stored)
			}
			unpacked = inflater
		}
		for y := i * page.rowsPerStrip; err == nil && y < min((i+1)*page.rowsPerStrip, page.height); y++ {
			if _, err = io.ReadFull(unpacked, row); err == nil {
				t.restoreRow(page, row, planes)
				visit(page.height-1-y, row)
			}
		}
		if err == nil && inflater != nil {
			// The checksum is tested only at the stream's end.
			_, err = io.Copy(io.Discard, io.LimitReader(inflater, int64(len(row)*page.rowsPerStrip)))
		}
		if isCutOff(err) {
			err = fmt.Errorf("strip %d of a page ends early", i+1)
		}
		if err != nil {
			return damaged(err)
		}
	}
	return nil
}

// restoreRow undoes a page's predictor, and puts four-bit samples in MRC's order. Planes is scratch of the row's length.
func (t *tiffFile) restoreRow(page tiffPage, row, planes []byte) {
	switch {
	case page.bits == 4: // TIFF has the left pixel in the high bits.
		for i, pair := range row {
			row[i] = pair<<4 | pair>>4
		}
	case page.predictor == 1:
	case page.predictor == 3 || page.bits == 8:
		for i := 1; i < len(row); i++ {
			row[i] += row[i-1]
		}
	case page.bits == 16:
		for i := 2; i < len(row); i += 2 {
			t.order.PutUint16(row[i:], t.order.Uint16(row[i:])+t.order.Uint16(row[i-2:]))
		}
	default:
		for i := 4; i < len(row); i += 4 {
			t.order.PutUint32(row[i:], t.order.Uint32(row[i:])+t.order.Uint32(row[i-4:]))
		}
	}
	if page.predictor != 3 {
		return
	}
	// The predictor for floats stores each sample's highest byte, then each one's second, and so on.
	copy(planes, row)
	sampleBytes := page.bits / 8
	for i, value := range planes {
		place := i / page.width
		if t.order == binary.LittleEndian {
			place = sampleBytes - 1 - place
		}
		row[i%page.width*sampleBytes+place] = value
	}
}

// newTIFFReader reads a TIFF's pages as the sections of a stack.
func newTIFFReader(source io.ReaderAt, size int64) (*Reader, error) {
	file, err := parseTIFF(source, size)
	if err != nil {
		return nil, err
	}
	if file.pages[0].isEER() {
		return nil, errors.New("this is an EER movie of one view; open its series' .mdoc, or the folder")
	}
	header := file.header()
	return &Reader{
		Header: header, stream: &tiffStream{file: file}, rowsLeft: int64(header.NY * header.NZ),
		fileSize: header.fileBytes(), // Parsing has checked the file's length.
	}, nil
}

// tiffStream gives a TIFF's samples as an MRC file stores them.
type tiffStream struct {
	file            *tiffFile
	nextPage        int
	section, unread []byte
}

func (s *tiffStream) Read(buffer []byte) (int, error) {
	if len(s.unread) == 0 {
		if s.nextPage == len(s.file.pages) {
			return 0, io.EOF
		}
		page := s.file.pages[s.nextPage]
		if s.section == nil {
			s.section = make([]byte, page.rowBytes()*page.height)
		}
		if err := s.file.readRows(page, 0, len(page.strips), func(y int, row []byte) { copy(s.section[y*len(row):], row) }); err != nil {
			return 0, errors.Unwrap(err) // The reader says that the file is damaged.
		}
		s.nextPage++
		s.unread = s.section
	}
	count := copy(buffer, s.unread)
	s.unread = s.unread[count:]
	return count, nil
}
