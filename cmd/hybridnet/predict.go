package main

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/train/score"
)

func predictCommand() *cobra.Command {
	var f datasets.File
	var output string
	var level float64
	cmd := &cobra.Command{
		Use:   "predict MODEL [FILE]",
		Short: "Predict every row of a data file with a saved model",
		Long: "Predict every row of a data file with a saved model, matching its columns by name.\n" +
			"If FILE is - or is left out, the rows come from standard input.\n" +
			"The predictions are printed as CSV. Warnings, and the score if the file has the target, " +
			"go to standard error.\n" +
			"A regression with a Head or members also gets deviations, intervals and any quantiles; " +
			"with --level, any regression does.",
		Args: cobra.MatchAll(cobra.RangeArgs(1, 2), func(*cobra.Command, []string) error {
			if level > 0 && level < 1 {
				return nil
			}
			return fmt.Errorf("--level is %v; give a number between 0 and 1, such as 0.9", level)
		}),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.Path = append(args, "-")[1]
			if err := checkNotAmong("the predictions", output, args[0], f.Path, f.LabelsPath); err != nil {
				return err
			}
			m, err := hybridnet.Load(args[0])
			var p *hybridnet.Predictions
			if err == nil {
				p, err = predictWhole(cmd, m, f)
			}
			if err != nil {
				return withFlags(errors.New(strings.TrimPrefix(err.Error(), "hybridnet: ")), cmd)
			}
			var spread []column
			asked := cmd.Flags().Changed("level")
			if asked || len(m.Targets) > 0 && (m.Run.Head != nil || len(m.Members) > 0) {
				spread, err = uncertainty(m, p, level)
			}
			if err != nil {
				why := strings.TrimPrefix(err.Error(), "hybridnet: ")
				if asked {
					return fmt.Errorf("--level: %s", why)
				}
				p.Notes = append(p.Notes, "there are no intervals: "+why)
			}
			write := func(w io.Writer) error { return writePredictions(w, m, p, spread) }
			if output == "" {
				err = write(cmd.OutOrStdout())
			} else {
				err = store.Replace(output, write)
			}
			if err != nil {
				return fmt.Errorf("writing %s: %w", cmp.Or(output, "the predictions"), err)
			}
			printScore(cmd.ErrOrStderr(), p)
			return nil
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the predictions to this `file`")
	cmd.Flags().Float64Var(&level, "level", score.Level, "write a regression's intervals of this `probability`")
	readingFlags(cmd.Flags(), &f)
	return cmd
}

// predictWhole predicts every row. Standard input or a pipe is first copied to a file, which can be read twice.
func predictWhole(cmd *cobra.Command, m *hybridnet.Model, f datasets.File) (*hybridnet.Predictions, error) {
	ctx := data.Whole(cmd.Context())
	name, stream := "standard input", cmd.InOrStdin()
	if f.Path != "-" {
		if info, err := os.Stat(f.Path); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
			return m.Evaluate(ctx, f)
		}
		pipe, err := os.Open(f.Path)
		if err != nil {
			return nil, err
		}
		defer pipe.Close()
		name, stream = filepath.Base(f.Path), pipe
	} else if file, ok := stream.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return nil, errors.New("name a file to predict, or pipe its rows in")
	}
	folder, err := os.MkdirTemp("", "hybridnet-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	f.Path = filepath.Join(folder, name)
	copied := make(chan error, 1)
	go func() {
		copied <- store.Replace(f.Path, func(w io.Writer) error {
			_, err := io.Copy(w, stream)
			return err
		})
	}()
	select {
	case <-ctx.Done(): // a read cannot be cancelled
		return nil, ctx.Err()
	case err = <-copied:
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return m.Evaluate(ctx, f)
}

// checkNotAmong refuses an output file that is one of the inputs.
func checkNotAmong(what, output string, inputs ...string) error {
	written, absent := os.Stat(output)
	for _, input := range inputs {
		read, err := os.Stat(input)
		if absent == nil && err == nil && os.SameFile(read, written) {
			return fmt.Errorf("%s would replace %s; name another file to write", what, input)
		}
	}
	return nil
}

// A column is a number for each row, beside a regression's values.
type column struct {
	name   string
	values mat.Vector
}

// uncertainty returns each target's deviation and interval, and the quantiles that its head predicts.
func uncertainty(m *hybridnet.Model, p *hybridnet.Predictions, level float64) (columns []column, err error) {
	low, high, err := p.Interval(level)
	if err != nil {
		return nil, err
	}
	deviation, err := p.Deviation()
	if err != nil {
		return nil, err
	}
	kinds, matrices := []string{"sd", "low", "high"}, []*mat.Dense{deviation, low, high}
	for _, probability := range describe.Levels(m.Run) {
		quantile, err := p.Quantile(probability)
		if err != nil {
			return nil, err
		}
		kinds, matrices = append(kinds, fmt.Sprint("q", probability)), append(matrices, quantile)
	}
	for j, target := range m.Targets {
		for k, kind := range kinds {
			columns = append(columns, column{kind + "(" + describe.Line(target) + ")", matrices[k].ColView(j)})
		}
	}
	return columns, nil
}

// writePredictions writes a line for each row: its number from 1 or its image, and then
// its class and each class's probability, or its values and their spread.
func writePredictions(w io.Writer, m *hybridnet.Model, p *hybridnet.Predictions, spread []column) error {
	out := csv.NewWriter(w)
	line := []string{"row"}
	if p.Files != nil {
		line[0] = "file"
	}
	for _, target := range m.Targets {
		line = append(line, describe.Cell(target))
	}
	if len(m.Classes) > 0 {
		line = append(line, "prediction")
	}
	for _, class := range m.Classes {
		line = append(line, "p("+describe.Line(class)+")")
	}
	for _, c := range spread {
		line = append(line, c.name)
	}
	bits := 64 // a value's common part must not crowd out its digits
	if len(m.Classes) > 0 {
		bits = 32
	}
	for i, row := range p.Rows {
		if err := out.Write(line); err != nil {
			return err
		}
		values := p.Values.RawRowView(i)
		line = append(line[:0], strconv.Itoa(row+1))
		if p.Files != nil {
			line[0] = describe.Cell(p.Files[row])
		}
		if len(m.Classes) > 0 {
			line = append(line, describe.Cell(m.Classes[describe.Answer(m, values)]))
		}
		for _, x := range values {
			line = append(line, strconv.FormatFloat(x, 'g', -1, bits))
		}
		for _, c := range spread {
			line = append(line, strconv.FormatFloat(c.values.AtVec(i), 'g', -1, bits))
		}
	}
	return out.WriteAll([][]string{line})
}

func printScore(w io.Writer, p *hybridnet.Predictions) {
	for _, note := range p.Notes {
		fmt.Fprintln(w, describe.Line(data.Sentence(note)))
	}
	scored := 0
	for i := range p.Rows {
		if p.Labels != nil && p.Labels[i] >= 0 || p.Y != nil && !floats.HasNaN(p.Y.RawRowView(i)) {
			scored++
		}
	}
	rows := fmt.Sprintf("Rows predicted: %d", len(p.Rows))
	if scored > 0 && scored < len(p.Rows) {
		rows += fmt.Sprintf(", of which %d can be scored", scored)
	}
	switch s := p.Score; {
	case math.IsNaN(s.Loss):
		fmt.Fprintf(w, "%s. None can be scored.\n", rows)
	case p.Y != nil:
		fmt.Fprintf(w, "%s. %s\n", rows, regressionScores(s))
	default:
		fmt.Fprintf(w, "%s. Accuracy %.2f%%, loss %.4f.\n", rows, 100*s.Accuracy, s.Loss)
	}
}

// regressionScores leaves out those that the model or the rows do not have.
func regressionScores(s hybridnet.Score) string {
	var parts []string
	for _, metric := range []hybridnet.Metric{hybridnet.RMSE, hybridnet.MAE, hybridnet.R2, hybridnet.LogLikelihood} {
		if !math.IsNaN(s.Of(metric)) {
			parts = append(parts, fmt.Sprintf("%s %.6g", metric, s.Of(metric)))
		}
	}
	text := strings.Join(parts, ", ") + "."
	if !math.IsNaN(s.Coverage) {
		text += fmt.Sprintf(" The %v%% intervals cover %.1f%%.", 100*score.Level, 100*s.Coverage)
	}
	return text
}
