package datasets_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
)

// TestPublishedFiles reads files as their makers published them, if a folder in HYBRIDNET_DATA has them under wild.
func TestPublishedFiles(t *testing.T) {
	for name, c := range map[string]struct{ target, want string }{
		"winequality-red.csv": {"quality", "11 map[3:10 4:53 5:681 6:638 7:199 8:18]"},
		"adult.test":          {"", "14 map[<=50K.:2275 >50K.:725]"},
		"keel_titanic.dat":    {"Survived", "3 map[-1.0:1490 1.0:711]"},
		"credit-g.arff":       {"class", "20 map[bad:300 good:700]"},
		"heart_scale":         {"", "13 map[+1:120 -1:150]"},
		"islr_heart.csv":      {"AHD", "13 map[No:164 Yes:139]"},
		"diagnosis.data":      {"7", "7 map[no:61 yes:59]"},
		"Raisin_Dataset.xlsx": {"Class", "7 map[0:450 1:450]"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, folder := range filepath.SplitList(os.Getenv("HYBRIDNET_DATA")) {
				path := filepath.Join(folder, "wild", name)
				if _, err := os.Stat(path); err != nil {
					continue
				}
				d, counts := load(t, datasets.File{Path: path, Target: c.target}), map[string]int{}
				for _, label := range slices.Concat(d.Train.Labels, d.Validation.Labels, d.Test.Labels) {
					counts[d.Classes[label]]++
				}
				if got := fmt.Sprint(len(d.Columns), counts); got != c.want {
					t.Errorf("got the inputs and classes %s, want %s", got, c.want)
				}
				return
			}
			t.Skipf("no folder in HYBRIDNET_DATA has wild/%s", name)
		})
	}
}
