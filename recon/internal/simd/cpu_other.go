//go:build !amd64 && !arm64

package simd

const vectorName = ""

var useVector = false

// These kernels are never called, since useVector is false.

func productVector(*productBlocks)                                            {}
func transformVector(Transform, *Rows, *Rows, int)                            {}
func arithmeticVector(Arithmetic, *float32, *float32, *float32, float32, int) {}
func gatherVector(_, _ *float32, _ *Tap, _, _, _ int)                         {}
func scatterVector(_, _ *float32, _ *Tap, _, _, _ int)                        {}
func combineVector(_, _, _, _, _ *float32, _ int)                             {}
func dotVector(_, _, _ *float32, _ int)                                       {}
func transposeVector(_, _ *float32, _, _, _ int)                              {}
func sampleVector(_, _ *float32, _ *Point, _ *SampleWeights, _, _ int)        {}
func radix2Vector(_, _ *float32, _ *complex64, _, _, _, _ int)                {}
func radix3Vector(_, _ *float32, _ *complex64, _, _, _, _ int)                {}
func radix4Vector(_, _ *float32, _ *complex64, _, _, _, _ int)                {}
