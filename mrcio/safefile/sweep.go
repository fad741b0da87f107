package safefile

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A temporary name holds its writer's host and process, which tell whether the
// file is still being written.
const (
	temporaryPrefix = ".unwedge-"
	temporaryFormat = temporaryPrefix + "%08x-%d-%016x.tmp"
)

// abandonedAfter is the age at which a temporary file counts as abandoned. It is the only test for a file from another host.
const abandonedAfter = 24 * time.Hour

var thisHost = sync.OnceValue(func() uint32 {
	name, _ := os.Hostname()
	// Containers may share a host's name, but not its process numbers.
	space, _ := os.Readlink("/proc/self/ns/pid")
	return crc32.ChecksumIEEE([]byte(name + space))
})

func temporaryName() string {
	return fmt.Sprintf(temporaryFormat, thisHost(), os.Getpid(), rand.Uint64())
}

// sweepsToSkip holds, for each crowded folder, the number of writes until its next sweep. A write's cost then doesn't grow with the
// folder.
var sweepsToSkip sync.Map

// sweep removes the temporary files and folders that killed writers left in a folder. It only tidies up, so it ignores errors.
func sweep(folder string) {
	const entriesForEachSkip = 32
	folder, _ = filepath.Abs(folder)
	left, _ := sweepsToSkip.LoadAndDelete(folder)
	if count, _ := left.(int); count > 0 {
		sweepsToSkip.Store(folder, count-1)
		return
	}
	entries, _ := os.ReadDir(folder)
	if len(entries) >= entriesForEachSkip {
		sweepsToSkip.Store(folder, len(entries)/entriesForEachSkip)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), temporaryPrefix) && isAbandoned(entry, time.Now().Add(-abandonedAfter)) {
			_ = os.RemoveAll(filepath.Join(folder, entry.Name()))
		}
	}
}

// isAbandoned reports whether a temporary file's writer has ended, or last wrote to it before a time.
func isAbandoned(entry os.DirEntry, before time.Time) bool {
	var host uint32
	var process int
	var serial uint64
	_, err := fmt.Sscanf(entry.Name(), temporaryFormat, &host, &process, &serial)
	if err != nil || entry.Name() != fmt.Sprintf(temporaryFormat, host, process, serial) || !entry.Type().IsRegular() && !entry.IsDir() {
		return false
	}
	if host == thisHost() && hasEnded(process) {
		return true
	}
	info, err := entry.Info()
	return err == nil && info.ModTime().Before(before)
}

func hasEnded(id int) bool {
	process, err := os.FindProcess(id)
	if err != nil { // Only Windows fails here, and it never removes an open file.
		return runtime.GOOS == "windows"
	}
	defer func() { _ = process.Release() }()
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone) // Signal 0 only asks.
}
