//go:build !linux

package engine

func preferHugePages([]float32) {}
