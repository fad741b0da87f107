package simd

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"
)

func randomRows(random *rand.Rand, count int) []Row {
	rows := make([]Row, count)
	for i := range rows {
		for lane := range RowLanes {
			rows[i][lane] = float32(random.NormFloat64())
		}
	}
	return rows
}

func randomTaps(random *rand.Rand, count, rows int) []Tap {
	taps := make([]Tap, count)
	for i := range taps {
		taps[i] = Tap{random.Int32N(int32(rows - 1)), random.Float32(), random.Float32()}
	}
	return taps
}

// Each kernel writes inside a larger random buffer, so a stray store shows too.
func TestRowKernelsMatchTheirTwins(t *testing.T) {
	if !useVector {
		t.Skip("this CPU runs only the Go kernels")
	}
	defer func() { useVector = true }()
	kernels := map[string]func(random *rand.Rand, dst, src []Row){
		"gather": func(random *rand.Rand, dst, src []Row) {
			perRow := 1 + random.IntN(5)
			GatherRows(dst, 1+random.IntN(3), src, randomTaps(random, perRow*(1+random.IntN(9)), len(src)), perRow)
		},
		"scatter": func(random *rand.Rand, dst, src []Row) {
			ScatterRows(dst, src[:1+random.IntN(9)], randomTaps(random, 63, len(dst)), 1+random.IntN(5), 5+random.IntN(3))
		},
		"combine": func(random *rand.Rand, dst, src []Row) {
			CombineRows(dst[:1+random.IntN(9)], &src[20], dst, &src[21], src)
		},
		"dot": func(random *rand.Rand, dst, src []Row) { dst[0] = DotRows(src[:1+random.IntN(9)], dst) },
		"transpose": func(random *rand.Rand, dst, _ []Row) {
			from, to := make([]float32, 900), make([]float32, len(dst)*RowLanes)
			for i := range from {
				from[i] = random.Float32()
			}
			TransposeRows(to[1:], 29, from[3:], 31, 1+random.IntN(27), 1+random.IntN(27))
			for i := range dst {
				dst[i] = Row(to[i*RowLanes:])
			}
		},
		"sample": func(random *rand.Rand, dst, _ []Row) {
			const width = 13
			image, weights, points := make([]float32, 20*width), make([]SampleWeights, 5), make([]Point, 1+random.IntN(60))
			for i := range image {
				image[i], weights[i%5][i%SampleTaps] = random.Float32(), random.Float32()/2
			}
			for i := range points {
				points[i] = Point{random.Int32N(14 * width), random.Int32N(5), random.Int32N(5)}
			}
			Sample(dst[0][1:1+len(points)], image, width, points, weights)
		},
		"butterflies": func(random *rand.Rand, dst, src []Row) {
			radix := 2 + random.IntN(3)
			twiddles := make([]complex64, radix*(1+random.IntN(3)))
			for i := range twiddles {
				twiddles[i] = complex(random.Float32(), random.Float32())
				if i%radix == 0 {
					twiddles[i] = complex64(cmplx.Rect(1, -2*math.Pi/float64(radix)))
				}
			}
			Butterflies(dst, src[:len(twiddles)*(1+random.IntN(3))], twiddles, radix)
		},
	}
	for name, kernel := range kernels {
		for seed := range uint64(30) {
			var results [2][]Row
			for i := range results {
				useVector = i == 0
				random := rand.New(rand.NewPCG(seed, 1))
				results[i] = randomRows(random, 42)
				kernel(random, results[i][1:41], randomRows(random, 40))
			}
			for i, row := range results[0] {
				for lane, got := range row {
					if want := results[1][i][lane]; !(math.Abs(float64(got-want)) < 1e-5) {
						t.Fatalf("%s, seed %d: row %d lane %d is %g, and %g in Go", name, seed, i, lane, got, want)
					}
				}
			}
		}
	}
}
