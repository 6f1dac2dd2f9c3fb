package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hybridnet-go/lab/internal/model"
	"github.com/hybridnet-go/lab/internal/model/canon"
	"github.com/hybridnet-go/lab/internal/model/onnx"
	"github.com/hybridnet-go/lab/internal/model/runs"
	"github.com/hybridnet-go/lab/internal/model/store"
)

func exportCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "export MODEL",
		Short: "Write a saved model as an ONNX file",
		Long: "Write a saved model as an ONNX file, with its preprocessing.\n" +
			"A table's inputs are its raw columns by name, and the output is probabilities or values.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if output == "" {
				output = strings.TrimSuffix(args[0], filepath.Ext(args[0])) + ".onnx"
			}
			if err := checkNotAmong("the export", output, args[0]); err != nil {
				return err
			}
			m, err := model.Load(args[0], runs.Decoder())
			if _, own := errors.AsType[canon.UnknownLabel](err); own {
				err = fmt.Errorf("%s cannot be exported: %w", args[0], onnx.ErrOwnCode)
			}
			if err != nil {
				return err
			}
			if err := store.Replace(output, func(w io.Writer) error { return onnx.Write(w, m) }); err != nil {
				return fmt.Errorf("exporting %s: %w", args[0], err)
			}
			fmt.Fprintln(cmd.ErrOrStderr(), strings.TrimSpace(fmt.Sprintf("Wrote %s. %s", output, m.Warning())))
			return nil
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `file` to write (default: MODEL with the ending .onnx)")
	return cmd
}
