//go:build !linux

package machine

// addressSpace returns no limit, since macOS and Windows enforce none.
func addressSpace() int64 { return Unlimited }

func adviseHuge([]byte) {}
