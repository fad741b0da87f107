//go:build !amd64 && !arm64

package simd

// These are never called, since useVector is false.

func productVector(*productBlocks) {}

func transformVector(Transform, *Rows, *Rows, int) {}

func arithmeticVector(Arithmetic, *float32, *float32, *float32, float32, int) {}
