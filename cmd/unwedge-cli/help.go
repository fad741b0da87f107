package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const headingKey = "heading"

// addFlags registers groups of flags, and lists them in the help under one heading.
func addFlags(cmd *cobra.Command, heading string, groups ...func(*cobra.Command)) {
	earlier := map[*pflag.Flag]bool{}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { earlier[flag] = true })
	for _, register := range groups {
		register(cmd)
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !earlier[flag] {
			cobra.CheckErr(cmd.Flags().SetAnnotation(flag.Name, headingKey, []string{heading}))
		}
	})
}

// useHeadings makes the help keep commands and flags in the order of their registration, most useful first.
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
			headings, sets[heading] = append(headings, heading), &pflag.FlagSet{}
		}
		sets[heading].AddFlag(flag)
	})
	var text string
	for _, heading := range headings {
		text += heading + ":\n" + sets[heading].FlagUsages() + "\n"
	}
	return text
}
