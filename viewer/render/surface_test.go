package render

import (
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// sphere falls from 1 to 0 over four voxels, and is a half at a radius.
func sphere(centre r3.Vec, radius float64) func(x, y, z int) float64 {
	return func(x, y, z int) float64 {
		return max(0, min(1, 0.5+(radius-r3.Norm(r3.Sub(r3.Vec{X: float64(x), Y: float64(y), Z: float64(z)}, centre)))/4))
	}
}

// surfaceScene looks down on a volume, and leaves its surface to the data.
func surfaceScene(volume *mrcio.Volume) Scene {
	scene := solidScene(volume, XY, DenseSurface)
	scene.Solid.Enclosed = 0
	return scene
}

type measures struct {
	area, volume float64
	centre       r3.Vec
}

// measure fails unless a mesh is closed, with two triangles that agree in their sense at every edge.
func measure(t *testing.T, mesh mrcio.Mesh) (m measures) {
	t.Helper()
	edges := map[[2]uint32]int{}
	for _, triangle := range mesh.Triangles {
		var corners r3.Triangle
		for i, vertex := range triangle {
			corners[i] = doubleOf(mesh.Positions[vertex])
			edges[[2]uint32{vertex, triangle[(i+1)%3]}]++
		}
		signed := r3.Dot(corners[0], r3.Cross(corners[1], corners[2])) / 6
		m.area += corners.Area()
		m.volume += signed
		m.centre = along(m.centre, corners.Centroid(), 0.75*signed)
	}
	for edge, count := range edges {
		if back := edges[[2]uint32{edge[1], edge[0]}]; count != 1 || back != 1 {
			t.Fatalf("an edge is passed %d times, and %d times backwards", count, back)
		}
	}
	m.centre = r3.Scale(1/m.volume, m.centre)
	return m
}

func onlyMesh(t *testing.T, scene Scene) mrcio.Mesh {
	t.Helper()
	meshes := scene.Meshes()
	if len(meshes) != 1 {
		t.Fatalf("there are %d meshes", len(meshes))
	}
	return meshes[0]
}

func TestTheMeshOfASphereLiesOnItsMap(t *testing.T) {
	const radius = 120 // Å
	volume := volumeOf(40, 36, 32, sphere(r3.Vec{X: 21.3, Y: 17, Z: 15.5}, radius/10))
	volume.VoxelSize, volume.Origin = 10, [3]float64{-500, 40, 7}
	centre := r3.Vec{X: -287, Y: 210, Z: 162}
	scene := surfaceScene(volume)
	scene.Solid.Rough = true
	// The view has moved the volume beside another, which the mesh must not follow.
	scene.Picture.Grid.Origin.Z += 90
	scene.Solid.Region = scene.Picture.Grid.Bounds()
	mesh := onlyMesh(t, scene)
	whole := measures{4 * math.Pi * radius * radius, 4 * math.Pi / 3 * radius * radius * radius, centre}
	check := func(name string, got, want measures, tolerance float64) {
		if math.Abs(got.area/want.area-1) > tolerance || math.Abs(got.volume/want.volume-1) > tolerance ||
			r3.Norm(r3.Sub(got.centre, want.centre)) > 0.5 {
			t.Errorf("the %s has %+v, want %+v", name, got, want)
		}
	}
	check("sphere", measure(t, mesh), whole, 0.01)
	for i, normal := range mesh.Normals {
		if outward := r3.Unit(r3.Sub(doubleOf(mesh.Positions[i]), centre)); r3.Dot(doubleOf(normal), outward) < 0.999 {
			t.Fatalf("the normal at %v is %v", mesh.Positions[i], normal)
		}
	}
	scene.Solid.Clip = Clip{Towards: [3]float64{0, 0, 1}, Share: 0.5}
	half := measures{0.75 * whole.area, whole.volume / 2, along(centre, Axis(2), -3.0/8*radius)}
	check("lower half", measure(t, onlyMesh(t, scene)), half, 0.03)
}

func TestTheMeshOfNoiseIsClosed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	scene := surfaceScene(volumeOf(20, 18, 16, func(_, _, _ int) float64 { return random.Float64() }))
	scene.Solid.Rough, scene.Solid.Enclosed, scene.Solid.Dust = true, 0.5, 1
	scene.Solid.Clip = Clip{Towards: [3]float64{1, 2, -3}, Share: 0.5}
	if share := measure(t, onlyMesh(t, scene)).volume / (20 * 18 * 16); share < 0.15 || share > 0.27 {
		t.Errorf("half of half of the box holds %g of it", share)
	}
}

func TestTheDataDecideASurfaceThatShowsTheSpecimenAndNotItsNoise(t *testing.T) {
	centre := r3.Vec{X: 30, Y: 22, Z: 25}
	for _, sign := range []float64{1e-4, -300} {
		random := rand.New(rand.NewPCG(3, 4))
		volume := volumeOf(56, 48, 48, func(x, y, z int) float64 { return sign * (7 + sphere(centre, 12)(x, y, z) + random.NormFloat64()) })
		mesh := onlyMesh(t, surfaceScene(volume))
		for _, position := range mesh.Positions {
			if radius := r3.Norm(r3.Sub(doubleOf(position), centre)); math.Abs(radius-12) > 4 { // the width of its rim
				t.Fatalf("times %g, a ball of radius 12 has a vertex at %g", sign, radius)
			}
		}
	}
}

func TestDustIsThePiecesUnderADiameter(t *testing.T) {
	// A U of 7 voxels, whose arms meet only at its far end; 2 voxels that touch it by an edge; and 2 that only wrap round a row's end.
	field := flat(6, 4, 2, -1)
	u, others := []int{0, 2, 6, 8, 12, 13, 14}, []int{24 + 3, 24 + 9, 24 + 17, 24 + 18}
	for _, index := range append(others, u...) {
		field.Data[index] = 1
	}
	found := findPieces(field)
	if len(found.all) != 4 || found.all[3].voxels != 7 || found.all[2].voxels != 2 {
		t.Fatalf("the pieces are %v", found.all)
	}
	found.remove(2) // A ball of this diameter holds 4.2 voxels.
	for index, value := range field.Data {
		if (value > 0) != slices.Contains(u, index) {
			t.Errorf("voxel %d is %g", index, value)
		}
	}
}

func TestASpecimenOfSmallParticlesIsNotTakenForDust(t *testing.T) {
	volume := volumeOf(48, 48, 48, func(x, y, z int) float64 { return sphere(r3.Vec{X: 6, Y: 6, Z: 6}, 2)(x%12, y%12, z%12) })
	mesh := onlyMesh(t, surfaceScene(volume))
	if pieces := (len(mesh.Positions) - len(mesh.Triangles)/2) / 2; pieces != 64 { // by Euler's formula
		t.Errorf("%d of 64 particles are left", pieces)
	}
}

var red, green = color.RGBA{R: 255, A: 255}, color.RGBA{G: 255, A: 255}

// hue names the channel that outshines the other two in a pixel.
func hue(pixel color.RGBA) string {
	switch r, g, b := int(pixel.R), int(pixel.G), int(pixel.B); {
	case pixel.A == 0:
		return "nothing"
	case r > 2*max(g, b):
		return "red"
	case g > 2*max(r, b):
		return "green"
	}
	return "pale"
}

// checkHues looks at places in a volume of 40 voxels a side, which is drawn at four pixels a voxel.
func checkHues(t *testing.T, name string, picture *image.RGBA, want map[[2]int]string) {
	t.Helper()
	for at, wanted := range want {
		if pixel := picture.RGBAAt(4*at[0]+2, 158-4*at[1]); hue(pixel) != wanted {
			t.Errorf("%s: at %v there is %v, want %s", name, at, pixel, wanted)
		}
	}
}

func TestBallsAndSurfacesHideEachOther(t *testing.T) {
	scene := surfaceScene(volumeOf(40, 40, 40, sphere(r3.Vec{X: 20, Y: 20, Z: 20}, 10)))
	scene.Markers = &Markers{
		{Centre: r3.Vec{X: 30, Y: 20, Z: 6}, Radius: 5, Colour: red},    // behind the sphere's rim
		{Centre: r3.Vec{X: 16, Y: 20, Z: 34}, Radius: 3, Colour: green}, // in front
		{Centre: r3.Vec{X: 20, Y: 25, Z: 20}, Radius: 3, Colour: red},   // inside
		{Centre: r3.Vec{X: 5, Y: 5, Z: 45}, Radius: 3, Colour: red},     // outside the region
	}
	for _, scene.Solid.Moving = range []bool{true, false} {
		checkHues(t, "whole", paint(160, 160, scene), map[[2]int]string{
			{27, 20}: "pale", {34, 20}: "red", {36, 20}: "nothing", {16, 20}: "green", {20, 25}: "pale", {5, 5}: "nothing",
		})
	}
	scene.Solid.Clip = Clip{Towards: [3]float64{0, 0, 1}, Share: 0.47}
	clipped := paint(160, 160, scene)
	checkHues(t, "clipped", clipped, map[[2]int]string{{16, 20}: "pale", {20, 25}: "red"})
	if centre, rim := clipped.RGBAAt(82, 86), clipped.RGBAAt(82, 104); max(centre.R, rim.R)-min(centre.R, rim.R) > 3 || centre.R < 200 {
		t.Errorf("the cap is %v in its middle, and %v further out", centre, rim)
	}
}

func TestOutlinesAreSmoothAndEncloseTheRightArea(t *testing.T) {
	scene := surfaceScene(volumeOf(40, 40, 40, sphere(r3.Vec{X: 20, Y: 20, Z: 20}, 10)))
	scene.Solid.Rough, scene.Solid.NoBox = true, true
	cover := func(picture *image.RGBA) (area float64, partial int) {
		for i := 3; i < len(picture.Pix); i += 4 {
			area += float64(picture.Pix[i]) / 255
			if picture.Pix[i]%255 != 0 {
				partial++
			}
		}
		return area, partial
	}
	if area, partial := cover(paint(160, 160, scene)); math.Abs(area/(math.Pi*40*40)-1) > 0.01 || partial < 120 {
		t.Errorf("a disc of radius 40 covers %g pixels, and %d partly", area, partial)
	}
	scene.Solid.NoDensity, scene.Solid.NoBox = true, false
	scene.Span = [2]float64{80, 80}
	scene.Slice.Across, scene.Slice.Up = r3.Vec{X: 0.8, Y: 0.6}, r3.Vec{X: -0.6, Y: 0.8}
	if area, partial := cover(paint(160, 160, scene)); area < 4*80 || area > 8*80 || partial < 4*80 {
		t.Errorf("a square of side 80 covers %g pixels, and %d partly", area, partial)
	}
}

func TestEachVisibleLabelShowsAndExportsInItsColour(t *testing.T) {
	scene := surfaceScene(volumeOf(40, 40, 40, sphere(r3.Vec{X: 12, Y: 12, Z: 30}, 6)))
	// Two cubes of 12 voxels touch, below the density. Beside them lie a hidden one and a sheet that is one voxel thick.
	labels := NewLabels([3]int{40, 40, 40}, func(row []uint8, y, z int) {
		for x := 2; x < 38 && y >= 8 && y < 20 && z >= 4 && z < 16; x++ {
			row[x] = uint8(1 + (x-2)/12)
		}
		for x := 10; x < 30 && y >= 26 && y < 36 && z == 9; x++ {
			row[x] = 4
		}
	})
	colours := LabelColours{1: color.NRGBA(red), 2: color.NRGBA(green), 4: color.NRGBA(red)}
	scene.Segmentations = &Segmentations{{ID: "a", Names: [256]string{2: "20"}, Labels: labels, Grid: scene.Picture.Grid, Colours: colours}}
	want := map[[2]int]string{{4, 16}: "red", {22, 14}: "green", {32, 14}: "nothing", {20, 30}: "red", {12, 12}: "pale"}
	checkHues(t, "with the density", paint(160, 160, scene), want)
	scene.Solid.NoDensity = true
	want[[2]int{12, 12}] = "red"
	checkHues(t, "alone", paint(160, 160, scene), want)
	meshes := scene.Meshes()
	if len(meshes) != 3 || meshes[1].Colour != colours[2] || meshes[1].Name != "a, 20" {
		t.Fatalf("there are %d meshes", len(meshes))
	}
	got := measure(t, meshes[1])
	if math.Abs(got.volume/1728-1) > 0.06 || r3.Norm(r3.Sub(got.centre, r3.Vec{X: 19.5, Y: 13.5, Z: 9.5})) > 0.01 {
		t.Errorf("the second cube has %+v", got)
	}
}

func TestTheDensityTakesTheColourOfALabelJustInsideIt(t *testing.T) {
	centre := r3.Vec{X: 20, Y: 20, Z: 20}
	scene := surfaceScene(volumeOf(40, 40, 40, sphere(centre, 12)))
	labels := NewLabels([3]int{40, 40, 40}, func(row []uint8, y, z int) {
		for x := range 20 {
			row[x] = uint8(math.Round(sphere(centre, 10.5)(x, y, z)))
		}
	})
	scene.Segmentations = &Segmentations{{Labels: labels, Grid: scene.Picture.Grid, Colours: LabelColours{1: color.NRGBA(red)}}}
	checkHues(t, "half labelled", paint(160, 160, scene), map[[2]int]string{{9, 20}: "red", {16, 20}: "red", {24, 20}: "pale"})
}

func TestABinnedRegionKeepsItsPlace(t *testing.T) {
	grid := Grid{Origin: r3.Vec{X: 5}, VoxelSize: 2, Shape: [3]int{1024, 1024, 300}}
	part, _ := grid.crop(grid.Bounds())
	if want := (Grid{Origin: r3.Vec{X: 7, Y: 2, Z: 2}, VoxelSize: 6, Shape: [3]int{341, 341, 100}}); part.binned != want {
		t.Errorf("it is %+v, want %+v", part.binned, want)
	}
	part = cropping{corner: [3]int{1, 2, 3}, size: [3]int{4, 4, 4}, bin: 2}
	sum := flat(2, 2, 2, 1)
	if part.addTo(sum, volumeOf(6, 7, 8, coordinates), 2); sum.At(1, 0, 1) != 1+2*(3.5+25+550) {
		t.Errorf("the sum is %v", sum.Data)
	}
}

func TestOddVolumesDrawIn3D(t *testing.T) {
	flawed := volumeOf(9, 9, 9, sphere(r3.Vec{X: 4, Y: 4, Z: 4}, 3))
	flawed.Data[0], flawed.Data[400] = missing, float32(math.Inf(1))
	odd := []*mrcio.Volume{flat(1, 1, 1, 2), flat(5, 1, 3, 0), flat(2, 2, 2, math.NaN()), volumeOf(7, 6, 1, coordinates), flawed}
	for _, volume := range odd {
		for style := range StyleCount {
			scene := solidScene(volume, XZ, style)
			scene.Solid.Background = RGB(0xffffff)
			if !paint(31, 17, scene).Opaque() {
				t.Errorf("%v of %v has holes", style, Shape(volume))
			}
			for _, mesh := range scene.Meshes() {
				if got := measure(t, mesh); !(got.volume > 0) {
					t.Errorf("%v of %v has %+v", style, Shape(volume), got)
				}
			}
		}
	}
}
