package record

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
)

// Shell is a kind of shell. Its methods quote words so that the shell takes them literally.
type Shell int

// The shells that commands are written for.
const (
	Bash Shell = iota // and zsh
	PowerShell
)

// LocalShell returns the usual shell of this operating system.
func LocalShell() Shell {
	if runtime.GOOS == "windows" {
		return PowerShell
	}
	return Bash
}

var (
	plainWord = regexp.MustCompile(`^[\w./:-]+$|^[\d,-]+$`)
	// Unprintable matches control characters, those that change the direction of text, and bytes that aren't UTF-8.
	Unprintable = regexp.MustCompile(`[\p{Cc}\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}\x{fffd}]`)
)

// Quote returns a word in a form that the shell takes literally. It escapes the characters that a terminal would obey when pasted.
func (s Shell) Quote(word string) string {
	switch {
	case s == PowerShell && Unprintable.MatchString(word):
		word = regexp.MustCompile("[`$\"“”„]").ReplaceAllString(word, "`$0")
		spell := func(letter string) string { return fmt.Sprintf("$([char]%d)", []rune(letter)[0]) }
		return `"` + Unprintable.ReplaceAllStringFunc(word, spell) + `"`
	case Unprintable.MatchString(word):
		word = strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(word)
		return "$'" + Unprintable.ReplaceAllStringFunc(word, func(letter string) string {
			return strings.ReplaceAll(fmt.Sprintf(" % x", letter), " ", `\x`) // Bytes mean the same in any locale.
		}) + "'"
	case s == PowerShell && (!plainWord.MatchString(word) || strings.Contains(word, ",")):
		return "'" + regexp.MustCompile("['‘’‚‛]").ReplaceAllString(word, "$0$0") + "'"
	case plainWord.MatchString(word):
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Join quotes several words, and puts spaces between them.
func (s Shell) Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = s.Quote(word)
	}
	return strings.Join(quoted, " ")
}

// File is [Shell.Quote] for a path. It keeps a leading "~/" as the home folder, and keeps a leading dash from being taken for a flag.
func (s Shell) File(path string) string {
	rest, inHome := strings.CutPrefix(path, "~/")
	switch {
	case inHome && s == PowerShell:
		return "(Join-Path $HOME " + PowerShell.Quote("./"+rest) + ")"
	case inHome:
		return "~/" + s.Quote(rest)
	case strings.HasPrefix(path, "-"):
		return s.Quote("./" + path)
	}
	return s.Quote(path)
}
