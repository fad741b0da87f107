package record

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
)

// This file quotes words so that a shell takes them as they are.

// Shell is a kind of shell.
type Shell int

// The dialects.
const (
	Bash Shell = iota // and zsh
	PowerShell
)

// LocalShell is the dialect of this system.
func LocalShell() Shell {
	if runtime.GOOS == "windows" {
		return PowerShell
	}
	return Bash
}

var (
	plainWord = regexp.MustCompile(`^[\w./:-]+$|^[\d,-]+$`)
	// Unprintable matches control characters, those that turn text round, and bytes that aren't UTF-8.
	Unprintable = regexp.MustCompile(`[\p{Cc}\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}\x{fffd}]`)
)

// Quote keeps a word literal. What a terminal would obey when it is pasted is spelled out.
func (d Shell) Quote(word string) string {
	switch {
	case d == PowerShell && Unprintable.MatchString(word):
		word = regexp.MustCompile("[`$\"“”„]").ReplaceAllString(word, "`$0")
		return `"` + Unprintable.ReplaceAllStringFunc(word, func(letter string) string { return fmt.Sprintf("$([char]%d)", []rune(letter)[0]) }) + `"`
	case Unprintable.MatchString(word):
		word = strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(word)
		return "$'" + Unprintable.ReplaceAllStringFunc(word, func(letter string) string {
			return strings.ReplaceAll(fmt.Sprintf(" % x", letter), " ", `\x`) // Bytes mean the same in any locale.
		}) + "'"
	case d == PowerShell && (!plainWord.MatchString(word) || strings.Contains(word, ",")):
		return "'" + regexp.MustCompile("['‘’‚‛]").ReplaceAllString(word, "$0$0") + "'"
	case plainWord.MatchString(word):
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Join quotes several words.
func (d Shell) Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = d.Quote(word)
	}
	return strings.Join(quoted, " ")
}

// File is [Dialect.Quote] for a path. A leading "~/" stands for the home folder, and a leading dash is no flag.
func (d Shell) File(path string) string {
	rest, inHome := strings.CutPrefix(path, "~/")
	switch {
	case inHome && d == PowerShell:
		return "(Join-Path $HOME " + PowerShell.Quote("./"+rest) + ")"
	case inHome:
		return "~/" + d.Quote(rest)
	case strings.HasPrefix(path, "-"):
		return d.Quote("./" + path)
	}
	return d.Quote(path)
}
