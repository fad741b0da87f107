package session

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/unwedge/unwedge/recon"
)

// Stem is the open file's name without its endings, to name exports after.
func (s *Session) Stem() string {
	path := s.CurrentFile()
	if path == "" {
		return "demo"
	}
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".gz"), ".bz2")
	return strings.TrimSuffix(name, filepath.Ext(name))
}

// Command is the unwedge-cli line that makes both volumes with the current settings.
func (s *Session) Command() string {
	var prefix string
	stack := s.Input.Series.StackPath
	if stack == "" {
		prefix, stack = "unwedge-cli simulate -o demo && ", filepath.Join("demo", "tilt_series.mrc")
	}
	output, settings := filepath.Join(filepath.Dir(stack), s.Stem()), s.Settings
	words := []string{
		"unwedge-cli", "reconstruct", stack, "-o", output + "_ddw.mrc", "--wbp-output", output + "_wbp.mrc",
		"--filter", string(cmp.Or(settings.Filter, recon.FilterIMOD)), "--preset", string(cmp.Or(settings.Preset, recon.PresetStandard)),
	}
	add := func(wanted bool, flag ...string) {
		if wanted {
			words = append(words, flag...)
		}
	}
	add(s.Input.Options.AnglesPath != "", "--angles", s.Input.Options.AnglesPath)
	add(settings.Thickness != 0, "--thickness", strconv.Itoa(settings.Thickness))
	add(settings.FlipAngles, "--flip-angles")
	add(len(settings.Exclude) > 0, "--exclude", ViewList(settings.Exclude))
	add(settings.Seed != 0, "--seed", strconv.FormatUint(settings.Seed, 10))
	add(settings.Threads != 0, "--threads", strconv.Itoa(settings.Threads))
	for i, word := range words {
		words[i] = quote(word, runtime.GOOS)
	}
	return prefix + strings.Join(words, " ")
}

// ViewList words sorted views that count from 0 as a list that counts from 1, as in 1,5-7.
func ViewList(views []int) string {
	var runs []string
	for first := 0; first < len(views); {
		last := first
		for last+1 < len(views) && views[last+1] == views[last]+1 {
			last++
		}
		run := strconv.Itoa(views[first] + 1)
		if last > first {
			run += fmt.Sprintf("-%d", views[last]+1)
		}
		runs, first = append(runs, run), last+1
	}
	return strings.Join(runs, ",")
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$|^[\d,-]+$`)

// quote keeps a word literal in PowerShell on Windows, and in a POSIX shell elsewhere.
func quote(word, system string) string {
	switch {
	case system == "windows" && (!plainWord.MatchString(word) || strings.Contains(word, ",")):
		return "'" + regexp.MustCompile("['‘’‚‛]").ReplaceAllString(word, "$0$0") + "'"
	case plainWord.MatchString(word):
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
