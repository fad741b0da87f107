package session

import (
	"log"
	"path/filepath"

	"github.com/gofrs/flock"
)

// claim marks a run's folder as one window's. The system lifts it if the program dies.
type claim struct {
	folder string // empty for no claim
	lock   *flock.Flock
}

// newClaim takes a folder to be free if its file system has no locks.
func newClaim(folder string) (c claim, free bool) {
	c = claim{folder: folder, lock: flock.New(filepath.Join(folder, "lock"))}
	locked, err := c.lock.TryLock()
	return c, locked || err != nil
}

func (c *claim) release() {
	if err := c.lock.Unlock(); err != nil {
		log.Println("a checkpoint stays locked:", err)
	}
	*c = claim{}
}

// discard deletes the folder, if there is a claim.
func (c *claim) discard() {
	if folder := c.folder; folder != "" {
		c.release() // First, since Windows removes no open file.
		removeRecovery(folder)
	}
}

func isClaimed(folder string) bool {
	c, free := newClaim(folder)
	c.release()
	return !free
}
