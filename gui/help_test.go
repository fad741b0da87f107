package gui

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestTheWindowsPagesLeadOnlyToFilesOnDisk(t *testing.T) {
	folder := t.TempDir()
	first, err := writeManual(folder)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{first, filepath.Join(folder, "tutorial.html")} {
		page, _ := os.ReadFile(path)
		links := regexp.MustCompile(`(?:href|src)="([^"#]+)`).FindAllSubmatch(page, -1)
		for _, link := range links {
			if _, err := os.Stat(filepath.Join(folder, string(link[1]))); err != nil {
				t.Error(err)
			}
		}
		if len(links) < 10 || path == first && !bytes.Contains(page, []byte("<table>")) {
			t.Errorf("%s has %d links, or lacks its tables", path, len(links))
		}
	}
}
