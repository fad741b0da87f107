// Package resources holds the files that are built into the desktop program.
package resources

import _ "embed"

// Icon is the program's icon as a PNG of 256 x 256, rendered from icon.svg.
//
//go:embed icon.png
var Icon []byte
