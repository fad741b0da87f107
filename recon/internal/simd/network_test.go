package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// normals starts at an odd address, so that no kernel can count on alignment.
func normals(random *rand.Rand, n int) []float32 {
	values := make([]float32, n+1)[1:]
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

// matchTwin runs a kernel both ways on copies of dst, whose untouched elements are its guards.
func matchTwin(t *testing.T, dst []float32, run func(dst []float32)) {
	t.Helper()
	if !useVector {
		t.Skip("this CPU has no vector kernels")
	}
	got, want := slices.Clone(dst), slices.Clone(dst)
	run(got)
	defer func(wide bool) { useVector, useWide = true, wide }(useWide)
	if useWide {
		narrow := slices.Clone(dst)
		useWide = false
		run(narrow)
		if !slices.EqualFunc(got, narrow, func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }) {
			t.Fatal("AVX-512 and AVX2 differ")
		}
	}
	useVector = false
	run(want)
	for i := range want {
		bothNaN := got[i] != got[i] && want[i] != want[i]
		if !bothNaN && !(math.Abs(float64(got[i]-want[i])) <= 2e-5*(1+math.Abs(float64(want[i])))) {
			t.Fatalf("element %d is %g, and the Go twin gives %g", i, got[i], want[i])
		}
	}
}

func TestProductMatchesItsTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	a, b := normals(random, 900), normals(random, 900)
	for m := range 27 {
		for _, n := range []int{1, 8, 16, 27, 32, 48, 56} {
			product := Product{
				M: m, N: n, K: random.IntN(12), ARow: random.IntN(20), AStep: random.IntN(20),
				BStep: random.IntN(50), CRow: n + random.IntN(5), Accumulate: random.IntN(2) == 0,
			}
			for range random.IntN(4) {
				product.Segments = append(product.Segments, Segment{random.IntN(99), random.IntN(99)})
			}
			matchTwin(t, normals(random, 1700), func(c []float32) { product.Run(c[9:], a, b) })
		}
	}
}

func TestProductRefusesToReadPastAFactor(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	product := Product{M: 2, N: 8, K: 2, ARow: 2, AStep: 1, BStep: 8, CRow: 8, Segments: []Segment{{0, 1}}}
	product.Run(make([]float32, 16), make([]float32, 4), make([]float32, 16)[:16:16])
}

func TestTransformsMatchTheirTwins(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for kind := Input; kind <= FilterTransposed; kind++ {
		var src, dst Rows
		src.Spaced(normals(random, 250), 6, 37)
		for _, n := range []int{24, 32} {
			matchTwin(t, normals(random, 250), func(data []float32) {
				dst.Spaced(data[3:], 6, 39)
				kind.Apply(&dst, &src, n)
			})
		}
	}
}

func TestTransformsFilter(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	const n = 8
	apply := func(kind Transform, data []float32) []float32 {
		var src, dst Rows
		result := make([]float32, 6*n)
		src.Spaced(data, len(data)/n, n)
		dst.Spaced(result, 6, n)
		kind.Apply(&dst, &src, n)
		return result
	}
	signal, taps := normals(random, 6*n), normals(random, 3*n)
	products := apply(Input, signal)
	Multiply.Apply(products, products, apply(Filter, taps), 0)
	for i, got := range apply(Output, products)[:4*n] {
		want := signal[i]*taps[i%n] + signal[i+n]*taps[i%n+n] + signal[i+2*n]*taps[i%n+2*n]
		if math.Abs(float64(got-want)) > 1e-5 {
			t.Errorf("output %d is %g, want %g", i, got, want)
		}
	}
}

func TestArithmeticMatchesItsTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	a, b := normals(random, 70), normals(random, 70)
	a[3] = 0
	for op := Add; op <= Gate; op++ {
		for _, n := range []int{0, 5, 16, 61} {
			matchTwin(t, normals(random, 80), func(dst []float32) { op.Apply(dst[5:5+n], a, b, 0.05) })
		}
	}
}

func BenchmarkProduct(b *testing.B) {
	random := rand.New(rand.NewPCG(5, 5))
	product := Product{M: 32, N: 16, K: 48, ARow: 16, AStep: 1, BStep: 16, CRow: 16}
	c, x, w := normals(random, 512), normals(random, 544), make([]float32, 1024)
	for b.Loop() {
		product.Run(c, x, w)
	}
	b.ReportMetric(2*32*16*48*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
}
