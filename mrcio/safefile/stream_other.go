//go:build !linux

package safefile

func (s *stream) send() {}
