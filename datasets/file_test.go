package datasets_test

import (
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

func write(t testing.TB, path, content string) string {
	t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(t.TempDir(), path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// csvOf returns a header and n rows.
func csvOf(header string, n int, row func(i int) string) string {
	lines := []string{header}
	for i := range n {
		lines = append(lines, row(i))
	}
	return strings.Join(lines, "\n") + "\n"
}

func load(t *testing.T, s datasets.Source) *datasets.Data {
	t.Helper()
	d, err := datasets.Load(data.Offline(t.Context()), s)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func wantRefusal(t *testing.T, s datasets.Source, words string) {
	t.Helper()
	if _, err := datasets.Load(t.Context(), s); err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

func noted(d *datasets.Data, words string) bool {
	return strings.Contains(strings.Join(d.Notes, "\n"), words)
}

func messy(t *testing.T) string {
	return write(t, "messy.csv", csvOf(",PatientID,code,day,age,city,remark,site,blank,y", 60, func(i int) string {
		age, y := fmt.Sprint(20+i%37), []string{"no", "yes"}[i%2]
		if i == 7 {
			age, y = "?", ""
		}
		return fmt.Sprintf("%d,%d,K%d,2024-01-%02d,%s,%s,seen by doctor %d today,A,,%s", i, 9000000000+i/2, i*7, 1+i%28, age,
			[]string{"Oslo", "NA", "Lima"}[i%3], i, y)
	}))
}

func TestEveryColumnGetsADecision(t *testing.T) {
	d := load(t, datasets.File{Path: messy(t)})
	want := []datasets.Decision{
		{"column 1", 0, "ignored", "row names"}, {"PatientID", 0, "ignored", "an identifier that repeats"},
		{"code", 0, "ignored", "an identifier"},
		{"day", 0, "number", "dates"}, {"age", 1, "number", ""}, {"city", 20, "category", ""},
		{"remark", 0, "ignored", "free text"}, {"site", 0, "ignored", "constant"}, {"blank", 60, "ignored", "empty"},
		{"y", 1, "target", "classes"},
	}
	if !slices.Equal(d.Decisions, want) {
		t.Errorf("got  %v\nwant %v", d.Decisions, want)
	}
	for _, words := range []string{
		`share an identifier ("PatientID") stay in one part`, "without a target are left out: 1, the first being line 9",
		`"remark" (free text)`,
	} {
		if !noted(d, words) {
			t.Errorf("the notes %q lack %q", d.Notes, words)
		}
	}
	rows := 0
	for _, part := range []datasets.Part{d.Train, d.Validation, d.Test} {
		for i, row := range part.Rows {
			city := part.X.At(i, 2)
			rows++
			if row == 7 || part.X.At(i, 1) != float64(20+row%37) || part.Labels[i] != row%2 || math.IsNaN(city) != (row%3 == 1) ||
				row%3 == 0 && city != 1 {
				t.Errorf("row %d is %v, with the label %d", row, mat.Row(nil, i, part.X), part.Labels[i])
			}
		}
	}
	if rows != 59 {
		t.Errorf("%d rows are used", rows)
	}
}

func TestDecisionsCanBeOverruled(t *testing.T) {
	path := messy(t)
	d := load(t, datasets.File{
		Path: path, Target: "AGE", Numbers: []string{"1"}, Categories: []string{"city", "site"}, Ignore: []string{"y", "day"},
	})
	if got := fmt.Sprint(d.Columns, d.Targets); got != "[{column 1 []} {city [Lima NA Oslo]} {site [A]}] [age]" {
		t.Errorf("got %s", got)
	}
	for words, f := range map[string]datasets.File{
		`but the columns are "column 1", "PatientID"`: {Target: "z"},
		"is the same in every row":                    {Target: "site"},
		"hardly classes":                              {Target: "code"},
		"has no values":                               {Target: "blank"},
		"is the target":                               {Target: "y", Ignore: []string{"y"}},
		"named in both":                               {Numbers: []string{"age"}, Ignore: []string{"age"}},
		`line 2: "city" is a column of numbers`:       {Numbers: []string{"city"}},
		"no column to learn from":                     {Ignore: []string{"day", "age", "city"}},
		"can obey only one":                           {Group: "code", Time: "day"},
		"line 3: the split goes by":                   {Group: "city"},
		"needs train, validation or test":             {Part: "site"},
		"needs numbers or dates":                      {Time: "code"},
		"too few groups":                              {Group: "site"},
		"does not exist":                              {TestPath: path + "x"},
	} {
		f.Path = path
		wantRefusal(t, f, words)
	}
}

func TestTheTaskFollowsFromTheTarget(t *testing.T) {
	for name, c := range map[string]struct {
		y       func(i int) any
		file    datasets.File
		classes int
	}{
		"two values":     {y: func(i int) any { return 0.5 + float64(i%2) }, classes: 2},
		"grades":         {y: func(i int) any { return 3 + i%6 }, classes: 6},
		"letters":        {y: func(i int) any { return i % 26 }, classes: 26},
		"counts":         {y: func(i int) any { return i * i % 97 }},
		"fractions":      {y: func(i int) any { return float64(i%5) / 4 }},
		"grades, told":   {y: func(i int) any { return i % 6 }, file: datasets.File{Numbers: []string{"y"}}},
		"grades, listed": {y: func(i int) any { return i % 6 }, file: datasets.File{Targets: []string{"y"}}},
		"quarters, told": {
			y: func(i int) any { return float64(i%5) / 4 }, file: datasets.File{Categories: []string{"y"}}, classes: 5,
		},
	} {
		c.file.Path = write(t, "t.csv", csvOf("x,y", 260, func(i int) string { return fmt.Sprintf("%d.5,%v", i, c.y(i)) }))
		if d := load(t, c.file); len(d.Classes) != c.classes || (d.Train.Y == nil) != (c.classes > 0) {
			t.Errorf("%s: the classes are %q", name, d.Classes)
		}
	}
	const y = 0.12345678901234568
	d := load(t, datasets.File{
		Path:    write(t, "t.csv", csvOf("a,x,b", 20, func(i int) string { return fmt.Sprint(y*float64(i), ",", i, ",", -i) })),
		Targets: []string{"b", "a"},
	})
	if row := float64(d.Train.Rows[3]); d.Train.Y.At(3, 0) != -row || d.Train.Y.At(3, 1) != y*row {
		t.Errorf("the targets of row %v are %v", row, d.Train.Y.RawRowView(3))
	}
}

func TestATestFileIsMatchedByName(t *testing.T) {
	f := datasets.File{
		Path: write(t, "train.csv",
			csvOf("id,x,c,y", 20, func(i int) string { return fmt.Sprintf("p%d,%d,%c,%c", i, i, 'a'+i%2, 'u'+i%2) })),
		TestPath: write(t, "test.tsv", "Y\tc\tx\tid\nv.\tnew\t50\tp1\nu.\ta\t51\tp2\nu.\ta\t52\tp3\n"),
	}
	d := load(t, f)
	if got := fmt.Sprint(mat.DenseCopyOf(d.Test.X).RawMatrix().Data, d.Test.Labels, d.Test.Rows,
		d.Columns[1].Levels); got != "[50 NaN 51 0 52 0] [1 0 0] [20 21 22] [a b]" {
		t.Errorf("got %s", got)
	}
	if !noted(d, `"new" (1 row)`) || !noted(d, `the identifier "id" repeats`) {
		t.Errorf("the notes are %q", d.Notes)
	}
	wantRefusal(t, datasets.Split{Source: f, Test: 0.3}, "has its own test rows")
	f.TestPath = write(t, "test.csv", "x,y\n1,u\n")
	wantRefusal(t, f, `lacks the columns "c"`)
	f.TestPath = write(t, "test.csv", "x,c\n1,a\n")
	wantRefusal(t, f, "no row has a target")
}

func TestArraysFindTheirLabels(t *testing.T) {
	folder, pixels := t.TempDir(), strings.Repeat("\x01\x02", 10)
	f := datasets.File{
		Path: write(t, filepath.Join(folder, "a-images-idx3-ubyte"),
			"\x00\x00\x08\x03\x00\x00\x00\x0a\x00\x00\x00\x01\x00\x00\x00\x02"+pixels),
	}
	wantRefusal(t, f, "File.LabelsPath")
	write(t, filepath.Join(folder, "a-labels-idx1-ubyte"), "\x00\x00\x08\x01\x00\x00\x00\x0a"+strings.Repeat("\x03\x07", 5))
	if d := load(t, f); d.Image != (datasets.Shape{Height: 1, Width: 2, Channels: 1}) || fmt.Sprint(d.Classes) != "[3 7]" ||
		d.Train.X.At(0, 1) != 2 {
		t.Errorf("got %+v", d)
	}
	f.LabelsPath = write(t, "one-hot.txt", strings.Repeat("0 0 1\n1 0 0\n", 5))
	if d := load(t, f); len(d.Classes) != 3 || d.Train.Labels[0] != 2-2*(d.Train.Rows[0]%2) {
		t.Errorf("got %+v", d)
	}
	f.LabelsPath = write(t, "few.txt", "a\nb\na\n")
	wantRefusal(t, f, "it has 10 rows, but its labels")
}

func TestColumnsAsPixels(t *testing.T) {
	f := datasets.File{
		Path: write(t, "t.csv", csvOf("y,a,b", 20, func(i int) string { return fmt.Sprintf("%d,0,%d", i%2, i) })), Target: "y",
		Height: 2, Width: 1,
	}
	if d := load(t, f); d.Image.Height != 2 || d.Columns != nil || d.Test.X.At(0, 1) != float64(d.Test.Rows[0]) {
		t.Errorf("got %+v", d)
	}
	wantRefusal(t, datasets.Split{Source: f, Scaling: datasets.Log}, "is images")
}

func writeImage(t *testing.T, path string, side int, c color.Color) {
	picture := image.NewRGBA(image.Rect(0, 0, side, side))
	for i := range side * side {
		picture.Set(i%side, i/side, color.Black)
		if side == 1 || i%2 == 0 {
			picture.Set(i%side, i/side, c)
		}
	}
	var content strings.Builder
	if err := png.Encode(&content, picture); err != nil {
		t.Fatal(err)
	}
	write(t, path, content.String())
}

func TestAFolderOfImages(t *testing.T) {
	f := datasets.File{Path: t.TempDir()}
	wantRefusal(t, f, "no images")
	for i := range 12 {
		writeImage(t, filepath.Join(f.Path, []string{"test", "train", "train"}[i%3], []string{"cat", "dog"}[i%2],
			fmt.Sprint(i, ".PNG")), 1, color.RGBA{200, 100, uint8(i), 255})
	}
	write(t, filepath.Join(f.Path, "train", "notes.txt"), "")
	d := load(t, f)
	if got := fmt.Sprint(d.Classes, d.Image, d.Test.Labels,
		mat.Row(nil, 1, d.Test.X)); got != "[cat dog] {1 1 3} [0 0 1 1] [200 100 6]" || !noted(d, "notes.txt") {
		t.Errorf("got %s and %q", got, d.Notes)
	}
	writeImage(t, filepath.Join(f.Path, "test", "cat", "0.PNG"), 2, color.RGBA{200, 100, 50, 255})
	wantRefusal(t, f, "set File.Height and Width")
	f.Height, f.Width = 1, 1
	if got := mat.Row(nil, 0, load(t, f).Test.X); !slices.Equal(got, []float64{100, 50, 25}) {
		t.Errorf("stripes shrink to %v", got)
	}
	write(t, filepath.Join(f.Path, "test", "cat", "huge.gif"), "GIF89a\xff\xff\xff\xff\x00\x00\x00")
	wantRefusal(t, f, "huge.gif: it claims 65535×65535 pixels")
}

func TestTheKeyIsOfTheContent(t *testing.T) {
	text := csvOf("x,z,y", 20, func(i int) string { return fmt.Sprintf("%d.5,%d,%d", i, i%7, i%2) })
	keyed := func(f datasets.File) data.Spec {
		spec, err := sources.SpecOf(f)
		if err != nil {
			t.Fatal(err)
		}
		return spec.Keyed()
	}
	path := write(t, "a.csv", text)
	first := keyed(datasets.File{Path: path})
	if moved := keyed(datasets.File{Path: write(t, "b.txt", strings.ReplaceAll(text, ",", ";")), Target: "3"}); moved != first {
		t.Errorf("the same rows have the specs %+v and %+v", first, moved)
	}
	for _, f := range []datasets.File{
		{Target: "z"}, {Ignore: []string{"z"}}, {Missing: []string{"3"}}, {Categories: []string{"z"}}, {Group: "z"}, {Time: "z"},
	} {
		f.Path = path
		if keyed(f) == first {
			t.Errorf("%#v has the key of the plain file", f)
		}
	}
	spec, _ := sources.SpecOf(datasets.File{Path: path})
	info, _ := os.Stat(path)
	write(t, path, strings.Replace(text, "3.5", "3.6", 1))
	if err := os.Chtimes(path, info.ModTime(), info.ModTime()); err != nil || keyed(datasets.File{Path: path}) == first {
		t.Errorf("an edit that keeps the size and the time keeps the key (%v)", err)
	}
	if _, err := sources.Open(t.Context(), spec, nil); err == nil || !strings.Contains(err.Error(), path+" has changed") {
		t.Errorf("the old spec opens with %v", err)
	}
}

func TestSlicesAreAMatrix(t *testing.T) {
	m := datasets.Matrix{Labels: slices.Repeat([]int{0, 1}, 5)}
	for i := range 10 {
		m.Rows = append(m.Rows, []float64{1, float64(i)})
	}
	if d := load(t, m); d.Test.X.At(0, 1) != float64(d.Test.Rows[0]) {
		t.Errorf("got %v", mat.Formatted(d.Test.X))
	}
	m.Rows[4] = nil
	wantRefusal(t, m, "row 4 of Matrix.Rows has 0 values")
}

// FuzzFile takes a file through every decision, and on to the rows that a net would get.
func FuzzFile(f *testing.F) {
	f.Add(csvOf("id,t,part,c,x,y", 12, func(i int) string {
		return fmt.Sprintf("%d,2024-1-%d,%s,%c,%d,%d", i/2, i+1, []string{"train", "train", "val", "test"}[i%4], 'a'+i%3, i*i, i%2)
	}), uint8(0))
	f.Add(strings.Repeat("1 1:2 2:1\n0 3:1\n", 6), uint8(16))
	path := filepath.Join(f.TempDir(), "t")
	f.Fuzz(func(t *testing.T, content string, options uint8) {
		file := datasets.File{Path: write(t, path, content)}
		for bit, setting := range []*string{&file.Group, &file.Time, &file.Part, &file.Target} {
			if options>>bit&1 == 1 {
				*setting = fmt.Sprint(bit + 1)
			}
		}
		if options&16 != 0 {
			file.TestPath = path
		}
		spec, err := sources.SpecOf(datasets.Split{Source: file, Folds: int(options >> 6), Scaling: datasets.Quantile})
		if err != nil {
			return
		}
		set, err := sources.Open(t.Context(), spec, nil)
		if err != nil {
			return
		}
		pre := data.NewPreprocessor(set)
		raw, row := make([]float64, set.Inputs()), make([]float32, pre.Width())
		for _, i := range slices.Concat(set.Train, set.Validation, set.Test) {
			set.Row(raw, int(i))
			if pre.Check() != nil || pre.Apply(row, raw) != nil || set.Labels[i] < 0 || int(set.Labels[i]) >= set.Outputs() {
				t.Fatalf("row %d is %v with the label %d: %v", i, raw, set.Labels[i], pre.Check())
			}
		}
	})
}

func TestALabelColumnThatIsNotLastIsNoted(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "a.csv"),
		csvOf("Label,x,z", 20, func(i int) string { return fmt.Sprintf("%d,%d.5,%d.25", i%2, i%7, i*i%11) }))
	for target, want := range map[string]bool{"": true, "z": false, "Label": false} {
		if d := load(t, datasets.File{Path: path, Target: target}); noted(d, `if it should be "Label"`) != want {
			t.Errorf("with the target %q the notes are %q", target, d.Notes)
		}
	}
}
