package movie

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/locate"
)

// indexVersion rises with any change to the index, or to what the stacks hold. Sums of another version are made again.
const indexVersion = 1

// Sums are a series' stacks on disk.
type Sums struct {
	Stacks
	Report
	Reused bool // an earlier run made them
}

// index says what the stacks in a folder were made from. It is written last, so it vouches for them.
type index struct {
	Version int           `json:"version"`
	Recipe  string        `json:"recipe"` // a digest of all that bears on the sums, but for the files' contents
	Inputs  locate.Stamps `json:"inputs"`
	Stacks  locate.Stamps `json:"stacks"`
	Report  Report        `json:"report"`
}

// Folder returns where the sums of the series that a file stands for are kept. The parent is the folder for the sums of
// all series. If it is empty, they go to the user's cache, which holds only those of the last few series.
func Folder(parent, series string) string {
	if parent == "" {
		parent = cacheFolder()
	}
	// Series of one name are common, in folders of their own.
	place := locate.DigestOfText(safefile.Resolve(series))[:8]
	return filepath.Join(parent, locate.NameOf(series)+"-"+place)
}

func cacheFolder() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return filepath.Join(os.TempDir(), fmt.Sprintf("unwedge-sums-%d", os.Getuid()))
	}
	return filepath.Join(cache, "unwedge", "sums")
}

// readIndex returns an empty index for a folder that has none of this version.
func readIndex(folder string) (kept index) {
	const mostBytes = 16 << 20
	text, err := safefile.Read(filepath.Join(folder, locate.SumsIndex), mostBytes)
	if err != nil || json.Unmarshal(text, &kept) != nil || kept.Version != indexVersion {
		return index{}
	}
	return kept
}

// KeptStamps returns the stamps of the files whose sums a folder holds. They spare the next run the reading of those files.
func KeptStamps(folder string) locate.Stamps { return readIndex(folder).Inputs }

// StacksIn returns the paths that the series' stacks have in its folder.
func (s *Series) StacksIn(folder string) Stacks {
	stem := filepath.Join(folder, locate.NameOf(s.Name))
	if !s.HasFrames() {
		return Stacks{Whole: stem + ".mrc"}
	}
	return Stacks{Whole: stem + ".mrc", Even: stem + "_EVN.mrc", Odd: stem + "_ODD.mrc", Excerpts: stem + "_before_after.mrc"}
}

// Keep returns the sums that a folder holds if they are current, and otherwise makes them there. The known stamps, which
// may be none, spare it the reading of large files whose size and time are unchanged.
func (s *Series) Keep(ctx context.Context, folder string, known locate.Stamps, options Options) (*Sums, error) {
	now := index{Version: indexVersion, Recipe: s.recipe(options)}
	known = slices.Concat(known, KeptStamps(folder))
	for _, input := range slices.Concat(s.Paths, s.Gains, []string{s.Defects}) {
		now.Inputs.Add("input", input, known)
	}
	if sums := s.reuse(folder, now); sums != nil {
		return sums, nil
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, fmt.Errorf("%s: cannot keep the sums of its views: %w; choose a folder that lets you write", s.Name, err)
	}
	path := filepath.Join(folder, locate.SumsIndex)
	unlock, err := awaitLock(ctx, path)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if sums := s.reuse(folder, now); sums != nil { // Another run made them meanwhile.
		return sums, nil
	}
	// An empty index vouches for nothing, and keeps a search for tilt series out of the folder.
	if err := safefile.WriteJSON(path, index{}); err != nil {
		return nil, err
	}
	if filepath.Dir(folder) == cacheFolder() {
		pruneCache(filepath.Dir(folder))
	}
	stacks := s.StacksIn(folder)
	report, err := s.Sum(ctx, stacks, options)
	if err != nil {
		return nil, err
	}
	now.Report, now.Stacks = *report, stampsOf(stacks, nil)
	return &Sums{stacks, *report, false}, safefile.WriteJSON(path, now)
}

// reuse returns the sums in a folder if they are whole, and were made by the recipe and from the inputs of an index.
// It needs no right to write.
func (s *Series) reuse(folder string, now index) *Sums {
	stacks, kept := s.StacksIn(folder), readIndex(folder)
	if kept.Recipe != now.Recipe || len(kept.Inputs.Changes(now.Inputs)) > 0 || !s.fits(kept.Report) ||
		len(kept.Stacks.Changes(stampsOf(stacks, kept.Stacks))) > 0 {
		return nil
	}
	_ = os.Chtimes(filepath.Join(folder, locate.SumsIndex), time.Time{}, time.Now()) // It only tells the cache which sums are in use.
	return &Sums{stacks, kept.Report, true}
}

// awaitLock waits for any other run that is making the same sums, since they will serve this one too.
func awaitLock(ctx context.Context, path string) (unlock func(), err error) {
	for {
		if unlock, err = safefile.Lock(path); !errors.Is(err, safefile.ErrLocked) {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(250 * time.Millisecond):
		}
	}
}

func (s *Series) recipe(options Options) string {
	var names []string
	for _, path := range slices.Concat(s.Paths, s.Gains) {
		names = append(names, filepath.Base(path))
	}
	return locate.DigestOfText(fmt.Sprintf("%q %v %d %t", names, s.usable(), s.trackingBinning(options.PixelSize), options.Insist))
}

// fits reports whether a stored report can be this series'.
func (s *Series) fits(report Report) bool {
	isOutside := func(view int) bool { return view < 0 || view >= len(s.Paths) }
	return !slices.ContainsFunc(report.Damaged, isOutside) && (!s.HasFrames() || len(report.Drifts) == len(s.Paths))
}

func stampsOf(stacks Stacks, earlier locate.Stamps) (stamps locate.Stamps) {
	for _, path := range stacks.Paths() {
		stamps.Add("stack", path, earlier)
	}
	return stamps
}

// pruneCache removes all but the most recently used series' sums from the user's cache. Any that stay are tried again next time.
func pruneCache(cache string) {
	const keptSeries = 4
	indexes, _ := fs.Glob(os.DirFS(cache), "*/"+locate.SumsIndex) // The pattern is valid.
	used := map[string]time.Time{}
	for _, name := range indexes {
		if info, err := os.Stat(filepath.Join(cache, name)); err == nil {
			used[name] = info.ModTime()
		}
	}
	slices.SortFunc(indexes, func(a, b string) int { return used[b].Compare(used[a]) })
	for _, name := range indexes[min(keptSeries, len(indexes)):] {
		if unlock, err := safefile.Lock(filepath.Join(cache, name)); err == nil { // Or else a run is making them.
			unlock()
			_ = os.RemoveAll(filepath.Join(cache, filepath.Dir(name)))
		}
	}
}
