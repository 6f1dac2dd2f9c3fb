package parquet_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	_ "github.com/hybridnet-go/lab/datasets/parquet"
)

func Example() {
	d, err := datasets.Load(context.Background(), datasets.File{Path: "testdata/snappy.parquet", Target: "y"})
	if err != nil {
		panic(err)
	}
	fmt.Println(d.Format, len(d.Columns), d.Classes)
	// Output: Parquet 12 [a b]
}

func TestAFileOfArrowsReadsAsItsCSVDoes(t *testing.T) {
	want, err := datasets.Load(t.Context(), datasets.File{Path: "testdata/plain.csv"})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"snappy", "spark"} {
		got, err := datasets.Load(t.Context(), datasets.File{Path: "testdata/" + name + ".parquet"})
		if err != nil {
			t.Fatal(err)
		}
		gotRows, wantRows := fmt.Sprint(mat.Formatted(got.Train.X)), fmt.Sprint(mat.Formatted(want.Train.X))
		if !reflect.DeepEqual(got.Decisions, want.Decisions) || gotRows != wantRows {
			t.Errorf("%s gives\n%v\n%s\nand the CSV\n%v\n%s", name, got.Decisions, gotRows, want.Decisions, wantRows)
		}
	}
}

func TestDamageIsAnErrorAndNoPanic(t *testing.T) {
	whole, err := os.ReadFile("testdata/snappy.parquet")
	if err != nil {
		t.Fatal(err)
	}
	load := func(content []byte) error {
		path := filepath.Join(t.TempDir(), "damaged.parquet")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := datasets.Load(t.Context(), datasets.File{Path: path})
		return err
	}
	if err := load(whole[:len(whole)/2]); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("half a file gives %v", err)
	}
	rng, refused := rand.New(rand.NewPCG(1, 2)), 0
	for range 200 {
		content := append([]byte{}, whole...)
		content[4+rng.IntN(len(content)-4)] ^= 1 << rng.IntN(8)
		if load(content) != nil {
			refused++
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}
