package locate

import (
	"os"
	"path/filepath"
	"strings"
)

// WarpAngles reports whether a stack is one that Warp made for other programs to align, or was made from such a stack.
// Those lie in tiltstack/NAME, or in a folder within it. The list is the path of the angles that Warp wrote there, which may be gone.
func WarpAngles(stack string) (list string, isWarps bool) {
	paths := []string{stack}
	if target, err := filepath.EvalSymlinks(stack); err == nil {
		paths = append(paths, target)
	}
	for _, path := range paths {
		folder, _ := filepath.Abs(filepath.Dir(path)) // With no working directory, no name is known.
		for _, folder := range []string{folder, filepath.Dir(folder)} {
			if isWarpsFolder(folder) {
				return filepath.Join(folder, filepath.Base(folder)+".rawtlt"), true
			}
		}
	}
	return "", false
}

// isWarpsFolder reports whether a folder is Warp's tiltstack/NAME. Anyone may choose those names, so it also
// needs the series' .xml, or both of the files that Warp writes there.
func isWarpsFolder(folder string) bool {
	stacks, name := filepath.Dir(folder), filepath.Base(folder)
	if !strings.EqualFold(filepath.Base(stacks), "tiltstack") {
		return false
	}
	stem := filepath.Join(folder, name)
	return exists(filepath.Join(filepath.Dir(stacks), name+".xml")) || exists(stem+".st") && exists(stem+".rawtlt")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
