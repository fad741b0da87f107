package batch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
)

// seriesFiles are the files of one series, as they are at one moment.
type seriesFiles struct {
	locate.Files
	path      string    // the one that the batch knows the series by
	areHalves bool      // they are tomograms, and the even one is the Stack
	state     string    // a digest of their names, sizes and times
	modified  time.Time // of the newest, by the clock of whichever machine wrote it
}

// filesOf finds a series' files, and reads only their sizes and times.
func filesOf(stack string, options recon.OpenOptions) (f seriesFiles) {
	f.path = stack
	var paths []string
	if f.areHalves = options.Wedge > 0; f.areHalves {
		f.Stack, f.Odd, _ = locate.Pair(stack)
		paths = []string{f.Stack, f.Odd}
	} else {
		// If the files can't be found, opening the series will say why.
		f.Files, _ = locate.Find(stack)
		paths, _ = recon.InputFiles(stack, options)
		if f.Views == nil && f.Alignment() == "" && !locate.NamedAligned(stack) {
			f.Views = locate.MoviesOf(f.Mdoc) // They will be taken in place of the microscope's stack, once all have come.
		}
	}
	var listing []byte
	for _, path := range slices.Concat(paths, f.Views.All()) {
		id := safefile.IDOf(path)
		listing = fmt.Appendln(listing, path, id)
		if modified := time.Unix(0, id.Modified); modified.After(f.modified) {
			f.modified = modified
		}
	}
	f.state = locate.DigestOfText(string(listing))
	return f
}

// contents is what a series' files show of whether they are complete.
type contents struct {
	views int
	times []time.Time // when the views were recorded, in order and by the microscope's clock; nil if unknown
	// isListed says that a list of angles or a project accounts for every view. Unlike an .mdoc, these come after the recording.
	isListed bool
	lack     string // a sign that the files are incomplete, or ""
	refusal  error  // set if opening the series would overlook that lack
}

// inspect reads the files' headers and sidecars, and tests them against each other.
func (f seriesFiles) inspect() (c contents) {
	if f.Stack == "" || mrcio.NamedProjectSeries(f.Stack) {
		return contents{isListed: true}
	}
	mdoc, mdocErr := mrcio.ReadMdoc(f.Mdoc)
	if mdocErr == nil {
		c.times = slices.SortedFunc(slices.Values(mdoc.Times), time.Time.Compare)
	}
	if f.Views != nil {
		c.inspectViews(f.Views)
		if locate.KindOf(f.Stack) == locate.Mdoc || slices.Contains(f.Views.Paths, f.Stack) {
			return c
		}
	}
	for _, stack := range []string{f.Even, f.Odd, f.Stack} {
		if stack == "" {
			continue
		}
		reader, err := mrcio.Open(stack)
		if err != nil {
			c.lack = filepath.Base(stack) + " is not whole"
			return c
		}
		_ = reader.Close() // It was only read.
		if c.views = reader.Header.NZ; !f.areHalves {
			c.inspectEnd(stack, reader.Header)
		}
	}
	c.isListed = f.areHalves || slices.ContainsFunc(f.Angles, func(list string) bool {
		angles, err := mrcio.ReadAngles(list)
		return err == nil && len(angles) == c.views
	})
	if sidecar := cmp.Or(f.Mdoc, cmp.Or(f.Angles...)); sidecar != "" && !c.isListed && (mdocErr != nil || len(mdoc.Angles) != c.views) {
		c.lack = cmp.Or(c.lack, fmt.Sprintf("%s and %s differ in their views", filepath.Base(f.Stack), filepath.Base(sidecar)))
	}
	return c
}

func (c *contents) inspectViews(files *locate.ViewFiles) {
	c.views = len(files.Paths)
	for _, path := range files.All() {
		if !exists(path) {
			c.lack = filepath.Base(path) + " is missing"
			return
		}
	}
	for _, path := range slices.Backward(files.Paths) { // The last is the likeliest to be unfinished.
		movie, err := mrcio.OpenMovie(path)
		if err != nil {
			c.lack = filepath.Base(path) + " is not whole"
			return
		}
		_ = movie.Close() // It was only read.
		c.inspectEnd(path, movie.Header)
	}
}

// inspectEnd looks for a copy that was given its whole size at the start, and is filled from the front.
func (c *contents) inspectEnd(path string, header mrcio.Header) {
	if endsInZeros(path, header) {
		c.lack = filepath.Base(path) + " ends in zeros"
		c.refusal = errors.New(path + ": its last image holds only zeros, as in a copy that was never finished; " +
			"copy it again, or reconstruct it without watching")
	}
}

// endsInZeros reports whether the bytes of a file's last image are all zero.
func endsInZeros(path string, header mrcio.Header) bool {
	const (
		headerBytes = 1024
		blockBytes  = 1 << 16
	)
	file, size, err := safefile.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := size - (size-headerBytes-int64(header.ExtendedBytes))/int64(header.NZ)
	buffer := make([]byte, blockBytes)
	for end := size; end > start; end -= blockBytes {
		block := buffer[:min(blockBytes, end-start)]
		if _, err := file.ReadAt(block, end-int64(len(block))); err != nil || bytes.Count(block, []byte{0}) < len(block) {
			return false
		}
	}
	return start < size
}
