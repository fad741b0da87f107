package gui

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"fyne.io/fyne/v2/container"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"

	"github.com/unwedge/unwedge/docs"
	"github.com/unwedge/unwedge/recon"
)

// head starts each page of the manual, which is written to disk for a browser to show.
const head = `<!doctype html><meta charset="utf-8"><title>Unwedge</title><style>
:root{color-scheme:light dark} body{font:16px/1.5 sans-serif;max-width:60em;margin:1em auto;padding:0 1em} img{max-width:100%}
table{border-collapse:collapse} td,th{border:1px solid #8886;padding:.3em .6em;text-align:left}
pre{background:#8882;padding:.6em;overflow:auto} nav a{margin-right:.8em}
</style>`

var pageLink = regexp.MustCompile(`href="([\w-]+)\.md`)

// writeManual writes all pages into a folder as HTML, and returns the path of the page about the window.
func writeManual(folder string) (string, error) {
	pages, _ := fs.Glob(docs.Files, "*.md")      // The pattern is well formed.
	images, _ := fs.Glob(docs.Files, "images/*") // This pattern is well formed too.
	top := head + "<nav>"
	for _, page := range pages {
		top += fmt.Sprintf(`<a href="%s">%s</a> `, page, strings.TrimSuffix(page, ".md"))
	}
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithParserOptions(parser.WithAutoHeadingID()))
	if err := os.MkdirAll(filepath.Join(folder, "images"), 0o755); err != nil {
		return "", err
	}
	for _, name := range append(pages, images...) {
		contents, err := docs.Files.ReadFile(name)
		if stem, isPage := strings.CutSuffix(name, ".md"); isPage && err == nil {
			html := bytes.NewBufferString(top + "</nav>")
			err = markdown.Convert(contents, html)
			name = stem + ".html"
			contents = pageLink.ReplaceAll(html.Bytes(), []byte(`href="$1.html`))
		}
		if err := cmp.Or(err, os.WriteFile(filepath.Join(folder, name), contents, 0o644)); err != nil {
			return "", err
		}
	}
	return filepath.Join(folder, "window.html"), nil
}

// showManual opens the built-in manual in the user's browser.
func (w *window) showManual() {
	w.pool.NewLane().Submit(func(context.Context) func() {
		cache, err := os.UserCacheDir()
		var path string
		if err == nil {
			path, err = writeManual(filepath.Join(cache, "unwedge", "manual"))
		}
		return func() {
			if err == nil {
				w.status.announce("The manual is at " + path)
				err = w.app.OpenURL(&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")})
			}
			w.ui.sync()
			if err != nil {
				w.dialogs.showError(fmt.Errorf("the manual didn't open (%w); give a browser %s", err, cmp.Or(path, "the docs folder")))
			}
		}
	})
}

func (w *window) showAbout() {
	words := "Reconstructs cryo-electron tomograms, and fills their missing wedge.\n\n" +
		"DeepDeWedge is by Simon Wiedemann and Reinhard Heckel, Nature Communications 15, 8255 (2024)."
	w.dialogs.show("Unwedge "+recon.Version, container.NewVBox(newLogo(64), paragraph(words)), (*modal).closeButton)
}
