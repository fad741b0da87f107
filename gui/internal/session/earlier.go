package session

import (
	"fmt"
	"slices"
)

const (
	maxEarlier       = 3
	maxEarlierVoxels = 1 << 29 // 2 GiB
)

// keepEarlier keeps a result that another replaces, to compare with. The oldest make room.
func (l *Layers) keepEarlier(result *Layer) {
	kept := *result
	kept.Refined, kept.Earlier, kept.Disagreement = false, true, nil
	words := "Earlier"
	if record := kept.Record; record != nil && record.Steps > 0 {
		words = fmt.Sprintf("Earlier, %d steps", record.Steps)
	}
	kept.ID = words
	for copies := 2; l.get(kept.ID) != nil; copies++ {
		kept.ID = fmt.Sprintf("%s (%d)", words, copies)
	}
	l.put(&kept)
	count, voxels := 0, 0
	for _, layer := range slices.Backward(l.earlier()) {
		count, voxels = count+1, voxels+len(layer.Volume.Data)
		if count > maxEarlier || voxels > maxEarlierVoxels {
			l.remove(named(layer.ID))
		}
	}
}

// earlier lists the kept results, the oldest first.
func (l *Layers) earlier() []*Layer {
	return slices.DeleteFunc(slices.Clone(l.All), func(layer *Layer) bool { return !layer.Earlier })
}
