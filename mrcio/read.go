package mrcio

import "fmt"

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
	defer reader.file.Close()
	data, err := reader.readAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	header := reader.Header
	return &Volume{NX: header.NX, NY: header.NY, NZ: header.NZ, Data: data, VoxelSize: header.VoxelSize[0], Origin: header.Origin}, nil
}
