package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hybridnet-go/lab/internal/jupyter/doctor"
)

func doctorCommand() *cobra.Command {
	var onlyGPUs bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what was found, and what to do about what was not",
		Long: `Doctor looks at Go, the library, the kernel's tools, Jupyter, the processor, the
GPUs, the store and the data sets. It trains a few small nets on each GPU and on
the CPU, and compares them. It installs and downloads nothing.

It exits with status 1 if it finds a problem. What lab, report or a fit would
fetch by themselves is listed as absent, and is not a problem.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			healthy := true
			for finding := range doctor.Examine(cmd.Context(), onlyGPUs) {
				if err := cmd.Context().Err(); err != nil {
					return err
				}
				fmt.Fprintln(cmd.OutOrStdout(), finding)
				healthy = healthy && finding.State != doctor.Problem
			}
			if !healthy {
				return errors.New(`the lines marked "problem" need your attention`)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&onlyGPUs, "gpu", false,
		"look only at the GPUs, as on a compute node; having none is then a problem")
	return cmd
}
