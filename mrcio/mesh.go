package mrcio

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image/color"
	"io"
	"math"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// Mesh is a surface of one colour.
type Mesh struct {
	Name      string
	Colour    color.NRGBA
	Positions [][3]float32 // Å, in the frame of a [Volume]'s Origin
	Normals   [][3]float32 // unit vectors that point outwards
	Triangles [][3]uint32  // anticlockwise, as seen from outside
}

// gltf is the table of contents of a glTF 2.0 file. Its lists refer to each other by index.
type gltf struct {
	Asset struct {
		Version   string `json:"version"`
		Generator string `json:"generator"`
	} `json:"asset"`
	Scene  int `json:"scene"`
	Scenes [1]struct {
		Nodes []int `json:"nodes"`
	} `json:"scenes"`
	Nodes       []gltfNode     `json:"nodes"`
	Meshes      []gltfMesh     `json:"meshes"`
	Materials   []gltfMaterial `json:"materials"`
	Accessors   []gltfAccessor `json:"accessors"`
	BufferViews []gltfRange    `json:"bufferViews"`
	Buffers     [1]struct {
		Length int `json:"byteLength"`
	} `json:"buffers"`
}

type gltfNode struct {
	Name string `json:"name"`
	Mesh int    `json:"mesh"`
}

type gltfMesh struct {
	Primitives [1]gltfPrimitive `json:"primitives"`
}

type gltfPrimitive struct {
	Attributes map[string]int `json:"attributes"`
	Indices    int            `json:"indices"`
	Material   int            `json:"material"`
}

type gltfMaterial struct {
	Look struct {
		Colour   [4]float64 `json:"baseColorFactor"`
		Metallic float64    `json:"metallicFactor"`
	} `json:"pbrMetallicRoughness"`
}

type gltfAccessor struct {
	View      int       `json:"bufferView"`
	Component int       `json:"componentType"`
	Count     int       `json:"count"`
	Type      string    `json:"type"`
	Min       []float32 `json:"min,omitempty"`
	Max       []float32 `json:"max,omitempty"`
}

type gltfRange struct {
	Buffer int `json:"buffer"`
	Offset int `json:"byteOffset"`
	Length int `json:"byteLength"`
}

// The codes of glTF's component types.
const gltfUint32, gltfFloat32 = 5125, 5126

// addTriples lists the next array of the buffer, which has so many triples of four-byte numbers, and returns its index.
func (g *gltf) addTriples(triples int, accessor gltfAccessor) int {
	accessor.View = len(g.BufferViews)
	g.Accessors = append(g.Accessors, accessor)
	g.BufferViews = append(g.BufferViews, gltfRange{Offset: g.Buffers[0].Length, Length: 12 * triples})
	g.Buffers[0].Length += 12 * triples
	return accessor.View
}

// add lists a mesh, whose positions, normals and triangles come next in the buffer.
func (g *gltf) add(mesh Mesh) {
	low, high := mesh.Positions[0], mesh.Positions[0]
	for _, position := range mesh.Positions {
		for axis, at := range position {
			low[axis], high[axis] = min(low[axis], at), max(high[axis], at)
		}
	}
	index, vertices := len(g.Meshes), len(mesh.Positions)
	positions := g.addTriples(vertices, gltfAccessor{Component: gltfFloat32, Count: vertices, Type: "VEC3", Min: low[:], Max: high[:]})
	normals := g.addTriples(vertices, gltfAccessor{Component: gltfFloat32, Count: vertices, Type: "VEC3"})
	indices := g.addTriples(len(mesh.Triangles), gltfAccessor{Component: gltfUint32, Count: 3 * len(mesh.Triangles), Type: "SCALAR"})
	primitive := gltfPrimitive{Attributes: map[string]int{"POSITION": positions, "NORMAL": normals}, Indices: indices, Material: index}
	g.Meshes = append(g.Meshes, gltfMesh{[1]gltfPrimitive{primitive}})
	g.Nodes = append(g.Nodes, gltfNode{Name: mesh.Name, Mesh: index})
	g.Scenes[0].Nodes = append(g.Scenes[0].Nodes, index)
	// glTF means this colour to be linear, but ChimeraX shows it as it stands.
	var material gltfMaterial
	material.Look.Colour = [4]float64{float64(mesh.Colour.R) / 255, float64(mesh.Colour.G) / 255, float64(mesh.Colour.B) / 255, 1}
	g.Materials = append(g.Materials, material)
}

// WriteMeshes saves some meshes, each of which has triangles, as binary glTF (.glb). It replaces path atomically.
// ChimeraX demands exactly one JSON and one binary chunk, and indexed triangles. It ignores a node's scale and translation, and takes
// the coordinates as Å.
func WriteMeshes(path string, meshes []Mesh) error {
	var contents gltf
	contents.Asset.Version = "2.0"
	contents.Asset.Generator = "Unwedge"
	for _, mesh := range meshes {
		contents.add(mesh)
	}
	text, err := json.Marshal(contents)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	text = append(text, bytes.Repeat([]byte(" "), -len(text)&3)...)
	const headers = 12 + 8 + 8 // the file's and the two chunks'
	length := headers + len(text) + contents.Buffers[0].Length
	if length > math.MaxUint32 {
		return fmt.Errorf("%s would exceed the 4 GiB that glTF can hold; zoom in, or hide more dust", path)
	}
	order := binary.LittleEndian
	head := order.AppendUint32(order.AppendUint32([]byte("glTF"), 2), uint32(length))
	head = append(append(order.AppendUint32(head, uint32(len(text))), "JSON"...), text...)
	head = append(order.AppendUint32(head, uint32(contents.Buffers[0].Length)), "BIN\x00"...)
	return safefile.Write(path, func(file io.Writer) error {
		_, err := file.Write(head)
		for _, mesh := range meshes {
			err = cmp.Or(err, binary.Write(file, order, mesh.Positions), binary.Write(file, order, mesh.Normals),
				binary.Write(file, order, mesh.Triangles))
		}
		return err
	})
}
