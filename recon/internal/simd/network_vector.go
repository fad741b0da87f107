//go:build amd64 || arm64

package simd

// productVector is [Product.runGo] for one column of blocks.
//
//go:noescape
func productVector(blocks *productBlocks)

// transformVector is [Transform.Apply] for n a positive multiple of 8.
//
//go:noescape
func transformVector(kind Transform, dst, src *Rows, n int)

// arithmeticVector is [Arithmetic.Apply] for n a positive multiple of 16.
//
//go:noescape
func arithmeticVector(op Arithmetic, dst, a, b *float32, slope float32, n int)
