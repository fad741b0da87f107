package safefile

import "golang.org/x/sys/unix"

// send asks the system to start writing the new data to disk, and to drop old data from its cache. The final sync reports any failure.
func (s *stream) send() {
	descriptor := int(s.file.Fd())
	_ = unix.SyncFileRange(descriptor, s.sent, s.written-s.sent, unix.SYNC_FILE_RANGE_WRITE)
	if s.written > cachedBytes {
		_ = unix.Fadvise(descriptor, 0, s.written-cachedBytes, unix.FADV_DONTNEED)
	}
}
