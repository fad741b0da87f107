//go:build !amd64

package simd

var useWide = false

// These kernels are never called, since useWide is false.

func productWide(*productBlocks) {}

func transformWide(Transform, *Rows, *Rows, int) {}
