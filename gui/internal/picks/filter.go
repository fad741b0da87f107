package picks

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer/render"
)

// Filter hides the points of a set whose score lies beyond a limit. The zero value hides none.
type Filter struct {
	Column string `json:"column,omitempty"` // the label of the scores
	// Limits are the least and the greatest score that is kept. Each is optional.
	Limits [2]*float64 `json:"limits,omitzero"`
}

// keeps reports whether a score passes. NaN stands for no score, and does.
func (f Filter) keeps(score float64) bool {
	low, high := f.Limits[0], f.Limits[1]
	return !(low != nil && score < *low || high != nil && score > *high)
}

// numberIn returns the number in a column of a row, or NaN if there is none.
func numberIn(row mrcio.Row, column int) float64 {
	if column >= 0 && column < len(row) {
		if number, err := strconv.ParseFloat(row[column], 64); err == nil && !math.IsInf(number, 0) {
			return number
		}
	}
	return math.NaN()
}

// column returns the index of a label in the set's table, or -1.
func (s Set) column(label string) int {
	if s.Table == nil {
		return -1
	}
	return slices.Index(s.Table.Labels, label)
}

// hides reports whether the set's filter hides one of its points.
func (s Set) hides(point Point) bool {
	return !s.Filter.keeps(numberIn(point.Row, s.column(s.Filter.Column)))
}

// usualScores are parts of the labels under which pytom, Warp, RELION and plain tables give a pick's score, the likeliest first.
var usualScores = []string{"lccmax", "figureofmerit", "maxvalueprob", "loglikeli", "score", "confidence", "probability", "correlation"}

// Scores holds one column of a set's table as numbers.
type Scores struct {
	Columns   []string          // the labels under which the points have different numbers
	Column    string            // empty if none is chosen, and none is a usual score
	Histogram *render.Histogram // nil for no scores; its automatic limits are the least and the greatest score
	values    []float64         // one for each point
}

// newScores reads the column that a set is filtered by, or else its likeliest score.
func newScores(set Set) *Scores {
	scores := &Scores{Column: set.Filter.Column, Columns: varyingColumns(set)}
	for _, usual := range usualScores {
		at := slices.IndexFunc(scores.Columns, func(label string) bool { return strings.Contains(strings.ToLower(label), usual) })
		if at >= 0 && scores.Column == "" {
			scores.Column = scores.Columns[at]
		}
	}
	column := set.column(scores.Column)
	scores.values = make([]float64, len(set.Points))
	for i, point := range set.Points {
		scores.values[i] = numberIn(point.Row, column)
	}
	scores.Histogram = histogramOf(scores.values)
	return scores
}

// varyingColumns lists the labels of a set's numbers, except those that are the same for all of its points.
func varyingColumns(set Set) (labels []string) {
	if set.Table == nil {
		return nil
	}
	// Every pass over the rows misses the cache, so a large set is only sampled.
	const sampled = 1000
	stride := len(set.Points)/sampled + 1
	for column, label := range set.Table.Labels {
		numbers := map[float64]bool{}
		for i := 0; i < len(set.Points) && len(numbers) < 2; i += stride {
			if number := numberIn(set.Points[i].Row, column); !math.IsNaN(number) {
				numbers[number] = true
			}
		}
		if len(numbers) > 1 || label == set.Filter.Column {
			labels = append(labels, label)
		}
	}
	return labels
}

// histogramOf counts all scores, since the few highest matter most. It returns nil unless they differ.
func histogramOf(scores []float64) *render.Histogram {
	least, greatest := math.Inf(1), math.Inf(-1)
	for _, score := range scores {
		if !math.IsNaN(score) {
			least, greatest = min(least, score), max(greatest, score)
		}
	}
	margin := (greatest - least) / 8
	histogram := &render.Histogram{Low: least - margin, High: greatest + margin, Auto: render.Contrast{Black: least, White: greatest}}
	binWidth := (histogram.High - histogram.Low) / float64(len(histogram.Counts))
	if !(binWidth > 0) || math.IsInf(binWidth, 0) {
		return nil
	}
	for _, score := range scores {
		if !math.IsNaN(score) {
			histogram.Counts[min(int((score-histogram.Low)/binWidth), len(histogram.Counts)-1)]++
		}
	}
	return histogram
}

// Handles returns where the histogram shows a filter's limits.
func (s *Scores) Handles(filter Filter) (handles [2]float64) {
	if s.Histogram == nil {
		return handles
	}
	all := s.Histogram.Auto
	handles = [2]float64{all.Black, all.White}
	for end, limit := range filter.Limits {
		if limit != nil {
			handles[end] = max(all.Black, min(*limit, all.White))
		}
	}
	return handles
}

// Dragged returns a filter whose handles have been moved. A moved limit is a round number, and is dropped if it hides nothing.
func (s *Scores) Dragged(filter Filter, to [2]float64) Filter {
	const steps = 200 // the fewest round numbers along the histogram
	all := s.Histogram.Auto
	from := s.Handles(filter)
	perUnit := math.Pow(10, math.Ceil(math.Log10(steps/(all.White-all.Black))))
	filter.Column = s.Column
	for end, limit := range [2]float64{min(to[0], from[1]), max(to[1], from[0])} {
		switch {
		case to[end] == from[end]:
		case end == 0 && limit <= all.Black, end == 1 && limit >= all.White:
			filter.Limits[end] = nil
		default:
			filter.Limits[end] = new(math.Round(limit*perUnit) / perUnit)
		}
	}
	return filter
}
