package session

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/unwedge/unwedge/mrcio"
)

// Entry is a file or a folder in a [Listing].
type Entry struct {
	Name      string
	Extension string // in lower case; empty for a folder
	IsFolder  bool   // A Zarr volume counts as a file.
	Bytes     int64  // negative if it is unknown
	Modified  time.Time
}

// Listing holds the entries of a folder, without the hidden ones, in the natural order of their names.
// Names come at once, and sizes and dates later, since a share may be asked about each file in turn.
type Listing struct {
	Folder    string
	Entries   []Entry
	Described int // the count of entries, from the first, whose sizes and dates have been sought
}

// List reads the names in a folder. A link counts as a file until it is described.
func List(folder string) (Listing, error) {
	found, err := os.ReadDir(folder)
	var names []string
	isFolder := map[string]bool{}
	for _, entry := range found {
		if name := entry.Name(); !strings.HasPrefix(name, ".") {
			names = append(names, name)
			isFolder[name] = entry.IsDir()
		}
	}
	collate.New(language.Und, collate.Numeric).SortStrings(names)
	l := Listing{Folder: folder, Entries: make([]Entry, len(names))}
	for i, name := range names {
		l.Entries[i] = newEntry(name, isFolder[name])
	}
	return l, err
}

func newEntry(name string, isDirectory bool) Entry {
	if isDirectory && !mrcio.IsZarr(name) {
		return Entry{Name: name, IsFolder: true, Bytes: -1}
	}
	return Entry{Name: name, Extension: extension(name), Bytes: -1}
}

// Complete reports whether every entry has been described.
func (l Listing) Complete() bool { return l.Described == len(l.Entries) }

// Describe returns a copy of the listing with more sizes and dates. It returns when some time has passed, so that those can be shown.
func (l Listing) Describe(ctx context.Context, patience time.Duration) Listing {
	const requests = 16 // On a share most of the time is spent waiting, so several requests are kept under way.
	l.Entries = slices.Clone(l.Entries)
	var group sync.WaitGroup
	underWay := make(chan struct{}, requests)
	for start := time.Now(); !l.Complete(); {
		entry := &l.Entries[l.Described]
		l.Described++
		underWay <- struct{}{}
		group.Go(func() {
			entry.describe(l.Folder)
			<-underWay
		})
		if ctx.Err() != nil || time.Since(start) >= patience {
			break
		}
	}
	group.Wait()
	return l
}

// describe leaves an entry as it is if its file has gone, or its link is broken.
func (e *Entry) describe(folder string) {
	info, err := os.Stat(filepath.Join(folder, e.Name))
	if err != nil {
		return
	}
	*e = newEntry(e.Name, info.IsDir())
	e.Modified = info.ModTime()
	if !info.IsDir() {
		e.Bytes = info.Size()
	}
}

// Column is a property by which entries are sorted.
type Column int

// The columns.
const (
	ByName Column = iota
	BySize
	ByDate
)

// Arrangement says which entries of a listing are shown, and in what order.
type Arrangement struct {
	Extensions []string // of the files to show; nil for all
	Part       string   // a text that every name must contain, in any case
	By         Column
	Descending bool
}

// Arranged returns the chosen entries, with the folders first.
func (l Listing) Arranged(a Arrangement) []*Entry {
	var folders, files []*Entry
	part := strings.ToLower(a.Part)
	for i := range l.Entries {
		switch entry := &l.Entries[i]; {
		case part != "" && !strings.Contains(strings.ToLower(entry.Name), part):
		case entry.IsFolder:
			folders = append(folders, entry)
		case a.Extensions == nil || slices.Contains(a.Extensions, entry.Extension):
			files = append(files, entry)
		}
	}
	return append(a.sorted(folders), a.sorted(files)...)
}

// sorted takes entries in the order of their names, which also decides between equals.
func (a Arrangement) sorted(entries []*Entry) []*Entry {
	switch a.By {
	case BySize:
		slices.SortStableFunc(entries, func(e, f *Entry) int { return cmp.Compare(e.Bytes, f.Bytes) })
	case ByDate:
		slices.SortStableFunc(entries, func(e, f *Entry) int { return e.Modified.Compare(f.Modified) })
	}
	if a.Descending {
		slices.Reverse(entries)
	}
	return entries
}

// Extensions counts the files of each extension.
func (l Listing) Extensions() map[string]int {
	counts := map[string]int{}
	for _, entry := range l.Entries {
		if entry.Extension != "" {
			counts[entry.Extension]++
		}
	}
	return counts
}
