package gui

import (
	"sort"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// textStyle is the look of a line of text.
type textStyle struct {
	size   fyne.ThemeSizeName
	colour fyne.ThemeColorName
	bold   bool
	align  fyne.TextAlign
	// elastic text takes the width it is given, and ends in an ellipsis if that
	// is too little. Its changes never move anything else.
	elastic bool
}

var (
	bodyText    = textStyle{size: theme.SizeNameText, colour: theme.ColorNameForeground}
	mutedText   = textStyle{size: theme.SizeNameText, colour: colourMuted}
	nameText    = textStyle{size: theme.SizeNameText, colour: theme.ColorNameForeground, bold: true, elastic: true}
	valueText   = textStyle{size: theme.SizeNameText, colour: theme.ColorNameForeground, elastic: true}
	helpText    = textStyle{size: theme.SizeNameCaptionText, colour: colourMuted, elastic: true}
	headingText = textStyle{size: theme.SizeNameCaptionText, colour: colourMuted, bold: true}
	warningText = textStyle{size: theme.SizeNameCaptionText, colour: theme.ColorNameWarning, bold: true, elastic: true}
	linkText    = textStyle{size: theme.SizeNameCaptionText, colour: theme.ColorNameHyperlink, align: fyne.TextAlignTrailing}
	titleText   = textStyle{size: theme.SizeNameSubHeadingText, colour: theme.ColorNameForeground, bold: true}
)

func (s textStyle) aligned(align fyne.TextAlign) textStyle {
	s.align = align
	return s
}

// text is one line with no padding. It is far lighter than a widget.Label.
type text struct {
	widget.BaseWidget
	words string
	style textStyle
}

func newText(words string, style textStyle) *text {
	t := &text{words: words, style: style}
	t.ExtendBaseWidget(t)
	return t
}

func (t *text) set(words string) {
	if words != t.words {
		t.words = words
		t.Refresh()
	}
}

func (t *text) setColour(colour fyne.ThemeColorName) {
	if colour != t.style.colour {
		t.style.colour = colour
		t.Refresh()
	}
}

func (t *text) measure(words string) fyne.Size {
	return fyne.MeasureText(words, theme.Size(t.style.size), fyne.TextStyle{Bold: t.style.bold})
}

func (t *text) CreateRenderer() fyne.WidgetRenderer {
	r := &textRenderer{owner: t, line: &canvas.Text{}}
	r.Refresh()
	return r
}

// link is text to click.
type link struct {
	text
	tapped func()
}

func newLink(words string, style textStyle) *link {
	l := &link{text: text{words: words, style: style}}
	l.ExtendBaseWidget(l)
	return l
}

func (l *link) Tapped(*fyne.PointEvent) { l.tapped() }
func (l *link) Cursor() desktop.Cursor  { return desktop.PointerCursor }
func (l *link) MinSize() fyne.Size      { return l.text.MinSize().Max(fyne.NewSize(34, 0)) }

type textRenderer struct {
	owner *text
	line  *canvas.Text
}

func (r *textRenderer) Objects() []fyne.CanvasObject { return []fyne.CanvasObject{r.line} }
func (r *textRenderer) Destroy()                     {}

func (r *textRenderer) MinSize() fyne.Size {
	if r.owner.style.elastic {
		return r.owner.measure("…")
	}
	return r.owner.measure(r.owner.words)
}

func (r *textRenderer) Layout(size fyne.Size) {
	t := r.owner
	r.line.Resize(size)
	r.line.Text = t.words
	if t.style.elastic && t.measure(t.words).Width > size.Width {
		letters := []rune(t.words)
		fitting := sort.Search(len(letters), func(n int) bool { return t.measure(string(letters[:n+1])+"…").Width > size.Width })
		r.line.Text = string(letters[:fitting]) + "…"
	}
}

func (r *textRenderer) Refresh() {
	style := r.owner.style
	r.line.TextSize, r.line.Color = theme.Size(style.size), theme.Color(style.colour)
	r.line.TextStyle.Bold, r.line.Alignment = style.bold, style.align
	r.Layout(r.owner.Size())
	r.line.Refresh()
}
