package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/recon"
)

const module = "github.com/unwedge/unwedge/"

// goList returns the words of each line that go list prints.
func goList(t *testing.T, args ...string) (lines [][]string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	cmd.Dir, cmd.Stderr = "../..", os.Stderr
	cmd.Env = append(os.Environ(), "CGO_ENABLED=1") // Or packages would hide their C.
	out, err := cmd.Output()
	must(t, err)
	for line := range strings.Lines(string(out)) {
		lines = append(lines, strings.Fields(line))
	}
	if len(lines) == 0 {
		t.Fatal("go list found no packages")
	}
	return lines
}

// floor is a package's level, or 0 if it has none. A package imports none above its own.
func floor(path string) int {
	path = strings.TrimPrefix(path, module)
	if strings.HasPrefix(path, "recon/internal/") {
		return 2
	}
	top, _, _ := strings.Cut(path, "/")
	return map[string]int{"mrcio": 1, "resources": 1, "recon": 3, "viewer": 4, "gui": 5, "cmd": 6}[top]
}

func TestImportsRunDownward(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		importer := line[0]
		if floor(importer) == 0 {
			t.Errorf("%s has no floor", importer)
		}
		for _, imported := range line[1:] {
			upward := strings.HasPrefix(imported, module) && floor(imported) > floor(importer)
			if upward || imported == "fyne.io/fyne/v2/app" && importer != module+"cmd/unwedge" {
				t.Errorf("%s must not import %s", importer, imported)
			}
		}
	}
}

func TestHeadlessProgramNeedsNoToolkitAndNoC(t *testing.T) {
	format := `{{.ImportPath}} {{if not .Standard}}{{join .CgoFiles " "}}{{end}}`
	for _, line := range goList(t, "-deps", "-f", format, "./cmd/unwedge-cli") {
		if len(line) > 1 || strings.HasPrefix(line[0], "fyne.io/") || strings.HasSuffix(line[0], "gomlx/backends/default") {
			t.Errorf("the headless program links %s", line)
		}
	}
}

func TestOneVersion(t *testing.T) {
	if got := succeed(t, "--version").stdout; !strings.Contains(got, recon.Version) {
		t.Errorf("--version prints %q", got)
	}
}
