// Package docs is the manual, built into the desktop program so that it opens with no network.
package docs

import "embed"

// Files holds the pages, in Markdown, and their images.
//
//go:embed *.md images
var Files embed.FS
