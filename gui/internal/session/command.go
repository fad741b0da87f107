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
	return strings.TrimSuffix(name, filepath.Ext(name))
}

// Command is the unwedge-cli line that makes the refined volume with the current settings.
func (s *Session) Command() string {
	var prefix string
	origin := s.Input.Origin
	if origin.Path == "" {
		prefix, origin.Path = "unwedge-cli simulate -o demo; ", filepath.Join("demo", "tilt_series.mrc")
	}
	trains := s.Model == nil || s.Training.Outcome != nil && !s.Training.Outcome.Applied || s.Training.Running() && !s.Training.applies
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
		line.addOptions(recon.OpenOptions{AnglesPath: tomograms.AnglesPath, AngleUnit: tomograms.AngleUnit, PixelSize: tomograms.PixelSize})
		line = append(line, "-o", output+"_ddw.mrc")
	} else {
		line = append(line, "-o", output+"_ddw.mrc", "--wbp-output", output+"_wbp.mrc")
		line.addOptions(origin.Options)
		line.addGeometry(s.Settings)
	}
	if s.Model != nil {
		flag(&line, "--model", s.Model.Path)
	}
	if trains {
		line.addTraining(s.job(recon.MethodDeepDeWedge).Settings, s.Mask)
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
	if options.DoseWeight {
		flag(line, "--dose-weight", true)
		flag(line, "--dose", options.DosePerView)
	}
}

func (line *commandLine) addGeometry(settings recon.Settings) {
	flag(line, "--filter", settings.Filter)
	flag(line, "--thickness", settings.Thickness)
	flag(line, "--flip-angles", settings.FlipAngles)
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
