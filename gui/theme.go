package gui

import (
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
)

// The colours that Unwedge adds to Fyne's.
const (
	colourPanel      fyne.ThemeColorName = "unwedge-panel"
	colourChosen     fyne.ThemeColorName = "unwedge-chosen"
	colourFirstSide  fyne.ThemeColorName = "unwedge-first-side"
	colourSecondSide fyne.ThemeColorName = "unwedge-second-side"
	colourMuted                          = theme.ColorNamePlaceHolder
)

// sideColours mark each side in its header and in the plots.
var sideColours = [2]fyne.ThemeColorName{colourFirstSide, colourSecondSide}

// colours holds RGB for the dark and the light theme.
var colours = map[fyne.ThemeColorName][2]uint32{
	theme.ColorNameBackground:          {0x16191e, 0xffffff},
	colourPanel:                        {0x1e2229, 0xf1f3f6},
	theme.ColorNameMenuBackground:      {0x262b33, 0xffffff},
	theme.ColorNameOverlayBackground:   {0x1e2229, 0xf8f9fb},
	theme.ColorNameButton:              {0x343b46, 0xd9dee6},
	theme.ColorNameDisabledButton:      {0x252a32, 0xe8ebf0},
	theme.ColorNameInputBackground:     {0x282d36, 0xe7eaef},
	theme.ColorNameInputBorder:         {0x414956, 0xc3cad4},
	theme.ColorNameSeparator:           {0x303640, 0xd9dee6},
	theme.ColorNameForeground:          {0xe4e8ee, 0x1c222b},
	colourMuted:                        {0x98a2b1, 0x5c6675},
	theme.ColorNameDisabled:            {0x76808f, 0x8a93a1},
	theme.ColorNamePrimary:             {0x2f86e0, 0x1769c2},
	theme.ColorNameHyperlink:           {0x66b3ff, 0x1769c2},
	theme.ColorNameForegroundOnPrimary: {0xffffff, 0xffffff},
	theme.ColorNameWarning:             {0xffb83d, 0xa85d00},
	theme.ColorNameSuccess:             {0x5fc98a, 0x1a7f45},
	theme.ColorNameError:               {0xf0625d, 0xc62f2a},
	colourChosen:                       {0x2a4a6e, 0xbfd9f5},
	colourFirstSide:                    {0xffb83d, 0xd97706},
	colourSecondSide:                   {0x5ab4ff, 0x0b72c4},
}

var sizes = map[fyne.ThemeSizeName]float32{
	theme.SizeNameText:            13,
	theme.SizeNameCaptionText:     11,
	theme.SizeNameSubHeadingText:  16,
	theme.SizeNameHeadingText:     28,
	theme.SizeNameInlineIcon:      16,
	theme.SizeNameInnerPadding:    6,
	theme.SizeNamePadding:         4,
	theme.SizeNameLineSpacing:     2,
	theme.SizeNameInputRadius:     4,
	theme.SizeNameSelectionRadius: 4,
	theme.SizeNameScrollBar:       8,
}

// foregroundAlpha is opaque to 8 bits. Fyne draws a menu's shortcuts with the low byte of 0.95 times the foreground's alpha of 16 bits.
// That byte is 20% for 0xffff, which can hardly be seen, and 75% for this value.
const foregroundAlpha = 0xff87

// compactTheme is Fyne's theme with neutral greys and smaller margins, to leave room for the images.
type compactTheme struct{ light bool }

func (t compactTheme) Color(name fyne.ThemeColorName, _ fyne.ThemeVariant) color.Color {
	variant, column := theme.VariantDark, 0
	if t.light {
		variant, column = theme.VariantLight, 1
	}
	if pair, ours := colours[name]; ours {
		rgb := pair[column]
		opaque := color.NRGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 0xff}
		if name != theme.ColorNameForeground {
			return opaque
		}
		r, g, b, _ := opaque.RGBA()
		return color.RGBA64{R: uint16(r), G: uint16(g), B: uint16(b), A: foregroundAlpha}
	}
	return theme.DefaultTheme().Color(name, variant)
}

func (compactTheme) Size(name fyne.ThemeSizeName) float32 {
	if size, ours := sizes[name]; ours {
		return size
	}
	return theme.DefaultTheme().Size(name)
}

func (compactTheme) Font(style fyne.TextStyle) fyne.Resource { return theme.DefaultTheme().Font(style) }

func (compactTheme) Icon(name fyne.ThemeIconName) fyne.Resource {
	return theme.DefaultTheme().Icon(name)
}
