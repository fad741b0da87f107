package clean

import (
	"math"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

const width, height, thickness = 128, 96, 24

var angles = phantom.Angles(-60, 60, 4)

// slabViews are noisy views of a slab wider than the field, and of any further blobs.
func slabViews(further ...phantom.Blob) tomo.Views {
	blobs := append(phantom.Scatter(2500, 2.5*width, height, thickness-6, 1), further...)
	return tomo.Views{
		Geometry: tomo.Geometry{NX: width, NZ: thickness, Width: width, Angles: angles, Rays: tomo.Slab},
		Stack:    phantom.AddNoise(phantom.Views(blobs, width, height, angles, 0), 2, 1),
	}
}

// addShading gives each view a level, a slope and a bow of its own, far above the specimen's contrast.
func addShading(stack *mrcio.Volume) {
	for i := range stack.Data {
		x, y, view := float64(i%width)/width, float64(i/width%height)/height, float64(i/width/height)
		stack.Data[i] += float32(50*math.Sin(view) + 20*math.Cos(view)*x + 30*(y-0.5)*(y-0.5))
	}
}

func fitted(t *testing.T, views tomo.Views) *Background {
	t.Helper()
	model, err := FindBackground(t.Context(), nil, views, nil)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestAGridBarIsFoundAndShadingIsNot(t *testing.T) {
	stack := slabViews().Stack
	addShading(stack)
	if found := FindOcclusions(nil, stack, angles); found != nil {
		t.Fatal("shading is taken for an occlusion")
	}
	clean, hidden := imageops.Copy(stack), []float64{0.6, 0.25}
	behindBar := phantom.AddNoise(mrcio.NewVolume(width, height, 1), 20, 2) // It has few counts.
	for view, share := range hidden {
		for i := range stack.Section(view) {
			if float64(i%width) < share*width {
				stack.Section(view)[i] = 500 + behindBar.Data[i]
			}
		}
	}
	found := FindOcclusions(nil, stack, angles)
	for view := range angles {
		want := 0.0
		if view < len(hidden) {
			want = hidden[view]
		}
		if got := found.Share(view); got < want || got > 1.3*want {
			t.Errorf("%.2f of view %d is found occluded, and %.2f is", got, view, want)
		}
	}
	if off := phantom.Error(found.Filled(nil, stack), clean); off > 0.1 {
		t.Errorf("the filled views are off by %g", off)
	}
}

func TestShadingAndFrostLeaveTheDetailAsItWas(t *testing.T) {
	clean := slabViews()
	model := fitted(t, clean)
	flawed := slabViews(phantom.Blob{X: -20, Y: 10, Z: 34, Sigma: 5, Peak: 3}, phantom.Blob{X: 25, Y: -20, Z: -30, Sigma: 4, Peak: 4})
	frost := phantom.Error(model.Detail(flawed.Stack), model.Detail(clean.Stack))
	addShading(flawed.Stack)
	frosted := fitted(t, flawed)
	if left := phantom.Error(frosted.Detail(flawed.Stack), model.Detail(clean.Stack)); left > frost/2 {
		t.Errorf("the frost moves the detail by %g, and by %g once it is modelled", frost, left)
	}
	if model.OutsideShare > 0.15 || frosted.OutsideShare < 0.5 || frosted.Margin != 0 {
		t.Errorf("the share from outside is %g with no frost and %g with it, and the margin %d", model.OutsideShare, frosted.OutsideShare, frosted.Margin)
	}
}

func TestAViewOfAnotherGainIsScaledBack(t *testing.T) {
	const odd = 9
	views := slabViews()
	imageops.Rescale(&mrcio.Volume{Data: views.Stack.Section(odd)}, 1.6, 0)
	for view, factor := range fitted(t, views).Factors {
		if view == odd && math.Abs(1.6*factor-1) > 0.12 || view != odd && factor != 1 {
			t.Errorf("view %d gets a factor of %g", view, factor)
		}
	}
}
