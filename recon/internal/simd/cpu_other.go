//go:build !amd64 && !arm64

package simd

const vectorName = ""

var useVector = false
