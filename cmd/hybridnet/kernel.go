package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hybridnet-go/lab/internal/jupyter/setup"
)

func kernelCommand() *cobra.Command {
	var cu bool
	cmd := &cobra.Command{
		Use:   "kernel",
		Short: "Register the Go kernel for VS Code, JupyterHub or a Jupyter of your own",
		Long: `Kernel builds the Go kernel and lists it, as "Go (hybridnet)", among your own
Jupyter kernels. Lab and report do not need this.

Run it again after an upgrade of Go or of this command, or if the library has moved.
To take the kernel off the list, delete the folder that this prints.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stderr := cmd.Context(), cmd.ErrOrStderr()
			s, err := cellSetup(cmd, cu)
			if err != nil {
				return err
			}
			dir, err := s.Register(ctx)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Registered the kernel \"Go (hybridnet)\" in %s\n", dir)
			buildGopls(ctx, s, stderr)
			return ctx.Err()
		},
	}
	cuFlag(cmd, &cu)
	return cmd
}

func cuFlag(cmd *cobra.Command, cu *bool) {
	cmd.Flags().BoolVar(cu, "cu", false,
		"build cells with -tags cuda, to reach the GPU through gorgonia.org/cu (needs gcc and cuda.h)")
}

func cellSetup(cmd *cobra.Command, cu bool) (*setup.Setup, error) {
	s, err := setup.New(cmd.Context(), cmd.ErrOrStderr())
	if err == nil && cu {
		err = s.UseCU()
	}
	return s, err
}
