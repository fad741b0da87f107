package main

import (
	"math"
	"slices"
)

// recipe is a Winograd transform as a short list of sums. The interpolation points come in ± pairs, whose rows
// share their even and odd parts. Values 0 to 5 are the input rows.
type recipe struct {
	inputs, outputs int
	sums            []sum
}

// sum defines a value. Values from firstOutput on are the output rows.
type sum struct {
	value int
	terms []term
}

type term struct {
	factor float64
	value  int
}

const (
	evenNear = 6 + iota
	oddNear
	evenFar
	oddFar
	firstOutput
)

const (
	near, far   = 2.0 / 3, 3.0 / 2
	near2, far2 = near * near, far * far
	nearScale   = 1 / (2 * near2 * (near2 - far2))
	farScale    = 1 / (2 * far2 * (far2 - near2))
)

func define(value int, terms ...term) sum { return sum{value, terms} }

// pair returns the sums for the outputs row and row+1, which are even ± factor * odd.
func pair(row, even int, factor float64, odd int) []sum {
	return []sum{
		define(firstOutput+row, term{1, even}, term{factor, odd}),
		define(firstOutput+row+1, term{1, even}, term{-factor, odd}),
	}
}

// recipes returns the transforms in the order of simd.Transform.
func recipes() []recipe {
	foldPairs := []sum{
		define(evenNear, term{1, 1}, term{1, 2}), define(oddNear, term{1, 1}, term{-1, 2}),
		define(evenFar, term{1, 3}, term{1, 4}), define(oddFar, term{1, 3}, term{-1, 4}),
	}
	input := slices.Concat(
		[]sum{
			define(firstOutput, term{1, 0}, term{1, 4}, term{-near2 - far2, 2}),
			define(firstOutput+5, term{1, 5}, term{1, 1}, term{-near2 - far2, 3}),
			define(evenNear, term{1, 4}, term{-far2, 2}), define(oddNear, term{1, 3}, term{-far2, 1}),
		},
		pair(1, evenNear, near, oddNear),
		[]sum{define(evenFar, term{1, 4}, term{-near2, 2}), define(oddFar, term{1, 3}, term{-near2, 1})},
		pair(3, evenFar, far, oddFar))
	filter := slices.Concat(
		[]sum{
			define(firstOutput, term{1, 0}), define(firstOutput+5, term{1, 2}),
			define(evenNear, term{nearScale, 0}, term{nearScale * near2, 2}),
			define(evenFar, term{farScale, 0}, term{farScale * far2, 2}),
		},
		pair(1, evenNear, nearScale*near, 1), pair(3, evenFar, farScale*far, 1))
	output := slices.Concat(foldPairs, []sum{
		define(firstOutput, term{1, 0}, term{1, evenNear}, term{1, evenFar}),
		define(firstOutput+1, term{near, oddNear}, term{far, oddFar}),
		define(firstOutput+2, term{near2, evenNear}, term{far2, evenFar}),
		define(firstOutput+3, term{1, 5}, term{near * near2, oddNear}, term{far * far2, oddFar}),
	})
	outputTransposed := slices.Concat(
		[]sum{
			define(firstOutput, term{1, 0}), define(firstOutput+5, term{1, 3}),
			define(evenNear, term{1, 0}, term{near2, 2}), define(oddNear, term{1, 1}, term{near2, 3}),
			define(evenFar, term{1, 0}, term{far2, 2}), define(oddFar, term{1, 1}, term{far2, 3}),
		},
		pair(1, evenNear, near, oddNear), pair(3, evenFar, far, oddFar))
	filterTransposed := slices.Concat(foldPairs, []sum{
		define(firstOutput, term{1, 0}, term{nearScale, evenNear}, term{farScale, evenFar}),
		define(firstOutput+1, term{nearScale * near, oddNear}, term{farScale * far, oddFar}),
		define(firstOutput+2, term{1, 5}, term{nearScale * near2, evenNear}, term{farScale * far2, evenFar}),
	})
	return []recipe{{6, 6, input}, {3, 6, filter}, {6, 4, output}, {4, 6, outputTransposed}, {6, 3, filterTransposed}}
}

// constant returns the number that a register must hold for the term. Only a sum's first factor keeps its sign,
// since a later term can be either added or subtracted.
func (t term) constant(first bool) float32 {
	if first {
		return float32(t.factor)
	}
	return float32(math.Abs(t.factor))
}

// constants lists the distinct factors other than 1.
func (r recipe) constants() []float32 {
	var values []float32
	for _, sum := range r.sums {
		for i, term := range sum.terms {
			if value := term.constant(i == 0); value != 1 && !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
	}
	return values
}
