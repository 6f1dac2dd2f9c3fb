package hybridnet_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

func ExampleReadPredictions() {
	ctx := context.Background()
	folder, _ := os.MkdirTemp("", "predictions")
	defer os.RemoveAll(folder)

	// Another tool would read the file that Data.Save writes. This one says that nobody survived.
	rows, err := datasets.Load(ctx, datasets.Titanic)
	if err != nil {
		log.Print(err)
		return
	}
	answers := []byte("row,prediction\n")
	for _, row := range rows.Test.Rows {
		answers = fmt.Appendf(answers, "%d,no\n", row+1)
	}
	path := filepath.Join(folder, "nobody.csv")
	_ = os.WriteFile(path, answers, 0o600)

	m, err := hybridnet.ReadPredictions(ctx, datasets.Titanic, path)
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(m.Test.BalancedAccuracy, m.Test.Accuracy == m.Baseline.Accuracy)
	// Output: 0.5 true
}
