package session

import (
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
	return unprintable.ReplaceAllString(strings.TrimSuffix(name, filepath.Ext(name)), "_")
}

// Command is the unwedge-cli line that makes the refined volume with the current settings.
func (s *Session) Command() string {
	var prefix string
	origin := s.Input.Origin
	if origin.Path == "" {
		prefix, origin.Path = "unwedge-cli simulate -o demo; ", filepath.Join("demo", "tilt_series.mrc")
	}
	trains := s.trains()
	line := commandLine{"unwedge-cli", "apply", origin.Path}
	switch {
	case trains && s.HasViews():
		line[1] = "reconstruct"
	case trains:
		line[1] = "refine"
	}
	output := filepath.Join(filepath.Dir(origin.Path), s.Stem())
	if tomograms := origin.Tomograms; tomograms != nil {
		if s.Input.Halves() {
			line = append(line, origin.Options.OddPath)
		}
		flag(&line, "--wedge", tomograms.Wedge)
		line.addOptions(recon.OpenOptions{AnglesPath: tomograms.AnglesPath, AngleUnit: tomograms.AngleUnit, PixelSize: tomograms.PixelSize, Insist: tomograms.Insist})
		line = append(line, "-o", output+"_ddw.mrc")
	} else {
		line = append(line, "-o", output+"_ddw.mrc", "--wbp-output", output+"_wbp.mrc")
		line.addOptions(origin.Options)
		line.addGeometry(s.Settings)
	}
	if s.Model != nil {
		flag(&line, "--model", s.Model.Path)
	}
	if settings := s.job(recon.MethodDeepDeWedge).Settings; trains {
		line.addTraining(settings, s.Mask)
	} else {
		line.addTraining(recon.Settings{Preset: settings.Preset, HoldOut: settings.HoldOut}, nil)
	}
	if strength := s.Settings.Strength; strength != nil {
		flag(&line, "--strength", fmt.Sprint(*strength))
	}
	flag(&line, "--threads", s.Settings.Threads)
	if memory := s.Settings.Memory; memory > 0 {
		flag(&line, "--memory", fmt.Sprintf("%dM", memory>>20))
	}
	for i, word := range line {
		line[i] = quote(word, runtime.GOOS)
	}
	return prefix + strings.Join(line, " ")
}

// trains tells whether the command trains, as it does unless there is a model that no run has trained from.
func (s *Session) trains() bool {
	made := s.Training.made
	if result := s.Training.Result(); result != nil {
		made = *result.made
	}
	return s.Model == nil || made.Continue == s.Model.digest
}

type commandLine []string

// flag adds a flag and its value, unless that is the default.
func flag[T comparable](line *commandLine, name string, value T) {
	var unset T
	switch text := fmt.Sprint(value); {
	case value == unset:
	case any(value) == any(true):
		*line = append(*line, name)
	default:
		*line = append(*line, name, text)
	}
}

func (line *commandLine) addOptions(options recon.OpenOptions) {
	flag(line, "--angles", options.AnglesPath)
	flag(line, "--align-file", options.AlignmentPath)
	flag(line, "--mdoc", options.MdocPath)
	flag(line, "--tilt-com", options.TiltComPath)
	flag(line, "--odd", options.OddPath)
	flag(line, "--angle-unit", options.AngleUnit)
	flag(line, "--align", options.Alignment)
	optional := func(name string, value *float64) {
		if value != nil {
			flag(line, name, fmt.Sprint(*value))
		}
	}
	optional("--tilt-axis", options.TiltAxis)
	optional("--tilt-offset", options.TiltOffset)
	optional("--x-axis-tilt", options.XAxisTilt)
	optional("--z-shift", options.ZShift)
	flag(line, "--bin", options.Bin)
	flag(line, "--pixel-size", options.PixelSize)
	flag(line, "--counts", options.Counts)
	flag(line, "--hot-pixels", options.HotPixels)
	flag(line, "--dark-views", options.DarkViews)
	flag(line, "--insist", options.Insist)
	if options.DoseWeight {
		flag(line, "--dose-weight", true)
		flag(line, "--dose", options.DosePerView)
	}
}

func (line *commandLine) addGeometry(settings recon.Settings) {
	flag(line, "--filter", settings.Filter)
	flag(line, "--thickness", settings.Thickness)
	flag(line, "--flip-angles", settings.FlipAngles)
	flag(line, "--origin", settings.Origin)
	flag(line, "--exclude", ViewList(settings.Exclude))
	if region := settings.Region; region != (recon.Region{}) {
		flag(line, "--region", fmt.Sprintf("%d,%d,%d,%d", region.X, region.Y, region.Width, region.Height))
	}
}

func (line *commandLine) addTraining(settings recon.Settings, mask *Mask) {
	flag(line, "--preset", settings.Preset)
	flag(line, "--steps", settings.Steps)
	flag(line, "--seed", settings.Seed)
	flag(line, "--hold-out", settings.HoldOut)
	flag(line, "--network", settings.Network)
	flag(line, "--recipe", settings.Recipe)
	flag(line, "--channels", settings.Channels)
	flag(line, "--depth", settings.Depth)
	flag(line, "--patch", settings.Patch)
	if mask != nil {
		flag(line, "--mask", mask.Path)
	}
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

var (
	plainWord = regexp.MustCompile(`^[\w./:-]+$|^[\d,-]+$`)
	// unprintable matches control characters, those that turn text round, and bytes that aren't UTF-8.
	unprintable = regexp.MustCompile(`[\p{Cc}\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}\x{fffd}]`)
)

// quote keeps a word literal in PowerShell on Windows, and in a POSIX shell elsewhere.
// What a terminal would obey when it is pasted is spelled out.
func quote(word, system string) string {
	switch {
	case system == "windows" && unprintable.MatchString(word):
		word = regexp.MustCompile("[`$\"“”„]").ReplaceAllString(word, "`$0")
		return `"` + unprintable.ReplaceAllStringFunc(word, func(letter string) string { return fmt.Sprintf("$([char]%d)", []rune(letter)[0]) }) + `"`
	case unprintable.MatchString(word):
		word = strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(word)
		return "$'" + unprintable.ReplaceAllStringFunc(word, func(letter string) string {
			return strings.ReplaceAll(fmt.Sprintf(" % x", letter), " ", `\x`) // Bytes mean the same in any locale.
		}) + "'"
	case system == "windows" && (!plainWord.MatchString(word) || strings.Contains(word, ",")):
		return "'" + regexp.MustCompile("['‘’‚‛]").ReplaceAllString(word, "$0$0") + "'"
	case plainWord.MatchString(word):
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
