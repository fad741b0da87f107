package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// A claim is a file that its holder rewrites every few seconds. A claim from another host lapses once that has stopped for a while.
const (
	renewEvery  = 10 * time.Second
	lapsesAfter = 2 * time.Minute
)

// claim stands in for a lock where the file system has none. Each contender puts a file in a folder, and holds the claim if it then
// finds no other live file there. Two that arrive at once both withdraw, and try again.
func claim(folder, output string) (unlock func(), err error) {
	const attempts, longestPause = 8, 40 * time.Millisecond
	for range attempts {
		own := filepath.Join(folder, temporaryName())
		withdraw := func() {
			_ = os.Remove(own)    // If this fails, the claim lapses in time.
			_ = os.Remove(folder) // This fails while another contender has a file in it.
		}
		if err := os.Mkdir(folder, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return func() {}, nil // The folder isn't writable, and writing the output will report that.
		}
		// This fails if the folder has just been removed, or belongs to another user's claim.
		_ = os.WriteFile(own, nil, 0o666)
		if isAlone(own) {
			return keepRenewing(own, withdraw), nil
		}
		withdraw()
		time.Sleep(rand.N(longestPause))
	}
	return nil, fmt.Errorf("%s: %w; wait for that to end, or choose another output. If it was killed on another machine, "+
		"wait %g minutes, or delete %s",
		output, ErrLocked, lapsesAfter.Minutes(), folder)
}

// isAlone removes the claims that have lapsed, and reports whether own is the only one left.
func isAlone(own string) bool {
	folder := filepath.Dir(own)
	info, ownErr := os.Stat(own)
	entries, err := os.ReadDir(folder)
	if ownErr != nil || err != nil {
		return false
	}
	return !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		// Both times are the file server's, so the hosts' clocks needn't agree.
		if isAbandoned(entry, info.ModTime().Add(-lapsesAfter)) {
			_ = os.Remove(filepath.Join(folder, entry.Name())) // The claim has lapsed even if this fails.
			return false
		}
		return entry.Name() != info.Name()
	})
}

// keepRenewing rewrites a claim until the function that it returns is called, which then withdraws it.
func keepRenewing(own string, withdraw func()) (unlock func()) {
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stop:
				return
			case <-time.After(renewEvery):
				_ = os.WriteFile(own, []byte{'\n'}, 0o666) // After a failure, the next turn tries again.
			}
		}
	}()
	return sync.OnceFunc(func() {
		close(stop)
		<-stopped
		withdraw()
	})
}
