package safefile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// enterFolderWithoutLocks moves to a new folder, in which locking fails as on Lustre without its option flock.
func enterFolderWithoutLocks(t *testing.T) {
	t.Chdir(t.TempDir())
	usual := tryLock
	tryLock = func(*flock.Flock) (bool, error) { return false, errors.ErrUnsupported }
	t.Cleanup(func() { tryLock = usual })
}

func TestWithoutLocksAnOutputStillHasOneWriter(t *testing.T) {
	enterFolderWithoutLocks(t)
	var holders atomic.Int32
	var tried, ended sync.WaitGroup
	const contenders = 4
	tried.Add(contenders)
	for range contenders {
		ended.Go(func() {
			unlock, err := Lock("out")
			tried.Done()
			if err == nil {
				holders.Add(1)
				tried.Wait()
				unlock()
			} else if !errors.Is(err, ErrLocked) {
				t.Error(err)
			}
		})
	}
	ended.Wait()
	if left, _ := os.ReadDir("."); holders.Load() != 1 || len(left) > 0 {
		t.Errorf("%d held the lock, and %v are left", holders.Load(), left)
	}
}

func TestTheClaimOfAKilledRunLapses(t *testing.T) {
	enterFolderWithoutLocks(t)
	unlock, err := Lock("out")
	must(t, err)
	claims, _ := filepath.Glob(".*/*")
	if len(claims) != 1 {
		t.Fatalf("the claims are %v", claims)
	}
	unlock()
	folder := filepath.Dir(claims[0])
	const noProcess = 1<<31 - 2
	for _, test := range []struct {
		host    uint32
		age     time.Duration
		refused bool
	}{{thisHost(), 0, false}, {thisHost() + 1, time.Hour, false}, {thisHost() + 1, 0, true}} {
		path := filepath.Join(folder, fmt.Sprintf(temporaryFormat, test.host, noProcess, 0))
		then := time.Now().Add(-test.age)
		must(t, errors.Join(os.MkdirAll(folder, 0o777), os.WriteFile(path, nil, 0o666), os.Chtimes(path, then, then)))
		unlock, err := Lock("out")
		if errors.Is(err, ErrLocked) != test.refused {
			t.Errorf("%+v: got %v", test, err)
		}
		if err == nil {
			unlock()
		}
	}
}
