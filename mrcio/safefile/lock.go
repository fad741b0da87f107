package safefile

import (
	"errors"
	"fmt"
	"hash/crc64"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// ErrLocked means that another run is making a file.
var ErrLocked = errors.New("another run is writing it")

// tryLock is replaced by tests, which can't mount a file system without locks.
var tryLock = (*flock.Flock).TryLock

// Lock claims an output until unlock is called or the process ends in any way. If another run holds the lock, the error is [ErrLocked].
// On a file system without locks, [claim] stands in.
func Lock(path string) (unlock func(), err error) {
	target := Resolve(path)
	// The lock is named by a digest, since the output's name may be too long to extend. Some file systems ignore case.
	digest := crc64.Checksum([]byte(strings.ToLower(filepath.Base(target))), crc64.MakeTable(crc64.ECMA))
	name := filepath.Join(filepath.Dir(target), fmt.Sprintf("%s%016x.lock", temporaryPrefix, digest))
	for {
		// NFS locks only a file that is open for writing.
		lock := flock.New(name, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
		locked, err := tryLock(lock)
		if errors.Is(err, fs.ErrPermission) { // The lock's file belongs to another user.
			lock = flock.New(name, flock.SetFlag(os.O_RDONLY))
			locked, err = tryLock(lock)
		}
		switch {
		case err != nil:
			_ = os.Remove(name) // The file system has no locks, so this file is useless.
			return claim(name+"s", path)
		case !locked:
			return nil, fmt.Errorf("%s: %w; wait for that to end, or choose another output", path, ErrLocked)
		}
		held, heldErr := lock.Stat()
		named, namedErr := os.Stat(name)
		if heldErr != nil || namedErr == nil && os.SameFile(held, named) {
			return func() { release(lock) }, nil
		}
		_ = lock.Close() // Its last holder removed it between our opening and our locking.
	}
}

// release removes the lock's file while it is still held, or else, as Windows needs, afterwards.
func release(lock *flock.Flock) {
	err := os.Remove(lock.Path())
	_ = lock.Close() // The end of the process would release it too.
	if err != nil {
		_ = os.Remove(lock.Path()) // An empty file that stays does no harm.
	}
}

// AwaitLock takes a lock that others hold only for a moment. After ten seconds it goes on without the lock.
func AwaitLock(path string) (unlock func()) {
	for range 200 {
		if unlock, err := Lock(path); err == nil {
			return unlock
		}
		time.Sleep(50 * time.Millisecond)
	}
	return func() {}
}
