package render

import (
	"image"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// Trimmed returns the part of a panel in which its volume shows.
func (p Panel) Trimmed() Panel {
	scene := p.Scene
	size := p.Area.Size()
	view := viewport{scene, size, scene.Scale(float64(size.X), float64(size.Y))}
	if view.scale <= 0 {
		return p
	}
	bounds := scene.Picture.Grid.Bounds()
	if scene.Other.Volume != nil {
		bounds = bounds.Union(scene.Other.Grid.Bounds())
	}
	if scene.Solid != (Solid{}) {
		bounds = scene.Solid.Region
	}
	var shown image.Rectangle
	for _, corner := range bounds.Vertices() {
		at := view.pixel(corner)
		shown = shown.Union(image.Rectangle{at, at.Add(image.Pt(1, 1))})
	}
	shown = shown.Intersect(image.Rectangle{Max: size})
	if shown.Empty() {
		return p
	}
	if scene.Solid != (Solid{}) { // The 3D view is drawn around the panel's centre, which must not move.
		margin := image.Pt(min(shown.Min.X, size.X-shown.Max.X), min(shown.Min.Y, size.Y-shown.Max.Y))
		room := size.X / 40 // The box's edges keep clear of the panel's.
		shown = image.Rectangle{margin, size.Sub(margin)}.Inset(-room).Intersect(image.Rectangle{Max: size})
	}
	twice := shown.Min.Add(shown.Max).Sub(size)
	p.Scene.Slice.Origin = scene.Slice.At(float64(twice.X)/2/view.scale, -float64(twice.Y)/2/view.scale)
	p.Scene.Span = [2]float64{float64(shown.Dx()) / view.scale, float64(shown.Dy()) / view.scale}
	if scene.Split > 0 {
		p.Scene.Split = max((scene.Split*float64(size.X)-float64(shown.Min.X))/float64(shown.Dx()), 1e-6)
	}
	p.Area = shown.Add(p.Area.Min)
	return p
}

// Arrange returns a page of a given width with panels that are laid out as on the screen. It keeps their order and
// proportions, and shrinks the gaps between them to the room that the lettering needs.
func Arrange(panels []Panel, width, em int) Page {
	panels = slices.Clone(panels)
	across := runsOf(panels, func(p Panel) run { return run{start: p.Area.Min.X, end: p.Area.Max.X} })
	gap := em / 2
	filled := 0
	for _, r := range across {
		filled += r.end - r.start
	}
	scale := float64(max(width-gap*(len(across)+1), 1)) / float64(max(filled, 1))
	for i, p := range panels {
		end := width // A note reaches to the page's edge, or to the next note.
		for _, other := range panels {
			if other.Note != "" && other.Area.Min.X > p.Area.Min.X {
				end = min(end, across.move(other.Area.Min.X, scale, gap))
			}
		}
		panels[i].Note = wrapped(p.Note, end-gap-across.move(p.Area.Min.X, scale, gap), em)
	}
	down := runsOf(panels, func(p Panel) run {
		above := 3*em/2*min(len(p.Heading), 1) + lineHeight(em)*len(p.noteLines())
		return run{p.Area.Min.Y, p.Area.Max.Y, above, 3 * em / 2 * min(len(p.Caption), 1)}
	})
	onPage := func(at image.Point) image.Point {
		return image.Pt(across.move(at.X, scale, gap), down.move(at.Y, scale, gap))
	}
	page := Page{Size: image.Pt(width, 1), Em: em, Panels: panels}
	for i, p := range panels {
		page.Panels[i].Area = image.Rectangle{Min: onPage(p.Area.Min), Max: onPage(p.Area.Max)}
	}
	if last := len(down) - 1; last >= 0 {
		page.Size.Y = down.move(down[last].end, scale, gap) + down[last].after + gap
	}
	return page
}

// wrapped breaks a text into lines of about a width in pixels, after its commas.
func wrapped(text string, width, em int) string {
	letters := 2 * width / max(em, 1) // A letter is at most half an em wide, on average.
	lines := []string{""}
	for clause := range strings.SplitAfterSeq(text, ", ") {
		if last := lines[len(lines)-1]; last != "" && utf8.RuneCountInString(last+clause) > letters {
			lines = append(lines, "")
		}
		lines[len(lines)-1] += clause
	}
	return strings.Join(lines, "\n")
}

// run is a stretch of one axis that panels cover, with the room that its lettering takes on the page.
type run struct{ start, end, before, after int }

type runs []run

func runsOf(panels []Panel, of func(Panel) run) (merged runs) {
	for _, p := range slices.SortedFunc(slices.Values(panels), func(a, b Panel) int { return of(a).start - of(b).start }) {
		if r, last := of(p), len(merged)-1; last >= 0 && r.start < merged[last].end {
			old := merged[last]
			merged[last] = run{old.start, max(old.end, r.end), max(old.before, r.before), max(old.after, r.after)}
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

// move returns where a position within the runs lies on the page.
func (all runs) move(position int, scale float64, gap int) int {
	at := 0.0
	for _, r := range all {
		at += float64(gap+r.before) + scale*float64(min(position, r.end)-r.start)
		if position <= r.end {
			break
		}
		at += float64(r.after)
	}
	return int(math.Round(at))
}

// Scaled returns the same page at another size.
func (p Page) Scaled(factor float64) Page {
	scale := func(at image.Point) image.Point {
		return image.Pt(int(math.Round(factor*float64(at.X))), int(math.Round(factor*float64(at.Y))))
	}
	p.Size = scale(p.Size)
	p.Em = max(1, int(factor*float64(p.Em)))
	p.Panels = slices.Clone(p.Panels)
	for i, panel := range p.Panels {
		p.Panels[i].Area = image.Rectangle{scale(panel.Area.Min), scale(panel.Area.Max)}
	}
	return p
}
