package gui

import (
	"regexp"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
)

// settingsTable serves only for its words, so its rows are bound to nothing.
var settingsTable = recon.Table(nil, nil)

func settingTitle(name string) string { return settingsTable.Named(name).Title() }

func choiceTitle[Choice ~string](name string, choice Choice) string {
	return settingsTable.Named(name).TitleOf(string(choice))
}

func choiceTitles(name string) []string {
	row := settingsTable.Named(name)
	return mapped(row.Choices, row.TitleOf)
}

// flagPhrase matches the ways in which a message names a setting: "--bin" or "(--bin)", and with
// values "--ctf off", "--ctf to off" or "--ctf was auto and is now off".
var flagPhrase = regexp.MustCompile(`(^|[\s(])--([a-z-]+)(?:( was | to | )([a-z][a-z-]*)(?:( and is now )([a-z][a-z-]*))?)?`)

// withControls returns a message with the window's controls in place of the flags that it names. A flag in brackets
// points to a remedy, so it also says where its control is.
func withControls(message string) string {
	return flagPhrase.ReplaceAllStringFunc(message, func(phrase string) string {
		parts := flagPhrase.FindStringSubmatch(phrase)
		before, name := parts[1], parts[2]
		at := slices.IndexFunc(settingsTable, func(row setting.Setting) bool { return row.Name == name })
		if at < 0 {
			return phrase
		}
		row := settingsTable[at]
		words := before + quoted(row.Title())
		if before == "(" && phrase == before+row.Flag() {
			return before + strings.Join(append(placeOf(name), row.Title()), " > ")
		}
		for _, word := range parts[3:] {
			if slices.Contains(row.Choices, word) {
				word = quoted(row.TitleOf(word))
			}
			words += word
		}
		return words
	})
}

func quoted(title string) string { return "“" + title + "”" }

// placeOf returns the form and the tab that hold a setting's control. It is empty for a control in the panel.
func placeOf(name string) []string {
	for form, tabs := range map[string][]tab{"Prepare": slices.Concat(preparationTabs, []tab{filesTab}), "Advanced": advancedTabs} {
		if at := slices.IndexFunc(tabs, func(t tab) bool { return slices.Contains(t.names, name) }); at >= 0 {
			return []string{form, tabs[at].title}
		}
	}
	return nil
}
