package render

import (
	"image/color"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// Meshes returns the surfaces of a scene's 3D view: that of its first picture, and one for each visible label. Each is closed, with
// caps where it is cut. They lie where the header of the picture's volume puts that volume. Empty ones are left out.
func (s Scene) Meshes() (meshes []mrcio.Mesh) {
	add := func(name string, colour color.NRGBA, field Source) {
		m := mesher{
			body: &body{Source: field}, faces: s.Solid.faces(field.Grid.Bounds()), world: s.Picture.Grid, header: GridOf(s.Picture.Volume),
			mesh: mrcio.Mesh{Name: name, Colour: colour}, vertices: map[[2]int]uint32{},
		}
		if m.march(); len(m.mesh.Triangles) > 0 {
			meshes = append(meshes, m.mesh)
		}
	}
	if d := new(density); s.Solid.Style.IsSurface() && d.prepare(s.Picture, s) {
		add("density", s.Solid.Finish.colour(), d.surface(s.Solid).Source)
	}
	for segmentation, key := range s.solidLabels {
		key.each(func(label uint8, field Source) {
			add(segmentation.ID+", "+segmentation.Names[label], segmentation.Colours[label], field)
		})
	}
	return meshes
}

// A cubeEdge joins two corners of a cube, the first inside and the second outside. Bits 0, 1 and 2 of a corner are its x, y and z.
type cubeEdge [2]int

// cubeLoops returns the polygons that part the inside corners of a cube, which are the bits of a mask, from the others. Seen from
// outside, their edges come anticlockwise. Corners that share only a diagonal are kept apart, so neighbouring cubes agree on every face.
func cubeLoops(mask int) (loops [][]cubeEdge) {
	inside := func(corner int) bool { return mask>>corner&1 == 1 }
	next := map[cubeEdge]cubeEdge{}
	var edges []cubeEdge
	// Each face's corners come anticlockwise, as seen from outside the cube.
	for _, face := range [6][4]int{{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4}, {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}} {
		for i, before := range face {
			if last := i + 1; !inside(before) && inside(face[last%4]) {
				entry := cubeEdge{face[last%4], before}
				for inside(face[(last+1)%4]) {
					last++
				}
				next[entry] = cubeEdge{face[last%4], face[(last+1)%4]}
				edges = append(edges, entry)
			}
		}
	}
	for len(edges) > 0 {
		loop := []cubeEdge{edges[0]}
		for edge := next[loop[0]]; edge != loop[0]; edge = next[edge] {
			loop = append(loop, edge)
		}
		edges = slices.DeleteFunc(edges, func(edge cubeEdge) bool { return slices.Contains(loop, edge) })
		loops = append(loops, loop)
	}
	return loops
}

// mesher makes a body's mesh by marching cubes.
type mesher struct {
	body          *body
	faces         []halfSpace
	world, header Grid // where one volume lies in the view, and in the mesh's coordinates
	mesh          mrcio.Mesh
	vertices      map[[2]int]uint32 // by the indices of the two voxels that they lie between
}

// march visits every cube of eight voxels. The volume gets a border of voxels that are outside, which closes the mesh.
func (m *mesher) march() {
	var loops [256][][]cubeEdge
	for mask := range loops {
		loops[mask] = cubeLoops(mask)
	}
	shape := m.body.Grid.Shape
	width, area := shape[0]+2, (shape[0]+2)*(shape[1]+2)
	voxelOf := func(index int) [3]int { return [3]int{index%width - 1, index%area/width - 1, index/area - 1} }
	inside := make([]uint8, area*(shape[2]+2))
	for i, value := range m.body.Volume.Data {
		if value > 0 {
			index := i%shape[0] + 1 + (i/shape[0]%shape[1]+1)*width + (i/shape[0]/shape[1]+1)*area
			if !cutOff(m.faces, m.body.Grid.Centre(voxelOf(index))) {
				inside[index] = 1
			}
		}
	}
	offsets := [8]int{0, 1, width, width + 1, area, area + 1, area + width, area + width + 1}
	var polygon []uint32
	for cube := range len(inside) - offsets[7] {
		var mask uint8
		for corner, offset := range offsets {
			mask |= inside[cube+offset] << corner
		}
		for _, loop := range loops[mask] {
			polygon = polygon[:0]
			for _, edge := range loop {
				ends := [2]int{cube + offsets[edge[0]], cube + offsets[edge[1]]}
				vertex, known := m.vertices[ends]
				if !known {
					vertex = m.addCrossing(voxelOf(ends[0]), voxelOf(ends[1]))
					m.vertices[ends] = vertex
				}
				polygon = append(polygon, vertex)
			}
			m.addPolygon(polygon)
		}
	}
}

// addCrossing adds the vertex between a voxel inside and its neighbour outside: on the surface, or on the face that cuts the body.
func (m *mesher) addCrossing(inner, outer [3]int) uint32 {
	const margin = 0.01 // of a voxel, which keeps the vertices around one voxel apart
	grid, field := m.body.Grid, m.body.Volume
	from, to := grid.Centre(inner), grid.Centre(outer)
	step := r3.Sub(to, from)
	share := 1.0
	var normal r3.Vec
	if grid.Holds(outer) && field.At(outer[0], outer[1], outer[2]) <= 0 {
		high := float64(field.At(inner[0], inner[1], inner[2]))
		share = high / (high - float64(field.At(outer[0], outer[1], outer[2])))
		normal = m.body.normal(grid.Index(along(from, step, share)))
	}
	for _, face := range m.faces {
		if cut := face.beyond(from) / (face.beyond(from) - face.beyond(to)); face.beyond(to) > 0 && cut <= share {
			share, normal = cut, face.normal
		}
	}
	return m.addVertex(m.header.Position(m.world.Index(along(from, step, max(margin, min(share, 1-margin))))), normal)
}

func singleOf(v r3.Vec) [3]float32 { return [3]float32{float32(v.X), float32(v.Y), float32(v.Z)} }

func doubleOf(v [3]float32) r3.Vec {
	return r3.Vec{X: float64(v[0]), Y: float64(v[1]), Z: float64(v[2])}
}

func (m *mesher) addVertex(position, normal r3.Vec) uint32 {
	m.mesh.Positions = append(m.mesh.Positions, singleOf(position))
	m.mesh.Normals = append(m.mesh.Normals, singleOf(normal))
	return uint32(len(m.mesh.Positions) - 1)
}

// addPolygon adds a fan of triangles. A polygon of six or more sides can cross one face of its cube twice, and a diagonal
// in that face could be the next cube's too. So it fans out from a new vertex in its middle.
func (m *mesher) addPolygon(polygon []uint32) {
	hub, rim := polygon[0], polygon[1:]
	if len(polygon) >= 6 {
		var middle r3.Vec
		normal := r3.Vec{Z: 1e-9} // The normals could cancel.
		for _, vertex := range polygon {
			middle = along(middle, doubleOf(m.mesh.Positions[vertex]), 1/float64(len(polygon)))
			normal = r3.Add(normal, doubleOf(m.mesh.Normals[vertex]))
		}
		hub = m.addVertex(middle, r3.Unit(normal))
		rim = slices.Concat(polygon, polygon[:1])
	}
	for i := 1; i < len(rim); i++ {
		m.mesh.Triangles = append(m.mesh.Triangles, [3]uint32{hub, rim[i-1], rim[i]})
	}
}
