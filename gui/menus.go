package gui

import (
	"runtime"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/viewer"
)

// command describes a menu item, and when it is enabled and checked.
type command struct {
	label            string
	key              fyne.KeyName // with Ctrl, or Cmd on a Mac
	shift            bool
	do               func()
	enabled, checked func() bool // optional
}

func (c command) shortcutWords() string {
	words := "Ctrl+"
	if runtime.GOOS == "darwin" {
		words = "Cmd+"
	}
	if c.shift {
		words += "Shift+"
	}
	return words + string(c.key)
}

// menus is the main menu.
type menus struct {
	w        *window
	bar      *fyne.MainMenu
	commands map[*fyne.MenuItem]command
	contrast []*fyne.MenuItem // the toolbar shows these too
	recent   *fyne.MenuItem
	listed   []string
}

func newMenus(w *window) *menus {
	m := &menus{w: w, commands: map[*fyne.MenuItem]command{}}
	m.recent = &fyne.MenuItem{Label: "Open recent", ChildMenu: fyne.NewMenu(""), Disabled: true}
	shading := &w.view.Shading
	m.contrast = m.items(
		command{label: "Automatic contrast", do: func() { w.looking().Shading.AutoContrast() }, enabled: w.hasData},
		command{label: "Invert", key: fyne.KeyI, do: w.invert, checked: func() bool { return w.looking().Shading.Invert }},
		command{label: "Same limits for both sides", do: shading.ToggleShared, checked: func() bool { return shading.Shared }},
	)
	help := m.items(
		command{label: "Manual", key: fyne.KeySlash, do: w.showManual},
		command{label: "Keys and mouse", key: fyne.KeyK, do: w.keys.show},
		command{label: "About Unwedge", do: w.showAbout},
	)
	m.bar = fyne.NewMainMenu(
		m.fileMenu(), m.refineMenu(), m.viewMenu(), m.pointsMenu(), m.queueMenu(), m.exportMenu(), fyne.NewMenu("Help", help...),
	)
	w.SetMainMenu(m.bar)
	return m
}

// items makes menu items; an empty command is a separator.
func (m *menus) items(commands ...command) []*fyne.MenuItem {
	var items []*fyne.MenuItem
	for _, c := range commands {
		item := &fyne.MenuItem{Label: c.label, IsSeparator: c.do == nil}
		// Fyne runs a shortcut even if its item is disabled or a dialog is open.
		item.Action = m.w.ui.act(func() {
			if !item.Disabled && !m.w.dialogs.showing() {
				c.do()
			}
		})
		if c.key != "" {
			shortcut := &desktop.CustomShortcut{KeyName: c.key, Modifier: fyne.KeyModifierShortcutDefault}
			if c.shift {
				shortcut.Modifier |= fyne.KeyModifierShift
			}
			item.Shortcut = shortcut
		}
		m.commands[item] = c
		items = append(items, item)
	}
	return items
}

// panel returns the command that opens and closes a panel.
func (m *menus) panel(label string, panel sidePanel, enabled func() bool) command {
	w := m.w
	return command{label: label, do: func() { w.togglePanel(panel) }, enabled: enabled, checked: func() bool { return w.panel == panel }}
}

func (m *menus) hasInput() bool { return m.w.session.Input != nil }

func (m *menus) fileMenu() *fyne.Menu {
	w := m.w
	items := m.items(
		command{label: "Open…", key: fyne.KeyO, do: w.forms.chooseData},
		command{label: "Open folder…", key: fyne.KeyO, shift: true, do: w.forms.chooseDataFolder},
		command{label: "Open as a volume…", do: w.forms.chooseVolume},
		command{label: "Open a truth…", do: w.forms.chooseTruth, enabled: w.hasData},
		command{label: "Open a segmentation…", do: w.forms.chooseSegmentation, enabled: w.hasData},
		command{label: "Open the demo", key: fyne.KeyD, do: w.session.Open.Demo},
		command{label: "Queue many series…", key: fyne.KeyB, do: func() { w.enqueue(nil) }},
		command{},
		command{label: "Save the project", key: fyne.KeyS, do: w.exports.saveProject, enabled: w.canSaveProject},
		command{label: "Save the project as…", do: w.exports.saveProjectAs, enabled: w.canSaveProject},
		command{label: "Save the model…", do: w.exports.model, enabled: w.session.Training.HasNetwork},
		command{},
		command{label: "Close", key: fyne.KeyW, do: w.session.Close, enabled: w.hasData},
		command{label: "Quit", key: fyne.KeyQ, do: w.quit},
	)
	items[len(items)-1].IsQuit = true
	return fyne.NewMenu("File", slices.Insert(items, 2, m.recent)...)
}

func (m *menus) exportMenu() *fyne.Menu {
	w := m.w
	return fyne.NewMenu("Export", m.items(
		command{label: everythingLabel, key: fyne.KeyX, shift: true, do: w.exports.everything, enabled: w.exports.canExportEverything},
		command{label: "Export a volume…", key: fyne.KeyS, shift: true, do: w.exports.volume, enabled: w.canExport},
		command{label: "Export a figure…", key: fyne.KeyE, do: w.exports.figure, enabled: w.canExport},
		command{label: "Export slices…", key: fyne.KeyE, shift: true, do: w.exports.slices, enabled: w.canExport},
		command{label: "Export a movie…", do: w.exports.movie, enabled: w.canExport},
		command{label: "Export a mesh…", do: w.exports.mesh, enabled: w.canExport},
		command{label: "Export the plots…", key: fyne.KeyP, shift: true, do: w.exports.plots, enabled: w.canExport},
		command{label: "Copy as command", key: fyne.KeyC, shift: true, do: w.exports.copyCommand, enabled: m.hasInput},
	)...)
}

func (m *menus) refineMenu() *fyne.Menu {
	w := m.w
	s := m.w.session
	idle := func() bool { return m.hasInput() && !s.Training.Running() }
	steerable := func() bool { return s.Training.Running() && s.Training.Phase != session.Finishing }
	paused := func() bool { return s.Training.Phase == session.Paused }
	hasFiles := func() bool { return idle() && s.Layers.CurrentFile() != "" }
	positioning := func() bool { return w.position.faces != nil }
	return fyne.NewMenu("Refine", m.items(
		command{label: "Refine", key: fyne.KeyR, do: w.starting(s.Training.Refine), enabled: s.Training.CanTrain},
		command{label: "Apply the model", key: fyne.KeyA, shift: true, do: w.starting(s.Training.Apply), enabled: s.Training.CanApply},
		command{label: "Pause", key: fyne.KeyU, do: s.Training.TogglePause, enabled: steerable, checked: paused},
		command{label: "Stop and keep", key: fyne.KeyPeriod, do: s.Training.Stop, enabled: steerable},
		command{label: "Train further", key: fyne.KeyR, shift: true, do: w.starting(s.Training.Continue), enabled: s.Training.CanContinue},
		command{label: restoreLabel, do: s.Restore, enabled: s.Training.CanRestore},
		command{},
		command{label: "Prepare the data…", do: func() { w.forms.showPreparation(s.Input.Origin) }, enabled: hasFiles},
		command{label: positionLabel, key: fyne.KeyG, do: w.togglePositioning, enabled: s.Overview.CanPosition, checked: positioning},
		command{label: "Use a model…", do: w.forms.chooseModel, enabled: idle},
		command{label: "Use a mask…", do: w.forms.chooseMask, enabled: idle},
		m.panel(maskLabel, ofMask, m.hasInput),
		command{label: "Try a region…", do: w.forms.showRegion, enabled: func() bool { return idle() && s.HasViews() }},
		command{label: "Advanced settings…", do: w.forms.showSessionAdvanced, enabled: idle},
	)...)
}

func (m *menus) viewMenu() *fyne.Menu {
	w := m.w
	toggle := func(label string, key fyne.KeyName, flag *bool) command {
		return command{label: label, key: key, do: func() { *flag = !*flag }, checked: func() bool { return *flag }}
	}
	var modes []command
	for index, key := range []fyne.KeyName{fyne.Key1, fyne.Key2, fyne.Key3, fyne.Key4} {
		mode := viewer.Mode(index)
		modes = append(modes, command{
			label: modeNames[mode], key: key, do: func() { w.view.Mode, w.showTilts = mode, false },
			enabled: func() bool { return w.view.Allows(mode) }, checked: func() bool { return w.view.EffectiveMode() == mode },
		})
	}
	tilts := toggle("Tilt series", fyne.KeyT, &w.showTilts)
	tilts.enabled = w.session.HasViews
	return fyne.NewMenu("View", slices.Concat(m.items(modes...), m.items(
		command{}, tilts,
		command{label: "XYZ layout", key: fyne.Key5, do: w.view.ToggleXYZ, enabled: w.hasData, checked: w.view.XYZ},
		m.panel(layersLabel, ofLayers, w.hasData),
		command{label: "Plots", key: fyne.KeyP, do: w.togglePlots, enabled: w.hasData, checked: w.drawer.content.Visible},
		command{label: "Fit to the panes", key: fyne.Key0, do: func() { w.looking().ShowAll() }, enabled: w.hasData},
		command{},
	), m.contrast, m.items(
		command{},
		toggle("Cross-hair", "", &w.stage.crossHair),
		toggle("Mask", "", &w.view.ShowMask),
		toggle("Smooth when magnified", "", &w.view.Smooth),
		command{label: "Light theme", key: fyne.KeyL, do: w.toggleTheme, checked: func() bool { return w.prefs.Light }},
	))...)
}

func (m *menus) pointsMenu() *fyne.Menu {
	w := m.w
	return fyne.NewMenu("Points", m.items(
		command{label: pickLabel, do: w.togglePicking, enabled: w.hasData, checked: func() bool { return w.picking }},
		command{label: undoLabel, do: func() { w.edited().Undo() }, enabled: func() bool { return w.edited().CanUndo() }},
		command{label: redoLabel, key: fyne.KeyZ, shift: true,
			do: func() { w.edited().Redo() }, enabled: func() bool { return w.edited().CanRedo() }},
		command{},
		command{label: "Import points…", do: w.forms.choosePoints, enabled: w.hasData},
		command{label: "Export the points…", key: fyne.KeyJ, do: w.exports.points, enabled: w.hasPoints},
	)...)
}

func (m *menus) sync() {
	changed := false
	for item, c := range m.commands {
		disabled, checked := c.enabled != nil && !c.enabled(), c.checked != nil && c.checked()
		changed = changed || disabled != item.Disabled || checked != item.Checked
		item.Disabled, item.Checked = disabled, checked
	}
	if recent := m.w.prefs.Recent; !slices.Equal(recent, m.listed) {
		m.listed = recent
		m.recent.ChildMenu.Items = nil
		m.recent.Disabled = false
		changed = true
		for _, path := range recent {
			m.recent.ChildMenu.Items = append(m.recent.ChildMenu.Items, fyne.NewMenuItem(path, func() { m.w.session.Open.Paths(path) }))
		}
	}
	if changed {
		m.bar.Refresh()
	}
}
