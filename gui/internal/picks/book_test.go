package picks

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestUndoAndRedoPassThroughEveryEarlierState(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var b Book
	b.Add(Point{}, Set{Name: "a"})
	states := []string{"[]", fmt.Sprint(b.Sets)}
	for range 150 {
		point, steps := [3]float64{random.Float64()}, len(b.past)
		switch choice := random.IntN(8); {
		case choice < 3 || len(b.Sets) == 0:
			b.Add(Point{At: point}, Set{Name: "a"})
		case choice == 3: // a drag
			b.Choose(Pick{b.Current, len(b.Sets[b.Current].Points) - 1})
			b.Move([3]float64{}, 0)
			b.Move(point, 1)
		default:
			[]func(){b.Remove, b.RemoveSet, func() { b.Rename("a") }, func() { b.AddSets(Set{Name: "a"}) }}[choice-4]()
		}
		if len(b.past) > steps {
			states = append(states, fmt.Sprint(b.Sets))
		}
	}
	for i, want := range slices.Backward(states) {
		if got := fmt.Sprint(b.Sets); got != want {
			t.Fatalf("undoing to state %d gives %s, want %s", i, got, want)
		}
		b.Undo()
	}
	for _, want := range states {
		if got := fmt.Sprint(b.Sets); got != want {
			t.Fatalf("redoing gives %s, want %s", got, want)
		}
		b.Redo()
	}
}

func TestKeptPointsOfVersion1Open(t *testing.T) {
	saved, err := (&pointsFile{path: "testdata/version1/points.json"}).read()
	if err != nil {
		t.Fatal(err)
	}
	if saved.Sets[0].Points[0].At != [3]float64{10, 20, 30} || saved.Frames[0].Grid.VoxelSize != 10 || saved.Samples == "" {
		t.Errorf("they read as %+v", saved)
	}
}
