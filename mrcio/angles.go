package mrcio

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// ReadAngles reads tilt angles in degrees, in stack order: one a line, or all on
// one line. Titles, comments and further columns are passed over.
func ReadAngles(path string) ([]float64, error) {
	raw, err := readText(path)
	if err != nil {
		return nil, err
	}
	angles, err := parseAngles(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return angles, nil
}

// WriteAngles saves tilt angles in degrees, one a line, replacing path atomically.
func WriteAngles(path string, angles []float64) error {
	return safefile.Write(path, func(w io.Writer) error {
		for _, angle := range angles {
			if _, err := fmt.Fprintf(w, "%.4f\n", angle); err != nil {
				return err
			}
		}
		return nil
	})
}

// FindAngles returns the path of the angle file beside a stack. A refined .tlt
// comes before a nominal .rawtlt, and the stack's own name before tilt_angles.txt.
func FindAngles(stackPath string) (string, error) {
	folder, name := filepath.Split(stackPath)
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	var names []string
	for _, ending := range []string{".tlt", "_TLT.txt", ".rawtlt"} {
		names = append(names, stem+ending, strings.TrimSuffix(stem, "_ali")+ending, name+ending)
	}
	for _, candidate := range slices.Concat(names, []string{"tilt_angles.txt"}) {
		path := filepath.Join(folder, candidate)
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s: no angle file lies beside it (looked for %s.tlt, %[2]s_TLT.txt, %[2]s.rawtlt and tilt_angles.txt)",
		stackPath, stem)
}
