//go:build unix

package main

import (
	"fmt"
	"strconv"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/check/bench/madeup"
	"github.com/hybridnet-go/lab/internal/check/bench/spent"
)

// scale times Auto on made-up tables of the given numbers of rows.
func scale(sizes []string) error {
	for _, size := range sizes {
		rows, err := strconv.Atoi(size)
		if err != nil || rows < 1 {
			return fmt.Errorf("%q is no number of rows", size)
		}
		ours, err := fit(hybridnet.Auto(madeup.Regression(madeup.Friedman(rows, 20, "rows"))))
		if err != nil {
			return err
		}
		fmt.Printf("%d rows: RMSE %.4f, %.1f s, and at most %.2f GB so far\n", rows, ours.Loss, ours.Seconds,
			spent.Gigabytes())
	}
	return nil
}
