package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hybridnet-go/lab/internal/jupyter/process"
	"github.com/hybridnet-go/lab/internal/model/inventory"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

func runsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List what the store holds; remove, pack or unpack runs",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, entries, err := list(cmd)
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			if asJSON {
				enc := json.NewEncoder(out)
				enc.SetIndent("", "  ")
				return enc.Encode(entries)
			}
			return printEntries(out, entries, fmt.Sprintf("%s holds %s.", s, inventory.Total(entries)))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	cmd.PersistentFlags().String("store", "", "the store's `FOLDER` (default: $HYBRIDNET_STORE, or .hybridnet)")
	cmd.AddCommand(removeCommand(), packCommand(), unpackCommand())
	return cmd
}

// storeOf returns the store that a command names. A notebook's folder stands for the store in it.
func storeOf(cmd *cobra.Command) store.Store {
	dir := cmd.Flag("store").Value.String()
	info, err := os.Stat(filepath.Join(dir, store.Beside))
	if dir != "" && err == nil && info.IsDir() {
		dir = filepath.Join(dir, store.Beside)
	}
	return store.Store(cmp.Or(dir, store.Default()))
}

func list(cmd *cobra.Command) (store.Store, []*inventory.Entry, error) {
	s := storeOf(cmd)
	if info, err := os.Stat(string(s)); err != nil || !info.IsDir() {
		return s, nil, fmt.Errorf("there is no store %s: a notebook's is in its folder, "+
			"so go there or name that with --store", s)
	}
	entries, err := inventory.List(s)
	return s, entries, err
}

func printEntries(w io.Writer, entries []*inventory.Entry, last string) error {
	if len(entries) > 0 {
		if err := inventory.Print(w, entries, time.Now()); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintln(w, last)
	return err
}

func removeCommand() *cobra.Command {
	var dry bool
	cmd := &cobra.Command{
		Use:     "remove KEY|STATE...",
		Aliases: []string{"rm"},
		Short:   "Delete runs from the store",
		Long: `Remove deletes the runs whose keys start with the given digits, and all that are in
a given state: unfinished, paused, diverged, damaged or outdated.
If any word names no run, nothing is deleted.`,
		Example: `  hybridnet runs remove 3fa81c 9b02e7
  hybridnet runs remove diverged unfinished --dry-run`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, words []string) error {
			_, entries, err := list(cmd)
			if err != nil {
				return err
			}
			going, err := inventory.Choose(entries, words)
			if err != nil {
				return err
			}
			last := "Would remove "
			if !dry {
				if err := inventory.Remove(going); err != nil {
					return err
				}
				last = "Removed "
			}
			last += inventory.Total(going) + "."
			if keys := inventory.Orphans(entries, going); keys != nil {
				last += "\nThese later stages stay, but a fit finds them only after it has trained the stage " +
					"below again: " + strings.Join(keys, " ")
			}
			return printEntries(cmd.OutOrStdout(), going, last)
		},
	}
	cmd.Flags().BoolVarP(&dry, "dry-run", "n", false, "only list what would be deleted")
	return cmd
}

func packCommand() *cobra.Command {
	var (
		output string
		set    []string
	)
	cmd := &cobra.Command{
		Use:   "pack NOTEBOOK",
		Short: "Put the runs that a notebook uses in one file, for a co-author",
		Long: `Pack runs the notebook's cells, as report --stored-only does, to learn which runs they use,
and writes those to a zip file. Nyström landmarks are training rows, and go with their models.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			n, err := readNotebook(args[0], set)
			if err != nil {
				return err
			}
			path := cmp.Or(output, strings.TrimSuffix(n.Path, filepath.Ext(n.Path))+"-runs.zip")
			if filepath.Ext(path) != ".zip" {
				return fmt.Errorf("a pack is a zip file: end %s in .zip", path)
			}
			if cmd.Flag("store").Changed {
				dir, err := filepath.Abs(string(storeOf(cmd)))
				if err != nil {
					return err
				}
				n.Env = append(n.Env, store.Variable+"="+dir)
			}
			session, err := startFor(cmd, n)
			if err != nil {
				return err
			}
			defer session.Close()
			n.StoredOnly = true
			if err := n.Execute(cmd.Context(), session, cmd.ErrOrStderr()); err != nil {
				return err
			}
			return pack(cmd, n.Used, path)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to `FILE` (default: the notebook's name with -runs.zip)")
	setFlag(cmd, &set)
	return cmd
}

func pack(cmd *cobra.Command, keys map[store.Store][]string, path string) error {
	entries, err := inventory.Find(keys)
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		return fmt.Errorf("the notebook uses no stored run, so %s was not written", path)
	}
	if err := inventory.Pack(path, entries); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s: %s.\nTo use it, in the notebook's folder: hybridnet runs unpack %s\n",
		path, inventory.Total(entries), process.ShellWord(filepath.Base(path)))
	fmt.Fprintln(cmd.ErrOrStderr(), inventory.Disclosure(entries))
	return nil
}

func unpackCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "unpack FILE",
		Short: "Add a pack's runs to the store",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s := storeOf(cmd)
			added, had, err := inventory.Unpack(args[0], s)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Added %s to %s, and left the %d that it had as they were.\n",
				describe.Plural(added, "run"), s, had)
			return nil
		},
	}
}
