//go:build !linux

package machine

func adviseHuge([]byte) {}
