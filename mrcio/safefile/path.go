package safefile

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Resolve returns the absolute name, without links, of a file that need not exist yet.
func Resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}

// Relative returns a file's path relative to a folder, with slashes, so that the two can move together. It stays absolute only between
// drives on Windows.
func Relative(folder, path string) string {
	folder, folderErr := filepath.Abs(folder)
	absolute, pathErr := filepath.Abs(path)
	if folderErr != nil || pathErr != nil {
		return filepath.ToSlash(path)
	}
	relative, err := filepath.Rel(folder, absolute)
	if err != nil {
		return filepath.ToSlash(absolute)
	}
	// If the folder was reached through a link, ".." leads to its real parent, so the path must start from there.
	if parent := Resolve(filepath.Dir(absolute)); Resolve(filepath.Join(Resolve(folder), filepath.Dir(relative))) != parent {
		if direct, err := filepath.Rel(Resolve(folder), filepath.Join(parent, filepath.Base(absolute))); err == nil {
			relative = direct
		}
	}
	return filepath.ToSlash(relative)
}

// Shareable is [Relative] for a path that will be sent to others. If the path would show the name of the user's home folder, it starts
// from "~" instead.
func Shareable(folder, path string) string {
	relative := Relative(folder, path)
	home, err := os.UserHomeDir()
	if err == nil && filepath.Dir(home) != home {
		absolute, _ := filepath.Abs(path) // This fails only if the working folder was deleted.
		for _, home := range []string{filepath.Clean(home), Resolve(home)} {
			for _, file := range []string{absolute, filepath.Join(Resolve(filepath.Dir(absolute)), filepath.Base(absolute))} {
				rest, inHome := strings.CutPrefix(filepath.ToSlash(file), filepath.ToSlash(home)+"/")
				if inHome && strings.HasSuffix("/"+relative, "/"+filepath.Base(home)+"/"+rest) {
					return "~/" + rest
				}
			}
		}
	}
	if strings.HasPrefix(relative, "~/") {
		return "./" + relative
	}
	return relative
}

// Absolute undoes [Relative] and [Shareable].
func Absolute(folder, path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[1:])
	}
	switch {
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	case !filepath.IsLocal(path):
		folder = Resolve(folder)
	}
	return filepath.Join(folder, path)
}

// Path is a file's name in a form that JSON keeps, even if it isn't UTF-8. Each stray byte is
// written as a NUL, which no name holds, and two hexadecimal digits.
type Path string

// MarshalText escapes the bytes that aren't UTF-8.
func (p Path) MarshalText() ([]byte, error) {
	return escape(string(p), "\x00%02x", func(rune) bool { return false }), nil
}

// UnmarshalText undoes [Path.MarshalText].
func (p *Path) UnmarshalText(text []byte) error {
	parts := strings.Split(string(text), "\x00")
	for i, part := range parts[1:] {
		value, err := strconv.ParseUint(part[:min(2, len(part))], 16, 8)
		if err != nil || len(part) < 2 {
			return fmt.Errorf("%q is no name of a file", text)
		}
		parts[i+1] = string([]byte{byte(value)}) + part[2:]
	}
	*p = Path(strings.Join(parts, ""))
	return nil
}

// Printable escapes control characters as JSON does, and bytes that aren't UTF-8 as in \xe9. A file's name may contain any of them, and
// a terminal would obey them.
func Printable(text string) string {
	return string(escape(text, `\x%02x`, func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }))
}

// escape writes each byte that isn't UTF-8 in strayFormat, and each unwanted character as its \u code.
func escape(text, strayFormat string, unwanted func(rune) bool) (escaped []byte) {
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			escaped = fmt.Appendf(escaped, strayFormat, text[0])
		case unwanted(r):
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		default:
			escaped = append(escaped, text[:size]...)
		}
		text = text[size:]
	}
	return escaped
}

// AsText keeps a spreadsheet from taking a cell for a formula.
func AsText(cell string) string {
	if cell != "" && strings.ContainsAny(cell[:1], "=+-@\t\r") {
		return "'" + cell
	}
	return cell
}
