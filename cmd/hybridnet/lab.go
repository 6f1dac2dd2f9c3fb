package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"

	"github.com/hybridnet-go/lab/internal/lab"
	"github.com/hybridnet-go/lab/internal/setup"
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

The first start builds the kernel and, unless there is one on PATH, installs a
private Jupyter. Later starts take seconds and need no network.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stderr := cmd.Context(), cmd.ErrOrStderr()
			s, err := setup.New(ctx, stderr)
			if err != nil {
				return err
			}
			if cu {
				if err := s.UseCU(); err != nil {
					return err
				}
			}
			server, err := lab.NewServer(labTarget(args, s.Module))
			if err != nil {
				return err
			}
			server.Port, server.NoBrowser = int(port), noBrowser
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
	cmd.Flags().BoolVar(&cu, "cu", false, "build cells with -tags cuda, to reach the GPU through gorgonia.org/cu (needs gcc and cuda.h)")
	return cmd
}

func labTarget(args []string, module string) string {
	if len(args) > 0 {
		return args[0]
	}
	quickstart := filepath.Join(module, "notebooks", "01-quickstart.ipynb")
	if _, err := os.Stat(quickstart); err != nil {
		return "."
	}
	return quickstart
}

// buildGopls adds completion while the user already works. Its failure is no
// reason to stop.
func buildGopls(ctx context.Context, s *setup.Setup, w io.Writer) {
	if s.Has(setup.Gopls) {
		return
	}
	fmt.Fprintln(w, "Building gopls, for completion and hover. Cells run meanwhile.")
	switch err := s.Build(ctx, setup.Gopls); {
	case err == nil:
		fmt.Fprintln(w, "gopls is ready. New kernels use it; restart a running one to have it there.")
	case ctx.Err() == nil:
		fmt.Fprintf(w, "Going on without completion and hover: %v\n", err)
	}
}
