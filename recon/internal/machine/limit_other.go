//go:build !linux

package machine

// addressSpace has no limit that macOS or Windows enforces.
func addressSpace() int64 { return Unlimited }
