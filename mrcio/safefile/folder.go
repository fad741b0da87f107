package safefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// NewHiddenFolder makes an empty folder inside another, for files that get their names only when all are whole.
func NewHiddenFolder(parent string) (string, error) {
	sweep(parent)
	folder := filepath.Join(parent, temporaryName())
	if err := os.Mkdir(folder, 0o777); err != nil {
		return "", writeError(parent, err)
	}
	return folder, nil
}

// WriteFolder is [Write] for a folder that is one thing to its readers. It deletes the folder that had the name before.
func WriteFolder(path string, fill func(temporary string) error) error {
	target := Resolve(path)
	temporary, err := NewHiddenFolder(filepath.Dir(target))
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(temporary) }() // One that stays is swept later.
	if err := fill(temporary); err != nil {
		return Reworded(err, strings.ReplaceAll(err.Error(), temporary, path))
	}
	return ReplaceFolder(temporary, target)
}

// ReplaceFolder renames a folder to target, and deletes the folder that had that name. If it fails, the old folder stays.
func ReplaceFolder(folder, target string) error {
	old := filepath.Join(filepath.Dir(target), temporaryName())
	if err := os.Rename(target, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return writeError(target, err)
	}
	if err := os.Rename(folder, target); err != nil {
		_ = os.Rename(old, target) // There may have been none.
		return writeError(target, err)
	}
	return os.RemoveAll(old)
}
