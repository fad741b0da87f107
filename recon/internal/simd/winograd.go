package simd

// Transform is one of the small matrices of Winograd's F(4, 3), which gets four
// outputs of a three-tap filter g from six inputs d with six products:
//
//	y = Output · ((Filter · g) ⊙ (Input · d))
type Transform int

// The transforms, with how many rows they take and give. The assembly knows their order.
const (
	Input            Transform = iota // 6 to 6
	Filter                            // 3 to 6
	Output                            // 6 to 4
	OutputTransposed                  // 4 to 6
	FilterTransposed                  // 6 to 3
)

// The interpolation points are 0, ±near, ±far and infinity. Their rounding errors are about a quarter of those of the usual ±1 and ±2.
const (
	near, far   = 2.0 / 3, 3.0 / 2
	near2, far2 = near * near, far * far
	nearScale   = 1 / (2 * near2 * (near2 - far2))
	farScale    = 1 / (2 * far2 * (far2 - near2))
)

var (
	inputMatrix = [][]float32{
		{1, 0, -near2 - far2, 0, 1, 0},
		{0, -near * far2, -far2, near, 1, 0},
		{0, near * far2, -far2, -near, 1, 0},
		{0, -far * near2, -near2, far, 1, 0},
		{0, far * near2, -near2, -far, 1, 0},
		{0, 1, 0, -near2 - far2, 0, 1},
	}
	filterMatrix = [][]float32{
		{1, 0, 0},
		{nearScale, nearScale * near, nearScale * near2},
		{nearScale, -nearScale * near, nearScale * near2},
		{farScale, farScale * far, farScale * far2},
		{farScale, -farScale * far, farScale * far2},
		{0, 0, 1},
	}
	outputMatrix = [][]float32{
		{1, 1, 1, 1, 1, 0},
		{0, near, -near, far, -far, 0},
		{0, near2, near2, far2, far2, 0},
		{0, near * near2, -near * near2, far * far2, -far * far2, 1},
	}
	matrices = [...][][]float32{inputMatrix, filterMatrix, outputMatrix, transposed(outputMatrix), transposed(filterMatrix)}
)

func transposed(matrix [][]float32) [][]float32 {
	result := make([][]float32, len(matrix[0]))
	for _, row := range matrix {
		for j, value := range row {
			result[j] = append(result[j], value)
		}
	}
	return result
}

// Size returns the numbers of rows that the transform writes and reads.
func (t Transform) Size() (outputs, inputs int) { return len(matrices[t]), len(matrices[t][0]) }

// Rows holds the rows that a [Transform] reads or writes. A transform with fewer than six uses the first ones.
type Rows [6][]float32

// Spaced points the first count rows at data, stride floats apart.
func (r *Rows) Spaced(data []float32, count, stride int) {
	for i := range count {
		r[i] = data[i*stride:]
	}
}

// Apply sets dst[i][x] to Σ over j of matrix[i][j] * src[j][x], for x < n.
// It is fast where n is a multiple of 8. Rows of dst and src must not overlap.
func (t Transform) Apply(dst, src *Rows, n int) {
	matrix := matrices[t]
	if !useVector || n == 0 || n%8 != 0 {
		product := Product{M: 1, N: n, K: 1}
		for i, row := range matrix {
			for j := range row {
				product.Accumulate = j > 0
				product.runGo(dst[i], row[j:], src[j], wholeFactors, 0)
			}
		}
		return
	}
	for i := range matrix {
		_ = dst[i][n-1]
	}
	for j := range matrix[0] {
		_ = src[j][n-1]
	}
	if useWide && n%16 == 0 {
		transformWide(t, dst, src, n)
		return
	}
	transformVector(t, dst, src, n)
}
