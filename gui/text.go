package gui

import (
	"slices"
	"sort"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// textStyle is the look of a line of text.
type textStyle struct {
	size   fyne.ThemeSizeName
	colour fyne.ThemeColorName
	bold   bool
	align  fyne.TextAlign
	// Elastic text takes the width that it is given, and ends in an ellipsis if that is too little. A
	// change of its words never moves other widgets.
	elastic bool
}

var (
	bodyText    = textStyle{size: theme.SizeNameText, colour: theme.ColorNameForeground}
	mutedText   = textStyle{size: theme.SizeNameText, colour: colourMuted}
	nameText    = textStyle{size: theme.SizeNameText, colour: theme.ColorNameForeground, bold: true, elastic: true}
	valueText   = textStyle{size: theme.SizeNameText, colour: theme.ColorNameForeground, elastic: true}
	helpText    = textStyle{size: theme.SizeNameCaptionText, colour: colourMuted, elastic: true}
	headingText = textStyle{size: theme.SizeNameCaptionText, colour: colourMuted, bold: true}
	warningText = textStyle{size: theme.SizeNameCaptionText, colour: theme.ColorNameWarning, bold: true}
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
	r.line.TextSize = theme.Size(style.size)
	r.line.Color = theme.Color(style.colour)
	r.line.TextStyle.Bold = style.bold
	r.line.Alignment = style.align
	r.Layout(r.owner.Size())
	r.line.Refresh()
}

// panelTextWidth is the width of a panel between its margins.
const panelTextWidth = sidebarWidth - 2*12

// wrapped shows paragraphs of small text in a panel. Unlike a label, it knows its height before it is laid out.
type wrapped struct {
	content    *fyne.Container
	style      textStyle
	paragraphs []string
	width      float32
}

func newWrapped(colour fyne.ThemeColorName) *wrapped {
	w := &wrapped{content: container.New(layout.NewCustomPaddedVBoxLayout(5)), style: helpText, width: panelTextWidth}
	w.style.colour = colour
	w.content.Hide()
	return w
}

// set shows the paragraphs that aren't empty. With none, the widget takes no room.
func (w *wrapped) set(paragraphs ...string) {
	paragraphs = slices.DeleteFunc(paragraphs, func(words string) bool { return words == "" })
	if slices.Equal(paragraphs, w.paragraphs) {
		return
	}
	w.paragraphs = paragraphs
	w.content.Objects = nil
	for _, words := range paragraphs {
		lines := container.New(layout.NewCustomPaddedVBoxLayout(0))
		for _, line := range w.breakLines(words) {
			lines.Add(newText(line, w.style))
		}
		w.content.Add(lines)
	}
	setVisible(w.content, len(paragraphs) > 0)
}

func (w *wrapped) breakLines(words string) (lines []string) {
	ruler := newText("", w.style)
	for word := range strings.FieldsSeq(words) {
		if last := len(lines) - 1; last >= 0 && ruler.measure(lines[last]+" "+word).Width <= w.width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
