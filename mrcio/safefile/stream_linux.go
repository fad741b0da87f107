package safefile

import "golang.org/x/sys/unix"

// send only gives hints: the final sync reports any failure.
func (s *stream) send() {
	descriptor := int(s.file.Fd())
	_ = unix.SyncFileRange(descriptor, s.sent, s.written-s.sent, unix.SYNC_FILE_RANGE_WRITE)
	if s.written > cachedBytes {
		_ = unix.Fadvise(descriptor, 0, s.written-cachedBytes, unix.FADV_DONTNEED)
	}
}
