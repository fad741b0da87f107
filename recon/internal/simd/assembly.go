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

// In the row kernels below, counts are at least 1, and steps are in bytes.

//go:noescape
func gatherVector(dst, src *float32, taps *Tap, rows, perRow, dstStep int)

//go:noescape
func scatterVector(dst, src *float32, taps *Tap, rows, perRow, tapStep int)

//go:noescape
func combineVector(dst, a, x, b, y *float32, rows int)

//go:noescape
func dotVector(dst, x, y *float32, rows int)

//go:noescape
func transposeVector(dst, src *float32, dstStep, srcStep, squares int)

//go:noescape
func sampleVector(dst, image *float32, points *Point, weights *SampleWeights, groups, imageStep int)

//go:noescape
func radix2Vector(dst, src *float32, twiddles *complex64, groups, run, runBytes, srcStep int)

//go:noescape
func radix3Vector(dst, src *float32, twiddles *complex64, groups, run, runBytes, srcStep int)

//go:noescape
func radix4Vector(dst, src *float32, twiddles *complex64, groups, run, runBytes, srcStep int)
