package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hybridnet-go/lab/internal/jupyter/notebook"
	"github.com/hybridnet-go/lab/internal/jupyter/parameter"
	"github.com/hybridnet-go/lab/internal/jupyter/setup"
)

func reportCommand() *cobra.Command {
	var (
		output                     string
		update, storedOnly, noCode bool
		set                        []string
	)
	cmd := &cobra.Command{
		Use:   "report NOTEBOOK",
		Short: "Run a notebook without a browser and write it as HTML, PDF, Markdown or LaTeX",
		Long: `Report runs a notebook's cells in order and writes them with their outputs, and then
how the results were made. Runs that are in the store are not trained again.

The output's extension chooses the format. HTML is one file that needs no network. PDF needs
Chromium or Chrome, on PATH or in $HYBRIDNET_CHROMIUM. Markdown and LaTeX get a folder of figures.

If a cell fails to compile, panics or exits with an error, report names it,
writes nothing and exits with status 1. Only --update changes the notebook itself.`,
		Example: `  hybridnet report notebooks/01-quickstart.ipynb
  hybridnet report draft.ipynb -o paper.pdf --no-code
  hybridnet report draft.ipynb -o executed.ipynb
  hybridnet report draft.ipynb --update
  hybridnet report notebooks/04-thesis.ipynb --set size=quick`,
		Args: cobra.MatchAll(cobra.ExactArgs(1), checkFlagGroups),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			n, err := readNotebook(args[0], set)
			if err != nil {
				return err
			}
			n.StoredOnly, n.NoCode = storedOnly, noCode
			path := n.Path
			if !update {
				path, err = n.Destination(output)
				if err != nil {
					return err
				}
			}
			if strings.EqualFold(filepath.Ext(path), ".tex") {
				n.Env = append(n.Env, parameter.VectorVariable+"=1")
			}
			session, err := startFor(cmd, n)
			if err != nil {
				return err
			}
			defer session.Close()
			if err := n.Execute(ctx, session, cmd.ErrOrStderr()); err != nil {
				return err
			}
			var warnings []string
			if update {
				err = n.Update(session)
			} else {
				warnings, err = n.Export(ctx, session, path)
			}
			if err != nil {
				return err
			}
			for _, w := range warnings {
				fmt.Fprintln(cmd.ErrOrStderr(), "Warning:", w)
			}
			fmt.Fprintln(cmd.OutOrStdout(), "Wrote", path)
			return nil
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "",
		"write to `FILE`, an .html, .pdf, .md, .tex or .ipynb (default: the notebook's name with .html)")
	cmd.Flags().BoolVar(&update, "update", false, "write the new outputs into the notebook itself")
	cmd.Flags().BoolVar(&storedOnly, "stored-only", false, "train nothing, and explain each run that the store lacks")
	cmd.Flags().BoolVar(&noCode, "no-code", false, "leave out the code, and keep the prose and the outputs")
	setFlag(cmd, &set)
	cmd.MarkFlagsMutuallyExclusive("no-code", "update")
	cmd.MarkFlagsMutuallyExclusive("output", "update")
	return cmd
}

// checkFlagGroups runs with the checks of the arguments, so that flags that conflict count as misuse.
func checkFlagGroups(cmd *cobra.Command, _ []string) error { return cmd.ValidateFlagGroups() }

func setFlag(cmd *cobra.Command, set *[]string) {
	cmd.Flags().StringArrayVar(set, "set", nil,
		"give a parameter that a cell declares with nb.Param a value, as `NAME=VALUE`; may be repeated")
}

func readNotebook(path string, set []string) (*notebook.Notebook, error) {
	n, err := notebook.Read(path)
	for i := 0; i < len(set) && err == nil; i++ {
		err = n.Set(set[i])
	}
	return n, err
}

// startFor starts a session in which n can be executed.
func startFor(cmd *cobra.Command, n *notebook.Notebook) (*setup.Session, error) {
	s, err := setup.New(cmd.Context(), cmd.ErrOrStderr())
	if err != nil {
		return nil, err
	}
	return s.Start(cmd.Context(), setup.NBConvert, setup.Kernel{OwnWorkspace: n.OwnWorkspace()})
}
