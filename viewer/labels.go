package viewer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer/render"
)

// Labelling is how a volume's values stand for labels: each has its own, or else those above a threshold are the one label.
type Labelling struct {
	values    []float32 // in rising order, without the background
	threshold float32
}

// LabellingOf returns how to take a volume as a segmentation, and reports whether its values say that it is one. Other volumes can
// still be cut at a threshold, as scores are. It reads the volume.
func LabellingOf(volume *mrcio.Volume) (labelling Labelling, certain bool, err error) {
	// Neighbours in a segmentation are nearly always equal. Those in a tomogram, even one of bytes, mostly differ.
	const leastEqual, mostChanges = 0.7, 0.1
	pairs := neighbours(volume)
	labelling.threshold, certain = thresholdOf(volume, pairs)
	if pairs.share(func(a, b float32) bool { return cmp.Compare(a, b) == 0 }) >= leastEqual {
		// Probabilities in bytes lie in runs too, but they have many values.
		if values, found := labelValues(volume); found && (!certain || len(values) <= fewValues) {
			return labellingByValue(values)
		}
	}
	if pairs.share(func(a, b float32) bool { return a > labelling.threshold != (b > labelling.threshold) }) > mostChanges {
		return labelling, false, errors.New("it holds no labels, since its values change from voxel to voxel as a tomogram's do")
	}
	return labelling, certain, nil
}

// fewValues is the number of distinct values up to which they are labels, whatever they are.
const fewValues = 16

func labellingByValue(values []float32) (labelling Labelling, certain bool, err error) {
	if background := slices.Index(values, 0); background >= 0 {
		values = slices.Delete(values, background, background+1)
	} else if len(values) > 1 {
		values = values[1:] // IMOD stores a byte of 0 as -128.
	}
	if len(values) == 0 {
		return labelling, false, errors.New("it holds no labels, since all its voxels are 0")
	}
	return Labelling{values: values}, true, nil
}

// thresholdOf returns the value that divides a volume's object from its background, and reports whether the volume holds probabilities:
// values from 0 to 1, or to 255, most of which are near 0.
func thresholdOf(volume *mrcio.Volume, pairs valuePairs) (threshold float32, probabilities bool) {
	const mostly, slack = 0.6, 1e-3
	below := func(limit float32) float64 { return pairs.share(func(value, _ float32) bool { return value < limit }) }
	switch {
	case below(-1) >= mostly:
		return 0, false // A network's raw scores, such as MemBrain's, change sign at a probability of a half.
	case below(-slack) > 0:
		return 0.5, false // EMAN2's scores overshoot 0 and 1.
	}
	top := volume.Stats().Max
	if top > 0.5 && top < 1+slack {
		return 0.5, below(0.05) >= mostly
	}
	return float32(top / 2), top >= 250 && top <= 255 && below(13) >= mostly
}

// valuePairs holds the values of some voxels, and of their next along x.
type valuePairs [][2]float32

func neighbours(volume *mrcio.Volume) (pairs valuePairs) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 1 << 14 {
		index := random.IntN(len(volume.Data))
		pairs = append(pairs, [2]float32{volume.Data[index], volume.Data[min(index+1, len(volume.Data)-1)]})
	}
	return pairs
}

func (p valuePairs) share(holds func(a, b float32) bool) float64 {
	count := 0
	for _, pair := range p {
		if holds(pair[0], pair[1]) {
			count++
		}
	}
	return float64(count) / float64(max(len(p), 1))
}

// labelValues returns a volume's distinct values in order, and reports whether they are labels: a few values, or whole numbers that lie
// in runs. A tomogram that was masked has whole numbers too, but no runs outside its background.
func labelValues(volume *mrcio.Volume) (values []float32, found bool) {
	seen := map[float32]bool{}
	whole := true
	var runs, singles int
	for start, end := 0, 0; start < len(volume.Data); start = end {
		value := volume.Data[start]
		for end++; end < len(volume.Data) && volume.Data[end] == value; {
			end++
		}
		if value != value { // NaN is background.
			value = 0
		}
		seen[value] = true
		whole = whole && value == float32(int32(value))
		if runs++; end == start+1 {
			singles++
		}
		if len(seen) > fewValues && !whole {
			return nil, false
		}
	}
	return slices.Sorted(maps.Keys(seen)), len(seen) > 0 && (len(seen) <= fewValues || singles < runs/2)
}

// Labels returns a volume's labels, and a name for each. Values beyond the first 255 share the labels in turn.
func (l Labelling) Labels(volume *mrcio.Volume) (labels *render.Labels, names []string) {
	labelOf := func(value float32) uint8 {
		if index, found := slices.BinarySearch(l.values, value); found {
			return uint8(index%render.MaxLabel + 1)
		}
		if l.values == nil && value > l.threshold {
			return 1
		}
		return 0
	}
	for index, value := range l.values[:min(len(l.values), render.MaxLabel)] {
		names = append(names, fmt.Sprintf("Label %.8g", value))
		if index+render.MaxLabel < len(l.values) {
			names[index] += " and others"
		}
	}
	if l.values == nil {
		names = []string{fmt.Sprintf("Above %.3g", l.threshold)}
	}
	return render.NewLabels(render.Shape(volume), func(row []uint8, y, z int) {
		values := volume.Section(z)[y*len(row):][:len(row)]
		for x, value := range values {
			if x > 0 && value == values[x-1] {
				row[x] = row[x-1]
			} else {
				row[x] = labelOf(value)
			}
		}
	}), names
}
