package main

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/spf13/cobra"

	"github.com/hybridnet-go/lab/internal/jupyter/lab"
	"github.com/hybridnet-go/lab/internal/jupyter/setup"
)

func labCommand() *cobra.Command {
	var (
		port                   uint16
		noBrowser, verbose, cu bool
	)
	cmd := &cobra.Command{
		Use:   "lab [NOTEBOOK|FOLDER]",
		Short: "Open JupyterLab with the Go kernel, on the quickstart by default",
		Long: `Lab opens JupyterLab with a Go kernel that can import the library.

With no argument, outside a checkout, it opens the working folder's notebooks. If
there are none, it first copies the library's to a new folder, hybridnet-lab.

The first start builds the kernel and, unless there is one on PATH, installs a
private Jupyter. Later starts take seconds and need no network.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stderr := cmd.Context(), cmd.ErrOrStderr()
			s, err := cellSetup(cmd, cu)
			if err != nil {
				return err
			}
			target, err := labTarget(args, s, stderr)
			if err != nil {
				return err
			}
			server, err := lab.NewServer(target)
			if err != nil {
				return err
			}
			server.Port = int(port)
			server.NoBrowser = noBrowser
			if verbose {
				server.Log = stderr
			}
			session, err := s.Start(ctx, setup.JupyterLab, setup.Kernel{Completion: true})
			if err != nil {
				return err
			}
			defer session.Close()

			var background sync.WaitGroup
			defer background.Wait()
			building, stop := context.WithCancel(ctx)
			defer stop()
			return server.Run(ctx, session, func(address string) {
				fmt.Fprintf(cmd.OutOrStdout(), "JupyterLab is at\n\n    %s\n\nPress Ctrl-C to stop it.\n", address)
				background.Go(func() { buildGopls(building, s, stderr) })
			})
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on `PORT` (default: the first free one from 8888)")
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the address")
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "show Jupyter's and the kernel's logs")
	cuFlag(cmd, &cu)
	return cmd
}

func labTarget(args []string, s *setup.Setup, w io.Writer) (string, error) {
	switch {
	case len(args) > 0:
		return args[0], nil
	case s.InCheckout():
		return lab.Quickstart(s.Module), nil
	}
	return lab.DefaultTarget(s.Module, w)
}

// buildGopls adds completion while the user already works. Its failure is no
// reason to stop.
func buildGopls(ctx context.Context, s *setup.Setup, w io.Writer) {
	if s.Has(setup.Gopls) {
		return
	}
	fmt.Fprintln(w, "Building gopls, for completion and hover. Cells run meanwhile.")
	err := s.Build(ctx, setup.Gopls)
	switch {
	case err == nil:
		fmt.Fprintln(w, "gopls is ready. New kernels use it; restart a running one to have it there.")
	case ctx.Err() == nil:
		fmt.Fprintf(w, "Going on without completion and hover: %v\n", err)
	}
}
