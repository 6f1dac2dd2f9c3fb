package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/viz"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/search/cluster"
)

func trainCommand() *cobra.Command {
	var plan cluster.Train
	var file fileTraining
	fileFlags := file.flags()
	cmd := &cobra.Command{
		Use:   "train PLAN | FILE --target COLUMN",
		Short: "Fit the runs of a plan that a notebook wrote, or a model of a data file",
		Long: `Train fits the runs that nb.Plan wrote to PLAN, so that the notebook finds them in the store.
Those that are there already are not trained again, and one that was cut short goes on.
A run that fails does not stop the others, but makes the exit status 1.

With --target, --output or another of the flags of "hybridnet data", the argument is a data file.
Train then fits hybridnet.Auto to it, prints the scores, and writes the model for "hybridnet predict".`,
		Example: `  hybridnet train houses.csv --target price -o houses.safetensors
  hybridnet train thesis.plan --detach
  hybridnet train thesis.plan --shard 2/4
  hybridnet train thesis.plan --status --json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var ofFile, ofPlan string // a flag of each kind that was given
			cmd.Flags().Visit(func(f *pflag.Flag) {
				if fileFlags.Lookup(f.Name) != nil {
					ofFile = f.Name
				} else if f.Name != "store" {
					ofPlan = f.Name
				}
			})
			if ofFile != "" && ofPlan != "" {
				return fmt.Errorf("--%s is for a data file, and --%s for a plan; leave one out", ofFile, ofPlan)
			}
			if ofFile != "" {
				file.Path, file.store = args[0], cmp.Or(cmd.Flag("store").Value.String(), store.Default())
				return withFlags(file.run(cmd), cmd)
			}
			err := plan.Run(cmd.Context(), args[0], cmd.OutOrStdout(), cmd.ErrOrStderr())
			if errors.Is(err, cluster.ErrNotAPlan) {
				return fmt.Errorf("%w, or give a data file its --target", err)
			}
			return err
		},
	}
	cmd.Flags().AddGoFlagSet(plan.Flags())
	cmd.Flags().AddFlagSet(fileFlags)
	cmd.Flag(cluster.ArraysFlag).Hidden = true
	return cmd
}

// fileTraining is the train command on a data file.
type fileTraining struct {
	datasets.File
	output, store string
}

func (t *fileTraining) flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("file", pflag.ContinueOnError)
	flags.StringVarP(&t.output, "output", "o", "",
		"write the model to this `file` (default: the data file's name with .safetensors, in the working folder)")
	readingFlags(flags, &t.File)
	learningFlags(flags, &t.File)
	return flags
}

func (t *fileTraining) run(cmd *cobra.Command) error {
	if err := t.settleOutput(); err != nil {
		return err
	}
	fitter := hybridnet.Fitter{Store: t.store, Progress: logProgress(cmd.ErrOrStderr())}
	m, err := fitter.Fit(cmd.Context(), hybridnet.Auto(t.File))
	if err == nil {
		err = m.Save(t.output)
	}
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "hybridnet: "))
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\nThe model is in %s.\n", strings.TrimRight(viz.Summary(m).String(), "\n"),
		t.output)
	return err
}

// settleOutput names the model's file, and finds out before any training whether it may be written.
func (t *fileTraining) settleOutput() error {
	if t.output == "" {
		stem, _, _ := strings.Cut(filepath.Base(t.Path), ".")
		t.output = cmp.Or(stem, "model") + ".safetensors"
		if _, err := os.Lstat(t.output); err == nil {
			return fmt.Errorf("%s exists; give it to --output to replace it, or name another file", t.output)
		}
	}
	if err := checkNotAmong("the model", t.output, t.Path, t.TestPath, t.LabelsPath, t.TestLabelsPath); err != nil {
		return err
	}
	if err := store.CheckDestination(t.output); err != nil {
		return fmt.Errorf("the model cannot be written to %s: %w", t.output, err)
	}
	return nil
}

// logProgress writes a line for each member that it hears of, and then one every half minute.
func logProgress(w io.Writer) func(hybridnet.Progress) {
	const every = 30 * time.Second
	var member int
	var logged time.Time
	return func(p hybridnet.Progress) {
		if p.Member == member && time.Since(logged) < every {
			return
		}
		member, logged = p.Member, time.Now()
		text := describe.Line(p.Status)
		if text == "" {
			text = fmt.Sprintf("epoch %.1f of %d", p.Epoch, p.Run.Epochs)
		}
		if p.Member > 0 {
			text = fmt.Sprintf("[%d/%d] %s: %s", p.Member, p.Members, describe.Title(p.Run), text)
		}
		fmt.Fprintln(w, logged.Format(time.TimeOnly), text)
	}
}
