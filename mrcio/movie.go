package mrcio

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// Movie reads the frames of one exposure from a TIFF, EER or MRC file. Rows come in the order in which IMOD
// reads them: reversed for TIFF and EER. EER is counted in whole pixels.
type Movie struct {
	// Header describes the frames as a stack. Its labels are the lines of a TIFF's description.
	Header Header
	IsEER  bool
	// InOrder says that the file is one compressed stream, whose frames one goroutine must ask for from first to last.
	InOrder bool

	path   string
	source io.ReaderAt
	closer io.Closer
	tiff   *tiffFile // nil for MRC
	stream *Reader   // nil unless InOrder
}

// OpenMovie reads a movie's header, and checks that its frames are all there. Close it after use.
func OpenMovie(path string) (*Movie, error) {
	file, size, err := safefile.Open(path)
	if err != nil {
		return nil, err
	}
	movie, err := newMovie(file, size)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	movie.path, movie.closer = path, file
	return movie, nil
}

func newMovie(source io.ReaderAt, size int64) (*Movie, error) {
	if startsAsTIFF(source) {
		return newTIFFMovie(source, size)
	}
	reader, err := newReader(io.NewSectionReader(source, 0, size), size)
	if err != nil {
		return nil, err
	}
	if err := reader.checkLength(); err != nil {
		return nil, err
	}
	movie := &Movie{Header: reader.Header, source: source}
	if header := movie.Header; int64(header.NX)*int64(header.NY) > maxFramePixels || header.NZ > maxTIFFPages {
		return nil, fmt.Errorf("its %d frames of %d x %d are past the limit of %d frames of %d pixels; check that it is the right file",
			header.NZ, header.NX, header.NY, maxTIFFPages, maxFramePixels)
	}
	if movie.Header.AxisOrder != [3]int{1, 2, 3} {
		return nil, errors.New("its axes are not in the order x, y, z, so it is a map and no movie; check that it is the right file")
	}
	if movie.Header.Compression != "" {
		movie.InOrder, movie.stream = true, reader
	}
	return movie, nil
}

func newTIFFMovie(source io.ReaderAt, size int64) (*Movie, error) {
	file, err := parseTIFF(source, size)
	if err != nil {
		return nil, err
	}
	movie := &Movie{Header: file.header(), IsEER: file.pages[0].isEER(), tiff: file}
	if movie.IsEER {
		if stated := eerItem(file.metadata, "numberOfFrames"); stated > float64(len(file.pages)) {
			return nil, fmt.Errorf("the file is cut off (truncated): it has %d of its %.0f frames; copy it again", len(file.pages), stated)
		}
		pixelSize := max(0, 1e10*eerItem(file.metadata, "sensorPixelSize.width"))
		if pixelSize < 1e3 { // A greater one is the size on the chip.
			movie.Header.VoxelSize = [3]float64{pixelSize, pixelSize, pixelSize}
		}
	} else if movie.Header.UnsignedBytes && file.holdsPairs() {
		movie.Header.Mode, movie.Header.UnsignedBytes = 101, false
		movie.Header.NX *= 2
	}
	return movie, nil
}

// holdsPairs reports whether a TIFF of bytes has two pixels in each, as SerialEM packs them. No tag says so. The sizes of
// Gatan's cameras do, and otherwise the bytes: their two halves hold small, independent counts with one distribution.
func (t *tiffFile) holdsPairs() bool {
	const wanted, least = 1 << 16, 2000
	page := t.pages[len(t.pages)/2]
	sides := [2]int{min(page.width, page.height), max(page.width, page.height)}
	if slices.Contains([][2]int{{5760, 8184}, {4092, 11520}, {3710, 7676}, {3838, 7420}}, sides) {
		return true
	}
	var low, high [16]float64
	var total, equal float64
	for strip := len(page.strips) / 4; strip < len(page.strips) && total < wanted; strip++ {
		// Reading the frames will report any damage.
		_ = t.readRows(page, strip, strip+1, func(_ int, row []byte) {
			for i := 0; i < len(row) && total < wanted; i++ {
				low[row[i]&15]++
				high[row[i]>>4]++
				if row[i] != 0 && row[i]&15 == row[i]>>4 {
					equal++
				}
				total++
			}
		})
	}
	var distance, mean float64
	for count := range low {
		distance += math.Abs(low[count]-high[count]) / 2
		mean += float64(count) * low[count] / total
	}
	lit := total - low[0]
	return total >= least && mean < 6 && distance < 0.15*lit && equal < 0.6*lit
}

// Close closes the file.
func (m *Movie) Close() error { return m.closer.Close() }

// AddFrames adds count frames, from the first on, to a [y][x] sum. Unless InOrder is set, several goroutines may call it at once.
func (m *Movie) AddFrames(sum []float32, first, count int) error {
	header := &m.Header
	var err error
	switch {
	case len(sum) != header.NX*header.NY || first < 0 || count < 1 || first+count > header.NZ:
		err = fmt.Errorf("frames %d to %d of %d pixels are not among its %d of %d x %d",
			first+1, first+count, len(sum), header.NZ, header.NX, header.NY)
	case m.IsEER:
		err = m.tiff.addEERFrames(m.tiff.pages[first:first+count], sum)
	default:
		samples := make([]float32, header.NX)
		vector := func(values []float32) blas32.Vector { return blas32.Vector{N: header.NX, Inc: 1, Data: values} }
		add := func(y int) { blas32.Axpy(1, vector(samples), vector(sum[y*header.NX:])) }
		for frame := first; frame < first+count && err == nil; frame++ {
			err = m.readFrame(frame, samples, add)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", m.path, err)
	}
	return nil
}

// readFrame puts each of a frame's rows into samples in turn, and then calls visit.
func (m *Movie) readFrame(frame int, samples []float32, visit func(y int)) error {
	header := &m.Header
	if m.tiff != nil {
		page := m.tiff.pages[frame]
		return m.tiff.readRows(page, 0, len(page.strips), func(y int, row []byte) {
			convertRow(samples, row, header)
			visit(y)
		})
	}
	reader := m.stream
	if reader == nil {
		frameBytes := int64(header.rowBytes()) * int64(header.NY)
		stored := io.NewSectionReader(m.source, headerBytes+int64(header.ExtendedBytes)+int64(frame)*frameBytes, frameBytes)
		reader = &Reader{Header: *header, stream: bufio.NewReaderSize(stored, 1<<18), rowsLeft: int64(header.NY)}
	} else if reader.rowsLeft != int64(header.NZ-frame)*int64(header.NY) {
		return fmt.Errorf("frame %d of a compressed file was asked for out of turn", frame+1)
	}
	for y := range header.NY {
		if err := reader.readRows(samples); err != nil {
			return err
		}
		if header.UpsideDown {
			y = header.NY - 1 - y
		}
		visit(y)
	}
	return nil
}

var rotationFlipTitle = regexp.MustCompile(`r/f\s*([0-7])(?:\s*,?\s*need\s*([0-7]))?`)

// Orientations reads SerialEM's title. It returns what was done to the camera's frames before they were saved,
// and what is still to be done to their sums.
func (m *Movie) Orientations() (applied, needed Orientation) {
	match := rotationFlipTitle.FindStringSubmatch(strings.Join(m.Header.Labels, "\n"))
	if match == nil {
		return 0, 0
	}
	done, _ := strconv.Atoi(match[1]) // The pattern makes each a digit, or the second empty for 0.
	left, _ := strconv.Atoi(match[2])
	return Orientation(done), Orientation(left)
}
