package safefile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Open opens a regular file for reading, and returns its size in bytes.
func Open(path string) (*os.File, int64, error) {
	// Look first: opening a named pipe would wait for ever.
	info, err := os.Stat(path)
	var file *os.File
	switch {
	case err != nil:
	case info.IsDir():
		return nil, 0, fmt.Errorf("%s: this is a folder; name a file in it", path)
	case !info.Mode().IsRegular():
		return nil, 0, fmt.Errorf("%s: this is not a regular file; save the data to one first", path)
	default:
		file, err = os.Open(path)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, 0, fmt.Errorf("%s: cannot open: %w; check the name and its permissions", path, err)
	}
	return file, info.Size(), nil
}

// Read returns a regular file's contents, unless it has more bytes than the limit.
func Read(path string, limit int64) ([]byte, error) {
	file, size, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if size > limit {
		return nil, fmt.Errorf("%s: %d bytes is too large for a file of its kind (the limit is %d); check that it is the right file",
			path, size, limit)
	}
	contents := make([]byte, size)
	if _, err := io.ReadFull(file, contents); err != nil {
		return nil, fmt.Errorf("%s: cannot read: %w", path, err)
	}
	return contents, nil
}
