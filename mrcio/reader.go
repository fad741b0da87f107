package mrcio

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// Reader reads an MRC file a section at a time, so the file may be larger than memory.
type Reader struct {
	Header Header

	path      string
	source    sampleSource // takes the place of file and stream, if it isn't nil
	file      *os.File
	fileSize  int64
	stream    io.Reader // the file's contents, decompressed
	unread    int64     // bytes of the extended header that lie before the data
	row       []byte
	rowsLeft  int64
	reordered []float32 // the unread sections of a file with permuted axes
}

// Open reads a file's header and checks that its data are all there. Close it after use.
func Open(path string) (*Reader, error) {
	reader, err := openHeader(path)
	if err != nil {
		return nil, err
	}
	if err := reader.checkLength(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), reader.Close())
	}
	return reader, nil
}

// Close closes the file.
func (r *Reader) Close() error {
	if r.source != nil {
		return r.source.close()
	}
	return r.file.Close()
}

// ReadSection fills section, which holds NX times NY samples, with the next [y][x]
// plane. After the last it returns [io.EOF].
func (r *Reader) ReadSection(section []float32) error {
	var err error
	switch {
	case len(section) != r.Header.NX*r.Header.NY:
		err = fmt.Errorf("%d samples don't make a section of %d x %d", len(section), r.Header.NX, r.Header.NY)
	case r.rowsLeft == 0 && len(r.reordered) == 0:
		return io.EOF
	case r.Header.AxisOrder == [3]int{1, 2, 3}:
		err = r.readRows(section)
	default:
		if r.reordered == nil {
			r.reordered, err = r.readAll()
		}
		r.reordered = r.reordered[copy(section, r.reordered):]
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.path, err)
	}
	return nil
}

// CanSeek reports whether the file is a plain MRC file with its axes in order, so that [Reader.ReadRowsAt] can be used.
func (r *Reader) CanSeek() bool {
	return r.source == nil && r.Header.Compression == "" && r.Header.AxisOrder == [3]int{1, 2, 3}
}

// ReadRowsAt fills samples with whole rows, from row y of section z on. After it, the reader can't read a section at a time.
func (r *Reader) ReadRowsAt(samples []float32, y, z int) error {
	header := &r.Header
	start := headerBytes + int64(header.ExtendedBytes) + int64(header.rowBytes())*(int64(z)*int64(header.NY)+int64(y))
	r.stream = io.NewSectionReader(r.file, start, r.fileSize-start)
	r.unread = 0
	if err := r.readRows(samples); err != nil {
		return fmt.Errorf("%s: %w", r.path, err)
	}
	return nil
}

// ReadView is [Reader.ReadSection] with the rows in the order in which IMOD reads them.
func (r *Reader) ReadView(view []float32) error {
	err := r.ReadSection(view)
	width, height := r.Header.NX, r.Header.NY
	for y := 0; err == nil && r.Header.UpsideDown && y < height/2; y++ {
		upper, lower := view[y*width:][:width], view[(height-1-y)*width:][:width]
		for x := range upper {
			upper[x], lower[x] = lower[x], upper[x]
		}
	}
	return err
}

func openHeader(path string) (*Reader, error) {
	if open := openerOf(path); open != nil {
		return open(path)
	}
	file, size, err := safefile.Open(path)
	if err != nil {
		return nil, err
	}
	var reader *Reader
	if startsAsTIFF(file) {
		reader, err = newTIFFReader(file, size)
	} else {
		reader, err = newReader(file, size)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	reader.file = file
	reader.path = path
	for i, warning := range reader.Header.Warnings {
		reader.Header.Warnings[i] = path + ": " + warning
	}
	return reader, nil
}

// newReader reads the header, and the part of the extended header that can be used.
func newReader(source io.Reader, size int64) (*Reader, error) {
	if size == 0 {
		return nil, errors.New("the file is empty; copy or export it again")
	}
	stream, compression, err := unpack(source)
	if err != nil {
		return nil, err
	}
	block := make([]byte, headerBytes)
	switch got, err := io.ReadFull(stream, block); {
	case got >= 16 && !slices.ContainsFunc(block[:got], func(b byte) bool { return b < '\t' }):
		// An MRC header always has zero bytes, in its small integers.
		return nil, errors.New("this is a text file, not an MRC file; check that it is the right file")
	case isCutOff(err):
		return nil, fmt.Errorf("the file has %d bytes, less than an MRC header's %d: it is cut off (truncated) or not an MRC file; "+
			"copy or export it again", got, headerBytes)
	case err != nil:
		return nil, damaged(err)
	}
	header, err := parseHeader(block)
	if err != nil {
		return nil, err
	}
	header.Compression = compression
	extended, err := io.ReadAll(io.LimitReader(stream, min(int64(header.ExtendedBytes), maxExtendedBytes)))
	if err != nil && !isCutOff(err) {
		return nil, damaged(err)
	}
	header.readExtended(extended)
	_, rows, sections := header.storedSize()
	return &Reader{
		Header: header, fileSize: size, stream: stream,
		unread: int64(header.ExtendedBytes - len(extended)), rowsLeft: int64(rows) * int64(sections),
	}, nil
}

// unpack decompresses a file if its first bytes call for that. The file's name can't be trusted.
func unpack(source io.Reader) (stream io.Reader, compression string, err error) {
	buffered := bufio.NewReaderSize(source, 1<<18)
	magic, _ := buffered.Peek(4) // Any error recurs when the header is read.
	switch {
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b, 8}):
		stream, err = gzip.NewReader(buffered)
		if err != nil {
			return nil, "", damaged(err)
		}
		return stream, "gzip", nil
	case bytes.HasPrefix(magic, []byte("BZh")):
		return bzip2.NewReader(buffered), "bzip2", nil
	}
	return buffered, "", nil
}

func (r *Reader) checkLength() error {
	const bestGzipRatio = 1032
	need := r.Header.fileBytes()
	switch {
	case r.Header.Compression == "" && r.fileSize < need:
		return fmt.Errorf("the file is cut off (truncated): its header's size of %d x %d x %d needs %d bytes, and it has %d; "+
			"copy or export it again", r.Header.NX, r.Header.NY, r.Header.NZ, need, r.fileSize)
	case r.Header.Compression == "gzip" && r.fileSize*bestGzipRatio < need:
		return damaged(io.ErrUnexpectedEOF)
	}
	return nil
}

func (r *Reader) readAll() ([]float32, error) {
	header := r.Header
	if int64(header.NX)*int64(header.NY)*int64(header.NZ) > maxLoadedSamples {
		return nil, fmt.Errorf("its size of %d x %d x %d is past the limit of %d samples; bin or crop the file",
			header.NX, header.NY, header.NZ, int64(maxLoadedSamples))
	}
	total := header.NX * header.NY * header.NZ
	columns, _, _ := header.storedSize()
	var data []float32
	for len(data) < total {
		// The header of a compressed file may claim far more data than there are. So the buffer grows
		// in steps, and takes its full size only once an eighth of the data has been read.
		count := total - len(data)
		if header.Compression != "" && len(data) < total/8 {
			count = min(count, max(len(data), (1<<20)/columns*columns), (total/8-len(data))/columns*columns+columns)
		}
		grown := make([]float32, len(data)+count)
		copy(grown, data)
		data = grown
		if err := r.readRows(data[len(data)-count:]); err != nil {
			return nil, err
		}
	}
	if header.AxisOrder != [3]int{1, 2, 3} {
		data = reorderAxes(data, header)
	}
	return data, nil
}

// readRows fills samples with whole stored rows.
func (r *Reader) readRows(samples []float32) error {
	columns, _, _ := r.Header.storedSize()
	if r.source != nil {
		r.rowsLeft -= int64(len(samples) / columns)
		return r.source.read(samples)
	}
	if r.row == nil {
		r.row = make([]byte, r.Header.rowBytes())
		if _, err := io.CopyN(io.Discard, r.stream, r.unread); err != nil {
			return damaged(err)
		}
	}
	if r.Header.Mode == 2 && r.Header.BigEndian != hostIsLittleEndian {
		if _, err := io.ReadFull(r.stream, bytesOf(samples)); err != nil {
			return damaged(err)
		}
	} else {
		for row := range slices.Chunk(samples, columns) {
			if _, err := io.ReadFull(r.stream, r.row); err != nil {
				return damaged(err)
			}
			convertRow(row, r.row, &r.Header)
		}
	}
	r.rowsLeft -= int64(len(samples) / columns)
	if r.rowsLeft == 0 && r.Header.Compression != "" {
		// The checksum is tested only at the stream's end.
		if _, err := io.Copy(io.Discard, io.LimitReader(r.stream, 1<<20)); err != nil {
			return damaged(err)
		}
	}
	return nil
}

func isCutOff(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

func damaged(err error) error {
	if isCutOff(err) {
		return errors.New("the file is cut off (truncated): it ends before the size that its header gives; copy or export it again")
	}
	return fmt.Errorf("the file is damaged or can't be read (%w); copy or export it again", err)
}

// ReadHeader reads only the header, so it also works on a file whose data are missing.
func ReadHeader(path string) (Header, error) {
	reader, err := openHeader(path)
	if err != nil {
		return Header{}, err
	}
	return reader.Header, reader.Close()
}

// Read loads an MRC file of mode 0, 1, 2, 6, 12 or 101 as float32 in [z][y][x]
// order. The file may be in either byte order, and packed by gzip or bzip2. Read
// refuses more than 2³² samples; [Open] has no such limit.
func Read(path string) (*Volume, error) {
	reader, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }() // It was only read.
	data, err := reader.readAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	header := reader.Header
	return &Volume{NX: header.NX, NY: header.NY, NZ: header.NZ, Data: data, VoxelSize: header.VoxelSize[0], Origin: header.Origin}, nil
}
