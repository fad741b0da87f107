// Package safefile writes files so that a reader sees the old contents or the new ones, never a part of either. It also locks outputs
// against other runs, opens inputs with errors that users can act on, and makes paths safe to store and to print.
package safefile

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write calls fill with a temporary file beside path, and renames that file to
// path once it is on disk. On any error, path is left as it was. Write also removes
// the temporary files that killed programs left in that folder.
func Write(path string, fill func(io.Writer) error) error {
	file, target, err := createBeside(path)
	if err != nil {
		return err
	}
	sweep(filepath.Dir(target)) // Leftover files go first, since they may be what fills the disk.
	buffered := bufio.NewWriterSize(&stream{file: file}, 1<<20)
	err = fill(buffered)
	if err == nil {
		err = buffered.Flush()
	}
	if err == nil {
		err = file.Sync()
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		_ = os.Remove(file.Name()) // The first error is the one worth reporting.
		return writeError(path, err)
	}
	return Staged{Temporary: file.Name(), path: path, target: target}.Commit()
}

// WriteBytes is [Write] for contents that are already in memory.
func WriteBytes[T string | []byte](path string, contents T) error {
	return Write(path, func(out io.Writer) error {
		_, err := out.Write([]byte(contents))
		return err
	})
}

// WriteCSV is [Write] for a table.
func WriteCSV(path string, rows [][]string) error {
	return Write(path, func(out io.Writer) error { return csv.NewWriter(out).WriteAll(rows) })
}

// Remove removes a file. It is no error if the file is missing.
func Remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// WriteJSON is [Write] for a value as indented JSON.
func WriteJSON[T any](path string, value T) error {
	return Write(path, func(out io.Writer) error {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	})
}

// Check returns an error if Write could not create path, or if path is one of the inputs under any name. It changes nothing, so call it
// before long work.
func Check(path string, inputs ...string) error {
	if existing, err := os.Stat(path); err == nil {
		for _, input := range inputs {
			if info, err := os.Stat(input); err == nil && os.SameFile(existing, info) {
				return fmt.Errorf("%s: this is an input, and inputs are never overwritten; choose another name", path)
			}
		}
	}
	file, _, err := createBeside(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// createBeside opens a new hidden file in the folder of the file that path names, with that file's permissions.
func createBeside(path string) (file *os.File, target string, err error) {
	if path == "" {
		return nil, "", errors.New("the output has no name; give one")
	}
	target = path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	old, err := os.Stat(target)
	if err == nil {
		switch {
		case old.IsDir():
			return nil, "", fmt.Errorf("%s: cannot write: this is a folder; give a file name", path)
		case !old.Mode().IsRegular():
			return nil, "", fmt.Errorf("%s: cannot write: this is not a regular file; choose another name", path)
		case old.Mode().Perm()&0o200 == 0:
			return nil, "", fmt.Errorf("%s: cannot write: the file is read-only; choose another name", path)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, "", writeError(path, err)
	}
	// Not os.CreateTemp: its mode 0600 would hide results from the rest of a lab.
	name := filepath.Join(filepath.Dir(target), temporaryName())
	file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, "", writeError(path, err)
	}
	if old != nil {
		_ = file.Chmod(old.Mode().Perm()) // Some file systems have no permissions to keep.
	}
	return file, target, nil
}

func writeError(path string, err error) error {
	pathErr, fromSystem := errors.AsType[*fs.PathError](err)
	if !fromSystem {
		return fmt.Errorf("%s: cannot write: %w", path, err)
	}
	// The system's own message would name the temporary file.
	return fmt.Errorf("%s: cannot write: %w; choose a folder that exists, has room and lets you write", path, pathErr.Err)
}

// ID distinguishes a file from others that have had its name, without reading it. Renaming the file doesn't change it.
type ID struct {
	Bytes    int64 `json:"bytes"`
	Modified int64 `json:"modified"` // nanoseconds since 1970
}

// IDOf returns a file's ID, which is zero if the file is missing.
func IDOf(path string) ID {
	info, err := os.Stat(path)
	if err != nil {
		return ID{}
	}
	return ID{info.Size(), info.ModTime().UnixNano()}
}
