package mrcio

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// IsZarr reports whether a name is that of a Zarr volume, which is a folder.
func IsZarr(path string) bool { return strings.EqualFold(filepath.Ext(filepath.Clean(path)), ".zarr") }

// zarrSource reads an array's sections in the order of storage, one layer of chunks at a time.
type zarrSource struct {
	*zarrArray
	folder    string
	stored    Header    // describes a stored row
	nextLayer int       // the first layer that is still unread
	unread    []float32 // what is left of the last layer
	layer     []float32
	chunk     []byte
}

// openZarr opens the finest level of an OME-Zarr image, or a bare array.
func openZarr(path string) (*Reader, error) {
	attributes, err := readOMEAttributes(path)
	if err != nil {
		return nil, err
	}
	source := &zarrSource{folder: path}
	if len(attributes.Multiscales) > 0 {
		level := cmp.Or(attributes.Multiscales[0].finest(), &omeDataset{}).Path
		if !filepath.IsLocal(level) {
			return nil, fmt.Errorf("%s: its finest level, %.80q, doesn't lie in it; copy or export it again", path, level)
		}
		source.folder = filepath.Join(path, level)
	}
	source.zarrArray, err = readSidecar(filepath.Join(source.folder, ".zarray"), parseZarr2Array)
	if errors.Is(err, fs.ErrNotExist) {
		source.zarrArray, err = readSidecar(filepath.Join(source.folder, "zarr.json"), parseZarr3Array)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: it has no .zarray or zarr.json, so it is no Zarr volume; check the name, "+
			"and copy the folder with its hidden files", source.folder)
	}
	if err != nil {
		return nil, err
	}
	source.stored = source.header(attributes)
	header := source.stored
	warning, err := source.checkChunks()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if warning != "" {
		header.Warnings = append(header.Warnings, warning)
	}
	for i, warning := range header.Warnings {
		header.Warnings[i] = path + ": " + warning
	}
	return newSourcedReader(path, header, source), nil
}

// readOMEAttributes returns none for a bare array.
func readOMEAttributes(folder string) (omeAttributes, error) {
	var node zarr3Node
	_, err := readSidecar(filepath.Join(folder, ".zattrs"), func(raw []byte) (bool, error) {
		return true, parseJSON(raw, &node.Attributes)
	})
	if errors.Is(err, fs.ErrNotExist) {
		_, err = readSidecar(filepath.Join(folder, "zarr.json"), func(raw []byte) (bool, error) { return true, parseJSON(raw, &node) })
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return *cmp.Or(node.Attributes.OME, &node.Attributes), err
}

func parseJSON[T any](raw []byte, value *T) error {
	if err := json.Unmarshal(raw, value); err != nil {
		return damaged(err)
	}
	return nil
}

// chunkCounts returns the number of chunks along each axis.
func (a *zarrArray) chunkCounts() (counts [3]int) {
	for axis, side := range a.shape {
		counts[axis] = (side + a.chunks[axis] - 1) / a.chunks[axis]
	}
	return counts
}

// key returns the name of a chunk's file. Chunks count in the order of storage.
func (a *zarrArray) key(chunk int) string {
	counts := a.chunkCounts()
	return fmt.Sprint(a.keyPrefix, chunk/counts[2]/counts[1], a.separator, chunk/counts[2]%counts[1], a.separator, chunk%counts[2])
}

// checkChunks tests the shape against the files, before any memory is spent on it. Zarr leaves out a chunk that is
// constant, and so does a copy that was interrupted.
func (z *zarrSource) checkChunks() (warning string, err error) {
	const mostChunks, mostAbsentSamples = 1 << 20, 1 << 28
	const bestRatio = 1 << 16 // No codec packs more bytes into one.
	total := volumeOf(z.chunkCounts())
	if total > mostChunks {
		return "", fmt.Errorf("it claims %d chunks, past the limit of %d; save it in larger ones", total, mostChunks)
	}
	absent := 0
	for chunk := range total {
		info, err := os.Stat(filepath.Join(z.folder, z.key(chunk)))
		switch plainBytes := int64(volumeOf(z.chunks) * z.bytes); {
		case err != nil:
			absent++
		case info.Size() < plainBytes/bestRatio, z.codec == "" && info.Size() != plainBytes:
			return "", fmt.Errorf("its chunk %s has %d bytes, which can't hold %v samples; copy or export it again",
				z.key(chunk), info.Size(), z.chunks)
		}
	}
	switch {
	case absent == total, 2*absent > total && volumeOf(z.shape)/total*absent > mostAbsentSamples:
		return "", fmt.Errorf("its shape of %v needs %d chunks, and %d are missing; copy or export it again", z.shape, total, absent)
	case absent > 0:
		return fmt.Sprintf("%d of its %d chunks are missing, and are read as %g; unless those parts are meant to be empty, copy it again",
			absent, total, z.fill), nil
	}
	return "", nil
}

func (z *zarrSource) close() error { return nil }

func (z *zarrSource) read(samples []float32) error {
	for {
		count := copy(samples, z.unread)
		samples = samples[count:]
		z.unread = z.unread[count:]
		if len(samples) == 0 {
			return nil
		}
		size := min(z.chunks[0], z.shape[0]-z.nextLayer*z.chunks[0]) * z.shape[1] * z.shape[2]
		if size > maxLoadedSamples {
			return fmt.Errorf("one layer of its chunks is past the limit of %d samples; bin or crop the volume", int64(maxLoadedSamples))
		}
		var layer []float32
		if len(samples) >= size { // A volume that is read whole needs no second copy.
			layer = samples[:size]
			samples = samples[size:]
		} else {
			z.layer = slices.Grow(z.layer[:0], size)[:size]
			layer = z.layer
			z.unread = layer
		}
		if err := z.readLayer(layer); err != nil {
			return err
		}
	}
}

// readLayer fills the sections that the next layer of chunks covers.
func (z *zarrSource) readLayer(layer []float32) error {
	counts := z.chunkCounts()
	perLayer := counts[1] * counts[2]
	for index := range perLayer {
		isPresent, err := z.readChunk(z.nextLayer*perLayer + index)
		if err != nil {
			return err
		}
		z.eachRow(layer, index, func(row []float32, offset int) {
			if isPresent {
				z.convert(row, z.chunk[offset*z.bytes:][:len(row)*z.bytes])
				return
			}
			for i := range row {
				row[i] = z.fill
			}
		})
	}
	z.nextLayer++
	return nil
}

// eachRow visits the rows of a layer that one of its chunks covers, with the place of each row's first sample in that chunk.
// A chunk at the array's edge is stored at its full size.
func (a *zarrArray) eachRow(layer []float32, chunk int, visit func(row []float32, offset int)) {
	across := a.chunkCounts()[2]
	top := chunk / across * a.chunks[1]
	left := chunk % across * a.chunks[2]
	width := min(a.chunks[2], a.shape[2]-left)
	for z := range len(layer) / (a.shape[1] * a.shape[2]) {
		for y := range min(a.chunks[1], a.shape[1]-top) {
			visit(layer[(z*a.shape[1]+top+y)*a.shape[2]+left:][:width], (z*a.chunks[1]+y)*a.chunks[2])
		}
	}
}

func (z *zarrSource) readChunk(index int) (isPresent bool, err error) {
	plainBytes := volumeOf(z.chunks) * z.bytes
	packed, err := safefile.Read(filepath.Join(z.folder, z.key(index)), int64(2*plainBytes+4096))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	z.chunk = slices.Grow(z.chunk[:0], plainBytes)[:plainBytes]
	switch err := z.unpack(z.chunk, packed); {
	case errors.Is(err, errBloscCodec):
		return false, err
	case err != nil:
		return false, fmt.Errorf("its chunk %s can't be read: %w; copy or export the volume again", z.key(index), err)
	}
	return true, nil
}

func (z *zarrSource) convert(row []float32, stored []byte) {
	if z.bytes < 8 {
		convertRow(row, stored, &z.stored)
		return
	}
	order := z.stored.byteOrder()
	for i := range row {
		row[i] = float32(math.Float64frombits(order.Uint64(stored[8*i:])))
	}
}
