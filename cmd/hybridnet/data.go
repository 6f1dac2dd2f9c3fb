package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hybridnet-go/lab/datasets"
	_ "github.com/hybridnet-go/lab/datasets/parquet" // the command reads every format
	"github.com/hybridnet-go/lab/hybridnet/viz"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/ingest"
)

func dataCommand() *cobra.Command {
	var f datasets.File
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "data FILE",
		Short: "Show how a data file is read, and what becomes of each column",
		Long: "Show how a data file is read, and what becomes of each column.\n" +
			"Each flag but --json is the field of datasets.File with that name.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.Path = args[0]
			if asJSON {
				return withFlags(printDataJSON(cmd.Context(), cmd.OutOrStdout(), f), cmd)
			}
			return withFlags(printData(cmd.Context(), cmd.OutOrStdout(), f), cmd)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	readingFlags(flags, &f)
	learningFlags(flags, &f)
	return cmd
}

// learningFlags adds the settings that say what is learned from a file, and how it is split.
func learningFlags(flags *pflag.FlagSet, f *datasets.File) {
	flags.StringSliceVar(&f.Targets, "targets", nil, "several `columns` to predict, for a regression")
	flags.StringVar(&f.Positive, "positive", "", "the `class` of two that average precision is of")
	flags.StringVar(&f.Weight, "weight", "", "a `column` that multiplies each row's training loss")
	flags.StringVar(&f.TestPath, "test-path", "", "a `file` of test rows")
	flags.StringVar(&f.TestLabelsPath, "test-labels-path", "", "a `file` of their targets")
	flags.StringVar(&f.Group, "group", "", "a `column` whose groups stay together")
	flags.StringVar(&f.Time, "time", "", "a `column` whose latest rows are tested on")
	flags.StringVar(&f.Part, "part", "", "a `column` that says train, validation or test")
	flags.StringSliceVar(&f.Numbers, "numbers", nil, "`columns` that are numbers")
	flags.StringSliceVar(&f.Categories, "categories", nil, "`columns` that are categories")
	flags.IntVar(&f.Height, "height", 0, "of the images, in `pixels`")
	flags.IntVar(&f.Width, "width", 0, "of the images, in `pixels`")
}

// readingFlags adds the settings that say how a file is written.
func readingFlags(flags *pflag.FlagSet, f *datasets.File) {
	flags.StringVar(&f.Target, "target", "", "the `column` to predict, by name or number from 1")
	flags.StringVar(&f.LabelsPath, "labels-path", "", "a `file` of the targets")
	flags.StringSliceVar(&f.Ignore, "ignore", nil, "`columns` to leave out")
	flags.StringSliceVar(&f.Missing, "missing", nil, "more `marks` of a missing value")
	flags.BoolVar(&f.AllowMissingColumns, "allow-missing-columns", false,
		"predict a file that lacks inputs, taking them for missing")
	flags.StringVar(&f.Format, "format", "", "text, xlsx, json, parquet, arff, libsvm, npy, npz, idx, images, cifar or svhn")
	flags.StringVar(&f.Encoding, "encoding", "", "of text, such as shift_jis")
	flags.StringVar(&f.Separator, "separator", "", `between cells; \t is a tab`)
	flags.StringVar(&f.Decimal, "decimal", "", `"." or ","`)
	flags.IntVar(&f.Header, "header", 0, "the `line` that names the columns; -1 for none")
	flags.IntVar(&f.Skip, "skip", 0, "`lines` at the top that are not rows")
	flags.StringVar(&f.Sheet, "sheet", "", "of a workbook")
}

var (
	fileSetting = regexp.MustCompile(`File\.((?:[A-Z][a-z]+)+)`)
	word        = regexp.MustCompile(`[A-Z][a-z]+`)
)

// withFlags adds, to an error that names settings of datasets.File, the flags that stand for them.
func withFlags(err error, cmd *cobra.Command) error {
	if err == nil {
		return nil
	}
	for _, m := range fileSetting.FindAllStringSubmatch(err.Error(), -1) {
		name := strings.ToLower(strings.Join(word.FindAllString(m[1], -1), "-"))
		if cmd.Flags().Lookup(name) != nil {
			return fmt.Errorf("%w (here %s is --%s, and so on)", err, m[0], name)
		}
	}
	return err
}

func printData(ctx context.Context, w io.Writer, f datasets.File) error {
	if _, err := datasets.Load(ctx, f); err != nil { // Describe cannot be interrupted, but finds the file read
		return errors.New(strings.TrimPrefix(err.Error(), "datasets: "))
	}
	t := viz.Describe(f)
	if t.Err != nil {
		return t.Err
	}
	t.Limit = 0
	_, err := fmt.Fprintln(w, strings.TrimRight(t.String(), "\n"))
	return err
}

// dataSummary is the JSON of the command.
type dataSummary struct {
	Rows    int             `json:"rows"`
	Task    string          `json:"task"`
	Classes map[string]int  `json:"classes"`
	Columns []data.Decision `json:"columns"`
	Image   data.Shape      `json:"image,omitzero"`
	Format  string          `json:"format"`
	Notes   []string        `json:"notes"`
}

// printDataJSON also describes a file that has too few rows to be split.
func printDataJSON(ctx context.Context, w io.Writer, f datasets.File) error {
	located, err := ingest.Locate(data.File(f))
	if err != nil {
		return err
	}
	set, _, err := ingest.Read(ctx, located)
	if err != nil {
		return fmt.Errorf("%v: %w", f, err)
	}
	rows := set.Labelled()
	s := dataSummary{
		Rows: len(rows), Task: "regression", Classes: map[string]int{}, Columns: set.Decisions, Image: set.Image,
		Format: set.Format, Notes: []string{},
	}
	for i := 0; i < len(rows) && set.Classes != nil; i++ {
		s.Task = "classification"
		s.Classes[set.Classes[set.Labels[rows[i]]]]++
	}
	split, err := set.Split(data.DefaultSplit(f.String(), set), 0)
	if err != nil {
		s.Notes = append(set.Notes, "it cannot be split: "+err.Error())
	} else {
		s.Notes = append(s.Notes, split.Notes...)
	}
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(s)
}
