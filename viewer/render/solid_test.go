package render

import (
	"image"
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// ball is 1 within 8 voxels of 14, 20, 12, and falls to 0 over the next 4.
func ball(x, y, z int) float64 {
	return max(0, min(1, 3-math.Sqrt(float64((x-14)*(x-14)+(y-20)*(y-20)+(z-12)*(z-12)))/4))
}

func solidScene(volume *mrcio.Volume, plane Plane, style Style) Scene {
	scene := Whole(volume, 0, Contrast{White: 1})
	bounds := scene.Picture.Grid.Bounds()
	scene.Slice, scene.Solid = plane.Through(bounds.Center()), Solid{Region: bounds, Style: style, Enclosed: 0.065}
	return scene
}

func TestEachStyleShowsABallWhereItLies(t *testing.T) {
	bright, dark := volumeOf(40, 40, 40, ball), volumeOf(40, 40, 40, func(x, y, z int) float64 { return -ball(x, y, z) })
	for style, volume := range map[Style]*mrcio.Volume{
		Mean: bright, Maximum: bright, Minimum: dark, BrightSurface: bright, DarkSurface: dark,
	} {
		for _, moving := range []bool{false, true} {
			scene := solidScene(volume, XZ, style)
			scene.Solid.Moving, scene.Picture.Contrast.Invert = moving, style == Minimum
			screen := paint(80, 80, scene)
			// It encloses 6.5% at a radius of 10.
			centre, rim, beside := screen.RGBAAt(29, 55).R, screen.RGBAAt(29, 37).R, screen.RGBAAt(60, 25)
			if centre < 200 || rim < 20 || rim > centre-40 || beside.R != 0 || (beside.A == 0) != (style >= DarkSurface) {
				t.Errorf("%v (moving: %v) is %d at the centre, %d near the rim and %v beside", style, moving, centre, rim, beside)
			}
		}
	}
}

func TestTheLowPassActsInThreeDimensions(t *testing.T) {
	volume := volumeOf(24, 24, 24, func(x, y, z int) float64 { return math.Cos(2 * math.Pi * float64(x+y+z) / 6) })
	lowPass(volume, lowPassKernel(6))
	if got := volume.At(12, 12, 12); math.Abs(float64(got)-0.125) > 0.01 {
		t.Errorf("a wave that is halved along each axis has the amplitude %g", got)
	}
}

// BenchmarkMovingSolid turns 1024 x 1024 x 300, in one of two panes of a 1280 x 720 window.
func BenchmarkMovingSolid(b *testing.B) {
	volume, dst := largeNoise(), image.NewRGBA(image.Rect(0, 0, 490, 520))
	var painter Painter
	for _, style := range []Style{Mean, BrightSurface} {
		scene := solidScene(volume, XY, style)
		scene.Solid.Moving, scene.Span = true, [2]float64{1480, 1480}
		painter.Draw(dst, scene)
		b.Run(style.String(), func(b *testing.B) {
			for step := 1; b.Loop(); step++ {
				turn := r3.NewRotation(0.1*float64(step), r3.Vec{X: 1, Y: 1, Z: 1})
				scene.Slice.Across, scene.Slice.Up = turn.Rotate(Axis(0)), turn.Rotate(Axis(1))
				painter.Draw(dst, scene)
			}
		})
	}
}
