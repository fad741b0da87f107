package gui

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/unwedge/unwedge/mrcio"
)

func degrees(angle float64) string {
	return strings.NewReplacer("-0.0°", "0°", "-", "−", ".0°", "°").Replace(fmt.Sprintf("%.1f°", angle))
}

func voxelWords(volume *mrcio.Volume, noun string) string {
	if volume.VoxelSize <= 0 {
		return noun + " size unknown"
	}
	return fmt.Sprintf("%.4g Å a %s", volume.VoxelSize, noun)
}

func shapeWords(volume *mrcio.Volume) string {
	return fmt.Sprintf("%d × %d × %d", volume.NX, volume.NY, volume.NZ)
}

func durationWords(duration time.Duration) string {
	switch seconds := int(max(duration, time.Second).Round(time.Second).Seconds()); {
	case seconds < 60:
		return fmt.Sprintf("%d s", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%d min %02d s", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%d h %02d min", seconds/3600, seconds/60%60)
	}
}

// roughDuration formats an estimate, with no more precision than an estimate has.
func roughDuration(duration time.Duration) string {
	switch {
	case duration < 20*time.Second:
		return durationWords(duration)
	case duration < 95*time.Second:
		return fmt.Sprintf("%.0f s", duration.Round(5*time.Second).Seconds())
	case duration < 100*time.Minute:
		return fmt.Sprintf("%.0f min", duration.Minutes())
	case duration < 48*time.Hour:
		return fmt.Sprintf("%.1f h", duration.Hours())
	}
	return fmt.Sprintf("%.0f days", duration.Hours()/24)
}

func memoryWords(bytes int64) string {
	if bytes < 950<<20 {
		return fmt.Sprintf("%d MiB", (bytes>>20/10+1)*10)
	}
	return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
}

// fileNameFirst matches words that begin with a file's name, whose case must stay.
var fileNameFirst = regexp.MustCompile(`^\S+\.[a-z]{2}`)

func capitalised(words string) string {
	if words == "" || words[0] < 'a' || words[0] > 'z' || fileNameFirst.MatchString(words) {
		return words
	}
	return strings.ToUpper(words[:1]) + words[1:]
}

// sentence formats an error's text for a dialog. If a line begins with a file's path, the path gets a line of its own.
func sentence(message string) string {
	var lines []string
	for line := range strings.SplitSeq(message, "\n") {
		words := capitalised(strings.TrimSuffix(withoutFile(line), ".")) + "."
		if path, _ := cutFile(line); path != "" {
			words = path + "\n" + words
		}
		lines = append(lines, words)
	}
	return strings.Join(lines, "\n\n")
}

// withoutFile returns a message in the window's words, without the file's path that it begins with.
func withoutFile(message string) string {
	_, rest := cutFile(message)
	return withControls(rest)
}

func cutFile(message string) (path, rest string) {
	if before, after, named := strings.Cut(message, ": "); named && filepath.IsAbs(before) {
		return before, after
	}
	return "", message
}

// fromHome shortens a path in the user's home folder, as a shell does.
func fromHome(path string) string {
	home, _ := os.UserHomeDir() // Without one, the path stays whole.
	if rest, err := filepath.Rel(home, path); err == nil && filepath.IsLocal(rest) {
		return filepath.Join("~", rest)
	}
	return path
}

func filesWords(paths []string) string {
	if len(paths) == 1 {
		return filepath.Base(paths[0])
	}
	return fmt.Sprintf("%s and %d more", filepath.Base(paths[0]), len(paths)-1)
}

func plural(count int, one, several string) string {
	if count == 1 {
		return one
	}
	return several
}

// mapped returns the result of a function for each item.
func mapped[Item, Result any](items []Item, of func(Item) Result) (results []Result) {
	for _, item := range items {
		results = append(results, of(item))
	}
	return results
}
