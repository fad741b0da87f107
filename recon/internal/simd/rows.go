package simd

import "runtime"

//go:generate go run -C gen ./rows -dir ..

// RowLanes is the length of a row. The row kernels do the same to every lane, so
// that 64 slices of a tomogram share one set of interpolation weights.
const RowLanes = 64

const (
	rowBytes = 4 * RowLanes
	tapBytes = 12
)

// Row holds one value for each lane.
type Row [RowLanes]float32

// Tap weighs two neighbouring rows, Index and Index+1. The assembly doesn't check
// that they exist, and reads both even where a weight is 0.
type Tap struct {
	Index         int32
	First, Second float32
}

// GatherRows sets dst[i*dstStep] to the weighted sum of rows of src, by the perRow taps that start at taps[i*perRow].
func GatherRows(dst []Row, dstStep int, src []Row, taps []Tap, perRow int) {
	rows := len(taps) / perRow
	_ = dst[(rows-1)*dstStep]
	if useVector {
		gatherVector(&dst[0][0], &src[0][0], &taps[0], rows, perRow, dstStep*rowBytes)
		return
	}
	for i := range rows {
		var sum Row
		for _, tap := range taps[i*perRow:][:perRow] {
			first, second := &src[tap.Index], &src[tap.Index+1]
			for lane := range sum {
				sum[lane] += tap.First*first[lane] + tap.Second*second[lane]
			}
		}
		dst[i*dstStep] = sum
	}
}

// ScatterRows is the transpose of GatherRows. It adds src[i] to rows of dst, by the perRow taps that start at taps[i*tapStep].
func ScatterRows(dst, src []Row, taps []Tap, perRow, tapStep int) {
	_, _ = taps[perRow-1], taps[(len(src)-1)*tapStep+perRow-1]
	if useVector {
		scatterVector(&dst[0][0], &src[0][0], &taps[0], len(src), perRow, tapStep*tapBytes)
		return
	}
	for i := range src {
		for _, tap := range taps[i*tapStep:][:perRow] {
			first, second := &dst[tap.Index], &dst[tap.Index+1]
			for lane, value := range &src[i] {
				first[lane] += tap.First * value
				second[lane] += tap.Second * value
			}
		}
	}
}

// CombineRows sets dst[i] to a x[i] + b y[i], lane by lane. dst may be x or y.
func CombineRows(dst []Row, a *Row, x []Row, b *Row, y []Row) {
	_, _ = x[len(dst)-1], y[len(dst)-1]
	if useVector {
		combineVector(&dst[0][0], &a[0], &x[0][0], &b[0], &y[0][0], len(dst))
		return
	}
	for i := range dst {
		for lane := range RowLanes {
			dst[i][lane] = a[lane]*x[i][lane] + b[lane]*y[i][lane]
		}
	}
}

// DotRows returns the sum of x[i] y[i], lane by lane.
func DotRows(x, y []Row) (sum Row) {
	_ = y[len(x)-1]
	if useVector {
		dotVector(&sum[0], &x[0][0], &y[0][0], len(x))
		return sum
	}
	for i := range x {
		for lane := range sum {
			sum[lane] += x[i][lane] * y[i][lane]
		}
	}
	return sum
}

// TransposeRows sets dst[j*dstStep+i] to src[i*srcStep+j], for i below height and j below width.
func TransposeRows(dst []float32, dstStep int, src []float32, srcStep, height, width int) {
	_, _ = dst[(width-1)*dstStep+height-1], src[(height-1)*srcStep+width-1]
	side := 8
	if runtime.GOARCH == "arm64" {
		side = 4
	}
	doneHeight, doneWidth := 0, width/side*side
	for ; useVector && doneWidth > 0 && doneHeight+side <= height; doneHeight += side {
		transposeVector(&dst[doneHeight], &src[doneHeight*srcStep], 4*dstStep, 4*srcStep, width/side)
	}
	for i := range height {
		j := 0
		if i < doneHeight {
			j = doneWidth
		}
		for ; j < width; j++ {
			dst[j*dstStep+i] = src[i*srcStep+j]
		}
	}
}

// Butterflies is one pass of a Stockham FFT of radix 2, 3 or 4. A row is 32 real
// parts and then 32 imaginary parts. With src as [radix][groups][run] rows and dst
// as [groups][radix][run], it takes the DFT along the radix axis and multiplies
// output k > 0 of a group by twiddles[group*radix+k]. Output 0 needs no factor,
// so its place holds exp(-2πi / radix).
func Butterflies(dst, src []Row, twiddles []complex64, radix int) {
	groups, run := len(twiddles)/radix, len(src)/len(twiddles)
	_, _ = dst[len(src)-1], src[len(twiddles)-1]
	if useVector {
		kernel := [...]func(_, _ *float32, _ *complex64, _, _, _, _ int){2: radix2Vector, 3: radix3Vector, 4: radix4Vector}[radix]
		kernel(&dst[0][0], &src[0][0], &twiddles[0], groups, run, run*rowBytes, groups*run*rowBytes)
		return
	}
	const half = RowLanes / 2
	for out := range src {
		group, k, i := out/run/radix, out/run%radix, out%run
		factor := complex64(1)
		turn := complex64(1)
		if k > 0 {
			factor = twiddles[group*radix+k]
		}
		for range k {
			turn *= twiddles[group*radix]
		}
		var sum Row
		for j := range radix {
			in := &src[(j*groups+group)*run+i]
			for lane := range half {
				sum[lane] += in[lane]*real(factor) - in[half+lane]*imag(factor)
				sum[half+lane] += in[lane]*imag(factor) + in[half+lane]*real(factor)
			}
			factor *= turn
		}
		dst[out] = sum
	}
}
