package mrcio

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestMeshesAreLaidOutAsBinaryGLTF(t *testing.T) {
	first := Mesh{
		Name: "a", Positions: [][3]float32{{1, 2, 3}, {-4, 5, 6}, {7, 8, -9}}, Normals: make([][3]float32, 3),
		Triangles: [][3]uint32{{0, 1, 2}},
	}
	second := first
	second.Name, second.Colour, second.Triangles = `"Å"`, color.NRGBA{R: 255, B: 51}, [][3]uint32{{2, 1, 0}, {1, 2, 0}}
	path := filepath.Join(t.TempDir(), "two.glb")
	if err := WriteMeshes(path, []Mesh{first, second}); err != nil {
		t.Fatal(err)
	}
	file, _ := os.ReadFile(path)
	number := func(at int) int { return int(binary.LittleEndian.Uint32(file[at:])) }
	text, buffer := file[20:20+number(12)], file[28+number(12):]
	if string(file[:4])+string(file[16:20])+string(file[24+len(text):][:4]) != "glTFJSONBIN\x00" || number(4) != 2 ||
		number(8) != len(file) || len(text)%4 != 0 || number(20+len(text)) != len(buffer) {
		t.Fatalf("the file is %q", file)
	}
	// The names are spelled out again, so that a slip in the writer's tags shows.
	var got struct {
		Nodes  []struct{ Name string }
		Meshes []struct {
			Primitives []struct{ Indices, Material int }
		}
		Materials []struct {
			PBRMetallicRoughness struct{ BaseColorFactor [4]float64 }
		}
		Accessors []struct {
			BufferView, Count int
			Min               []float32
		}
		BufferViews []struct{ ByteOffset, ByteLength int }
	}
	if err := json.Unmarshal(text, &got); err != nil {
		t.Fatal(err)
	}
	primitive := got.Meshes[1].Primitives[0]
	accessor := got.Accessors[primitive.Indices]
	view := got.BufferViews[accessor.BufferView]
	indices := make([]uint32, accessor.Count)
	err := binary.Read(bytes.NewReader(buffer[view.ByteOffset:][:view.ByteLength]), binary.LittleEndian, indices)
	if err != nil || !slices.Equal(indices, []uint32{2, 1, 0, 1, 2, 0}) || got.Nodes[1].Name != second.Name ||
		got.Materials[primitive.Material].PBRMetallicRoughness.BaseColorFactor != [4]float64{1, 0, 0.2, 1} ||
		!slices.Equal(got.Accessors[0].Min, []float32{-4, 2, -9}) {
		t.Errorf("%s gives the indices %v: %v", text, indices, err)
	}
}
