// Hybridnet opens and runs Go notebooks that use the hybridnet library.
//
// Usage:
//
//	hybridnet lab [NOTEBOOK|FOLDER]
//	hybridnet kernel
//	hybridnet report NOTEBOOK [-o FILE] [--set NAME=VALUE] [--stored-only]
//	hybridnet train PLAN [--shard I/N] [--json] [--detach]
//	hybridnet train FILE --target COLUMN [-o MODEL]
//	hybridnet runs [remove KEY... | pack NOTEBOOK | unpack FILE]
//	hybridnet data FILE
//	hybridnet predict MODEL FILE [-o FILE]
//	hybridnet export MODEL [-o FILE]
//	hybridnet doctor
//
// The manual's docs/commands.md describes each.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/hybridnet-go/lab/internal/jupyter/process"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), process.EndSignals()...)
	status := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "hybridnet",
		Short:         "Hybrid neural-kernel networks in Go notebooks",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = build.Main.Version
	}
	root.AddCommand(labCommand(), kernelCommand(), reportCommand(), trainCommand(), runsCommand(), dataCommand(),
		predictCommand(), exportCommand(), doctorCommand())
	return root
}

// run returns the exit status.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := rootCommand()
	understood := false
	root.PersistentPreRun = func(*cobra.Command, []string) { understood = true }
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "hybridnet: interrupted; run the same command to go on")
		return 130
	case !understood:
		fmt.Fprintf(stderr, "hybridnet: %v\n\n%s", err, cmd.UsageString())
		return 2
	default:
		fmt.Fprintf(stderr, "hybridnet: %v\n", err)
		return 1
	}
}
