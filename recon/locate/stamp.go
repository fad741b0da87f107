package locate

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/setting"
)

// alwaysReadBytes is the size up to which a file is read again even though its size and time are as they were.
const alwaysReadBytes = 8 << 20

// Stamp identifies what a file held.
type Stamp struct {
	Role     string        `json:"role"` // "stack", "sidecar", or the setting that named it
	Path     safefile.Path `json:"path"`
	Bytes    int64         `json:"bytes"`
	Modified time.Time     `json:"modified,omitzero"`
	Digest   string        `json:"digest"` // empty if it couldn't be read
}

// name returns the part of the path that can change a result, since a file's name says what it holds.
func (s Stamp) name() string { return filepath.Base(string(s.Path)) }

// Matches reports whether a file holds what was stamped.
func (s Stamp) Matches(path string) bool {
	return newStamp(s.Role, path, Stamps{s}).Digest == s.Digest
}

// newStamp stamps a file. It reads the file, unless that is large and an earlier stamp has its name, size and time.
func newStamp(role, path string, earlier Stamps) Stamp {
	stamp := Stamp{Role: role, Path: safefile.Path(path)}
	if mrcio.IsZarr(path) {
		return stampZarr(stamp)
	}
	file, _, err := safefile.Open(path)
	var info os.FileInfo
	if err == nil {
		defer file.Close()
		info, err = file.Stat()
	}
	if err != nil {
		return stamp // Opening the series will say why the file can't be read.
	}
	stamp.Bytes = info.Size()
	stamp.Modified = info.ModTime().UTC()
	for _, old := range earlier {
		isUnchanged := old.name() == stamp.name() && old.Bytes == stamp.Bytes && old.Modified.Equal(stamp.Modified)
		if isUnchanged && stamp.Bytes > alwaysReadBytes && old.Digest != "" {
			stamp.Digest = old.Digest
			return stamp
		}
	}
	var sum Digest
	if _, err := io.CopyBuffer(&sum, struct{ io.Reader }{file}, make([]byte, min(stamp.Bytes+1, 1<<18))); err == nil {
		stamp.Digest = sum.String()
	}
	return stamp
}

// stampZarr completes the stamp of a Zarr volume from the names and the contents of its files.
func stampZarr(stamp Stamp) Stamp {
	var files strings.Builder
	folder := string(stamp.Path)
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			file := newStamp("", filepath.Join(folder, name), nil)
			stamp.Bytes += file.Bytes
			fmt.Fprintln(&files, name, file.Digest)
		}
		return err
	})
	if err == nil {
		stamp.Digest = DigestOfText(files.String())
	}
	return stamp
}

// SidecarStamp is the role of a file that was found, and that no setting named.
const SidecarStamp = "sidecar"

// Stamps identify all the files that an input was read from.
type Stamps []Stamp

// Add stamps a file, unless its path is empty or is listed already. A large file that matches an earlier stamp isn't read.
func (f *Stamps) Add(role, path string, earlier Stamps) {
	name := Absolute(path)
	isListed := func(file Stamp) bool { return file.Path == name && (role == SidecarStamp || file.Role == role) }
	if path != "" && !slices.ContainsFunc(*f, isListed) {
		*f = append(*f, newStamp(role, string(name), earlier))
	}
}

// Take adds the files that a table's settings name, each in its setting's role, and clears those settings.
func (f *Stamps) Take(table setting.Table, earlier Stamps) {
	for _, row := range table {
		if row.Path != nil {
			f.Add(row.Name, *row.Path, earlier)
			*row.Path = ""
		}
	}
}

// Restore puts the paths that [Stamps.Take] took back into a table's settings.
func (f Stamps) Restore(table setting.Table) {
	for _, row := range table {
		if i := slices.IndexFunc(f, func(file Stamp) bool { return file.Role == row.Name }); i >= 0 && row.Path != nil {
			*row.Path = string(f[i].Path)
		}
	}
}

// Changes returns how the present files differ from these. It compares names and contents, and ignores folders.
func (f Stamps) Changes(now Stamps) (changes setting.Changes) {
	counterpart := func(among Stamps, file Stamp) int {
		return slices.IndexFunc(among, func(other Stamp) bool { return other.Role == file.Role && other.name() == file.name() })
	}
	for _, file := range now {
		i := counterpart(f, file)
		changes = changes.And(i < 0, file.name()+" is new").And(i >= 0 && f[i].Digest != file.Digest, file.name()+" has changed")
	}
	for _, file := range f {
		changes = changes.And(counterpart(now, file) < 0, file.name()+" is no longer used")
	}
	return changes
}

// Absolute returns the absolute form of a path, and leaves an empty path empty.
func Absolute(path string) safefile.Path {
	if whole, err := filepath.Abs(path); err == nil && path != "" {
		return safefile.Path(whole)
	}
	return safefile.Path(path)
}
