package simd

// productWide is productVector for blocks of 16 or 32 columns.
//
//go:noescape
func productWide(blocks *productBlocks)

// transformWide is transformVector for n a multiple of 16.
//
//go:noescape
func transformWide(kind Transform, dst, src *Rows, n int)
