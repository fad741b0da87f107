package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// guarded is an output that escapes control characters, so that a file's name can't command the terminal.
type guarded struct {
	out io.Writer
	// oneLine means that each write is one message. A line break in it is kept only before an indented line.
	oneLine bool
	// names escapes the line breaks and tabs in the arguments, which can't be told from those of the message itself.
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
	// Cobra's suggestions are indented, so that the guard keeps their line breaks.
	fmt.Fprintln(out, "error:", strings.NewReplacer("\n\nDid you mean", "\n  Did you mean", "?\n\t", "?\n  ").Replace(err.Error()))
}

// say prints a line of results on standard output.
func say(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.OutOrStdout(), safefile.Printable(fmt.Sprintf(format, args...)))
}

func warn(cmd *cobra.Command, message string) { cmd.PrintErrln("warning:", message) }

func printJSON[T any](cmd *cobra.Command, value T) error {
	return json.NewEncoder(cmd.OutOrStdout()).Encode(value)
}
