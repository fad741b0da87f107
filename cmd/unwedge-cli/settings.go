package main

import (
	"cmp"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
)

// choices holds the flags that come from [recon.Table].
type choices struct {
	options  recon.OpenOptions
	settings recon.Settings
	openFor  *recon.Reservation // the work that inputs are opened for
}

// within returns the settings that apply to any job of a scope.
func (c *choices) within(scope setting.Scope) setting.Table {
	return recon.Table(&c.options, &c.settings).Within(scope)
}

// settle checks the flags against each other, and applies --memory to the garbage collector.
func (c *choices) settle() error {
	if err := recon.Check(c.options, c.settings); err != nil {
		return err
	}
	keepUnder(c.settings.Memory)
	return nil
}

// keepUnder lowers the garbage collector's limit to suit a memory cap in bytes. A cap of 0 means the machine's memory.
func keepUnder(memory int64) {
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), recon.CollectorLimit(memory)))
}

// addSettings gives a command a flag for each setting, under its group's heading.
func addSettings(cmd *cobra.Command, rows ...setting.Setting) {
	for _, row := range rows {
		flag := cmd.Flags().VarPF(settingFlag{row}, row.Name, "", usageOf(row))
		flag.Annotations = map[string][]string{headingKey: {row.Group}}
		if row.Kind == "" {
			flag.NoOptDefVal = "true"
		}
		if row.Choices != nil {
			complete := cobra.FixedCompletions(row.Choices, cobra.ShellCompDirectiveNoFileComp)
			cobra.CheckErr(cmd.RegisterFlagCompletionFunc(row.Name, complete))
		}
	}
}

func usageOf(row setting.Setting) string {
	notes := []string{row.Unit}
	if row.Choices != nil || row.Kind == setting.ListKind {
		notes[0] = row.Limits()
	}
	if text := cmp.Or(row.Default, row.Unset); text != "" {
		notes = append(notes, "default: "+text)
	}
	notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" })
	if len(notes) == 0 {
		return row.Help
	}
	return row.Help + " (" + strings.Join(notes, "; ") + ")"
}

// settingFlag is a setting as a flag's value. A list grows when its flag is repeated.
type settingFlag struct{ setting.Setting }

func (f settingFlag) Type() string { return cmp.Or(f.Kind, "bool") }

func (f settingFlag) Set(text string) error {
	if f.Kind == setting.ListKind {
		text = strings.Trim(f.String()+","+strings.TrimSpace(text), ",")
	}
	return f.Setting.Set(text)
}
