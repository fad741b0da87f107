package safefile

import "os"

const (
	pieceBytes = 16 << 20
	// cachedBytes is how much of a file's end stays in the system's cache.
	cachedBytes = 8 * pieceBytes
)

// stream sends a large file to the disk while more of it is still being written,
// so that the final sync has little left to do.
type stream struct {
	file          *os.File
	written, sent int64
}

func (s *stream) Write(data []byte) (total int, err error) {
	for total < len(data) && err == nil {
		var count int
		count, err = s.file.Write(data[total:min(len(data), total+pieceBytes)])
		total += count
		s.written += int64(count)
		if s.written >= s.sent+pieceBytes {
			s.send()
			s.sent = s.written
		}
	}
	return total, err
}
