package main

import (
	"os"
	"os/exec"
	"slices"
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

// floors lists every package from the bottom up. A name is under recon/internal unless it starts with a slash,
// and then a star takes in all that lies under it. A package imports none from a floor above its own.
var floors = []string{
	"/docs /mrcio* /resources /recon/evidence /recon/setting machine parallel simd",
	"/recon/fft /recon/locate conv imageops opentest",
	"engine phantom unet",
	"tomo",
	"align ctf ddw discover movie",
	"/recon/measure /recon/model clean prepare verify",
	"reconcile",
	"/recon",
	"/recon/batch /recon/benchmark /recon/exchange /recon/pretrain /recon/record /recon/setting/settingtest",
	"/viewer*",
	"/gui/internal*",
	"/gui",
	"/cmd*",
}

// floor returns a package's index in floors, or -1.
func floor(path string) int {
	path = strings.TrimPrefix("/"+strings.TrimPrefix(path, module), "/recon/internal/")
	return slices.IndexFunc(floors, func(names string) bool {
		return slices.ContainsFunc(strings.Fields(names), func(name string) bool {
			root, takesAll := strings.CutSuffix(name, "*")
			return path == root || takesAll && strings.HasPrefix(path, root+"/")
		})
	})
}

// mayImport also keeps the toolkit out of all that is tested with no display.
func mayImport(importer, imported string) bool {
	switch {
	case imported == "fyne.io/fyne/v2/app":
		return importer == module+"cmd/unwedge"
	case strings.HasPrefix(imported, "fyne.io/"):
		return floor(importer) >= floor(module+"gui/internal") && importer != module+"gui/internal/session"
	}
	return !strings.HasPrefix(imported, module) || floor(imported) <= floor(importer)
}

// The simulator lies below the projector, so that it stays an independent check.
func TestImportsRunDownward(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		importer := line[0]
		if floor(importer) < 0 {
			t.Errorf("%s has no floor; give it one here, and a line in docs/architecture.md", importer)
			continue
		}
		for _, imported := range line[1:] {
			if !mayImport(importer, imported) {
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
