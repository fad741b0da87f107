package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const headingKey = "heading"

// setHeading lists some of a command's flags under a heading in its help.
func setHeading(cmd *cobra.Command, heading string, flags ...string) {
	for _, flag := range flags {
		cobra.CheckErr(cmd.Flags().SetAnnotation(flag, headingKey, []string{heading}))
	}
}

// useHeadings makes the help group each command's flags under headings, in the order in which they were registered.
func useHeadings(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		cmd.Flags().SortFlags = false
	}
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), "Flags:\n{{.LocalFlags.FlagUsages", "{{flagsByHeading .Flags", 1))
}

func init() {
	cobra.EnableCommandSorting = false
	cobra.AddTemplateFunc("flagsByHeading", flagsByHeading)
}

func flagsByHeading(flags *pflag.FlagSet) string {
	var headings []string
	sets := map[string]*pflag.FlagSet{}
	flags.VisitAll(func(flag *pflag.Flag) {
		heading := cmp.Or(strings.Join(flag.Annotations[headingKey], ""), "Flags")
		if sets[heading] == nil {
			headings = append(headings, heading)
			sets[heading] = &pflag.FlagSet{}
		}
		sets[heading].AddFlag(flag)
	})
	var text string
	for _, heading := range headings {
		text += heading + ":\n" + sets[heading].FlagUsages() + "\n"
	}
	return text
}
