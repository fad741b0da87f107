package safefile

import "os"

// ID tells a file from any other that has had its name, without reading it. A rename leaves it as it is.
type ID struct {
	Bytes    int64 `json:"bytes"`
	Modified int64 `json:"modified"` // nanoseconds since 1970
}

// IDOf is zero for a file that is missing.
func IDOf(path string) ID {
	info, err := os.Stat(path)
	if err != nil {
		return ID{}
	}
	return ID{info.Size(), info.ModTime().UnixNano()}
}
