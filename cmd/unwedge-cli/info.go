package main

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio"
)

func newInfoCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "info FILE",
		Short: "Describe an MRC file",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			header, err := mrcio.ReadHeader(args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(map[string]int{"nx": header.NX, "ny": header.NY, "nz": header.NZ, "mode": header.Mode})
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%d x %d x %d, mode %d\n", header.NX, header.NY, header.NZ, header.Mode)
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
