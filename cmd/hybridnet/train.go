package main

import (
	"github.com/spf13/cobra"

	"github.com/hybridnet-go/lab/internal/search/cluster"
)

func trainCommand() *cobra.Command {
	var t cluster.Train
	cmd := &cobra.Command{
		Use:   "train PLAN",
		Short: "Fit the runs of a plan that a notebook wrote, or a share of them",
		Long: `Train fits the runs that nb.Plan wrote to PLAN, so that the notebook finds them in the store.
Those that are there already are not trained again, and one that was cut short goes on.

A run that fails does not stop the others, but makes the exit status 1.`,
		Example: `  hybridnet train thesis.plan --detach
  hybridnet train thesis.plan --shard 2/4
  hybridnet train thesis.plan --status --json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return t.Run(cmd.Context(), args[0], cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().AddGoFlagSet(t.Flags())
	cmd.Flag(cluster.ArraysFlag).Hidden = true
	return cmd
}
