package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// guarded is an output that no control character of a file's name gets through.
type guarded struct {
	out io.Writer
	// oneLine says that each write is one message, whose further lines are indented.
	oneLine bool
	// names spells out the line breaks and tabs in arguments, which the text around them hides.
	names *strings.Replacer
}

func guard(out io.Writer, args []string, oneLine bool) guarded {
	var pairs []string
	for _, arg := range args {
		for _, name := range []string{arg, filepath.Base(arg)} {
			if strings.ContainsAny(name, "\n\t") && strings.TrimSpace(name) != "" {
				pairs = append(pairs, name, safefile.Printable(name))
			}
		}
	}
	return guarded{out, oneLine, strings.NewReplacer(pairs...)}
}

func (g guarded) Write(data []byte) (int, error) {
	var text strings.Builder
	for i, line := range strings.Split(g.names.Replace(string(data)), "\n") {
		switch {
		case i == 0:
		case g.oneLine && line != "" && !strings.HasPrefix(line, "  "):
			text.WriteString(safefile.Printable("\n"))
		default:
			text.WriteString("\n")
		}
		if g.oneLine {
			text.WriteString(safefile.Printable(line))
			continue
		}
		cells := strings.Split(line, "\t")
		for i, cell := range cells {
			cells[i] = safefile.Printable(cell)
		}
		text.WriteString(strings.Join(cells, "\t"))
	}
	_, err := io.WriteString(g.out, text.String())
	return len(data), err
}

// printError gives each of several joined errors a line of its own.
func printError(out io.Writer, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && errors.Join(joined.Unwrap()...).Error() == err.Error() {
		for _, part := range joined.Unwrap() {
			printError(out, part)
		}
		return
	}
	// Cobra's own layout, in which names are quoted.
	fmt.Fprintln(out, "error:", strings.NewReplacer("\n\nDid you mean", "\n  Did you mean", "?\n\t", "?\n  ").Replace(err.Error()))
}

// say prints a line of results on standard output.
func say(out io.Writer, format string, args ...any) {
	fmt.Fprintln(out, safefile.Printable(fmt.Sprintf(format, args...)))
}
