package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "write testdata/flags.txt")

// What is in flags.txt is promised to users' scripts: a line may be added, but none changed or removed.
func TestFlagsAreAsRecorded(t *testing.T) {
	const path = "testdata/flags.txt"
	var got strings.Builder
	for todo := []*cobra.Command{rootCommand()}; len(todo) > 0; todo = append(todo[1:], todo[0].Commands()...) {
		fmt.Fprintln(&got, todo[0].CommandPath())
		todo[0].LocalFlags().VisitAll(func(f *pflag.Flag) {
			fmt.Fprintln(&got, todo[0].CommandPath(), strings.TrimSuffix("--"+f.Name+" -"+f.Shorthand, " -"), f.Value.Type())
		})
	}
	if *update {
		if err := os.WriteFile(path, []byte(got.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil || got.String() != strings.ReplaceAll(string(want), "\r", "") {
		t.Errorf("the flags are not those of %s (%v); if you have only added some, run this test with -update. They are:\n%s",
			path, err, &got)
	}
}
