package gui

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// enclosedSteps is the number of positions of the slider that sets a surface's level. Its scale is logarithmic.
const enclosedSteps = 160

// solidControls holds the rows under the 3D view.
type solidControls struct {
	w       *window
	content *fyne.Container
	style   *segmented
	finish  *choice
	auto    *check
	surface []fyne.Disableable // the controls that only a surface has a use for

	drawn [2]render.Surface // what each side's pane last drew
}

// solidStyles are in the order of their buttons. The style that the data decide lights the button of their decision.
var solidStyles = []render.Style{render.DarkSurface, render.BrightSurface, render.Mean, render.Minimum, render.Maximum}

func newSolidControls(s *sliders) *solidControls {
	ui := s.w.ui
	camera := &s.w.view.Camera
	c := &solidControls{w: s.w}
	c.style = ui.segmented(mapped(solidStyles, render.Style.String), false, func(index int) { camera.Style = solidStyles[index] })
	var finishes []string
	for finish := range render.FinishCount {
		finishes = append(finishes, finish.String())
	}
	c.finish = ui.choice(finishes, func(index int) { camera.Finish = render.Finish(index) })
	c.auto = ui.check("Auto level", func(automatic bool) {
		camera.Style, camera.Enclosed, camera.Dust = render.DenseSurface, 0, 0
		if !automatic {
			camera.Style, camera.Enclosed, camera.Dust = c.values()
		}
	})
	// The picture is coarse for as long as one of these sliders is held.
	dial := func(name string, valueWidth float32, change func(index int), read dialReading) (*fyne.Container, *widget.Slider) {
		row := s.dial(name, valueWidth, func(index int) {
			change(index)
			camera.Moving = true
		}, read)
		slider := s.dials[len(s.dials)-1].slider
		slider.OnChangeEnded = func(float64) { ui.do(func() { camera.Moving = false }) }
		return row, slider
	}
	level, levelSlider := dial("Encloses", 40, c.setEnclosed, c.readEnclosed)
	dust, dustSlider := dial("Dust", 50, func(index int) { camera.Dust = float64(index + 1) }, c.readDust)
	clip, _ := dial("Clip", 36, func(index int) { camera.Clip.Share = float64(index) / 100 }, c.readClip)
	c.surface = []fyne.Disableable{levelSlider, dustSlider, c.finish, c.auto}
	buttons := container.NewHBox(sized(c.finish, 84, 0), c.menuButton("Show", c.showItems),
		ui.button("Reset", nil, func() { camera.Turn, camera.Clip = viewer.UsualCamera.Turn, viewer.UsualCamera.Clip }),
		ui.button("Mesh…", nil, func() { s.w.exports.mesh() }))
	c.content = container.New(tight(),
		container.NewBorder(nil, nil, c.style.content, buttons),
		container.NewBorder(nil, nil, c.auto, c.menuButton("From", c.clipItems), container.NewGridWithRows(1, level, dust, clip)))
	return c
}

func (c *solidControls) menuButton(label string, items func() []*fyne.MenuItem) (b *button) {
	b = c.w.ui.flatButton(label, theme.MenuDropDownIcon(), func() { c.w.ui.popUp(b, items()...) })
	b.IconPlacement = widget.ButtonIconTrailingText
	return b
}

func (c *solidControls) item(label string, checked bool, change func()) *fyne.MenuItem {
	return &fyne.MenuItem{Label: label, Checked: checked, Action: c.w.ui.act(change)}
}

func (c *solidControls) showItems() []*fyne.MenuItem {
	camera := &c.w.view.Camera
	return []*fyne.MenuItem{
		c.item("Density", !camera.NoDensity, func() { camera.NoDensity = !camera.NoDensity }),
		c.item("Box and axes", !camera.NoBox, func() { camera.NoBox = !camera.NoBox }),
		c.item("White background", camera.White, func() { camera.White = !camera.White }),
	}
}

func (c *solidControls) clipItems() []*fyne.MenuItem {
	camera := &c.w.view.Camera
	from := func(label string, towards [3]float64) *fyne.MenuItem {
		return c.item(label, camera.Clip.Towards == towards, func() {
			camera.Clip = render.Clip{Towards: towards, Share: cmp.Or(camera.Clip.Share, 0.5)}
		})
	}
	return []*fyne.MenuItem{
		from("From the top (z)", [3]float64{0, 0, 1}),
		from("From the front (y)", [3]float64{0, -1, 0}),
		from("From the left (x)", [3]float64{-1, 0, 0}),
		from("From where you look now", camera.Eye()),
		c.item("Keep the other side", false, camera.FlipClip),
	}
}

// values returns the surface's settings, as a camera holds them. Where the data decide, those of the last side that shows a surface count.
func (c *solidControls) values() (style render.Style, enclosed, dust float64) {
	camera := c.w.view.Camera
	drawn := cmp.Or(c.drawn[1], c.drawn[0])
	if style = camera.Style; style == render.DenseSurface {
		style = cmp.Or(drawn.Style, render.DarkSurface)
	}
	return style, cmp.Or(camera.Enclosed, 100*drawn.Enclosed), cmp.Or(camera.Dust, drawn.Dust/c.w.view.Frame.VoxelSize)
}

func (c *solidControls) setEnclosed(index int) {
	c.w.view.Camera.Enclosed = viewer.MinEnclosed * math.Pow(viewer.MaxEnclosed/viewer.MinEnclosed, float64(index)/enclosedSteps)
}

func (c *solidControls) readEnclosed() (index, count int, words string) {
	_, enclosed, _ := c.values()
	share := math.Log(max(enclosed/viewer.MinEnclosed, 1)) / math.Log(viewer.MaxEnclosed/viewer.MinEnclosed)
	return min(int(math.Round(share*enclosedSteps)), enclosedSteps), enclosedSteps + 1, fmt.Sprintf("%.2g%%", enclosed)
}

func (c *solidControls) readDust() (index, count int, words string) {
	_, _, dust := c.values()
	frame := c.w.view.Frame
	if dust = math.Round(dust); dust <= 1 {
		return 0, viewer.MaxDust, "Off"
	}
	return min(int(dust), viewer.MaxDust) - 1, viewer.MaxDust, frame.Length(dust * frame.VoxelSize)
}

func (c *solidControls) readClip() (index, count int, words string) {
	const positions = 100 // The last would leave nothing.
	if index = int(math.Round(100 * c.w.view.Camera.Clip.Share)); index == 0 {
		return 0, positions, "Off"
	}
	return index, positions, fmt.Sprint(index, "%")
}

// words describes the surface in a side's pane, as a figure's legend would, or returns nothing if the pane has none.
func (c *solidControls) words(side int) string {
	drawn := c.drawn[side]
	if drawn == (render.Surface{}) {
		return ""
	}
	frame := c.w.view.Frame
	words := strings.ReplaceAll(fmt.Sprintf("Level %.3g", drawn.Level), "-", "−")
	if drawn.Bin > 1 {
		words += fmt.Sprintf(", binned by %d", drawn.Bin)
	}
	words += lowPassWords(drawn.LowPass, frame)
	if dust := math.Round(drawn.Dust / frame.VoxelSize); dust > 1 {
		words += ", dust under " + frame.Length(dust*frame.VoxelSize)
	}
	return words
}

func (c *solidControls) sync() {
	camera := c.w.view.Camera
	style, _, _ := c.values()
	c.style.set(slices.Index(solidStyles, style))
	setSelect(c.finish, c.finish.Options, camera.Finish.String())
	c.auto.SetChecked(camera.Style == render.DenseSurface && camera.Enclosed == 0 && camera.Dust == 0)
	setEnabled(camera.Style.IsSurface() && !camera.NoDensity, c.surface...)
}
