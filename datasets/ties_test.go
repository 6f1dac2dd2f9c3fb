package datasets_test

import (
	"fmt"
	"image/color"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
)

// noise returns n rows of so many random numbers, as text.
func noise(seed uint64, n, columns int) (rows []string) {
	r := rand.New(rand.NewPCG(seed, 1))
	for range n {
		var row []string
		for range columns {
			row = append(row, fmt.Sprintf("%.4f", r.NormFloat64()))
		}
		rows = append(rows, strings.Join(row, ","))
	}
	return rows
}

func table(t *testing.T, header string, n int, row func(i int) string) datasets.File {
	return datasets.File{Path: write(t, "t.csv", csvOf(header, n, row))}
}

// partsOf returns each row's part: 0 for training, 1 for validation and 2 for testing.
func partsOf(d *datasets.Data) map[int]int {
	parts := map[int]int{}
	for part, p := range []datasets.Part{d.Train, d.Validation, d.Test} {
		for _, row := range p.Rows {
			parts[row] = part
		}
	}
	return parts
}

// straddling counts the keys whose rows are in more than one part.
func straddling(d *datasets.Data, key func(row int) int) (n int) {
	seen := map[int]int{}
	for row, part := range partsOf(d) {
		seen[key(row)] |= 1 << part
	}
	for _, parts := range seen {
		if parts&(parts-1) != 0 {
			n++
		}
	}
	return n
}

func TestIdentifiersAndCopiesCombine(t *testing.T) {
	// A patient has four rows, and every tenth patient's last is a copy of the next one's first, with another label.
	x := noise(1, 1200, 5)
	f := table(t, "patient_id,a,b,c,d,e,y", 1200, func(i int) string {
		row := i
		if i%40 == 3 {
			row++
		}
		return fmt.Sprintf("P%d,%s,%t", i/4, x[row], i/4%2 == 0)
	})
	family := func(row int) int { return row/4 - min(row/4%10, 2)%2 }
	times := make([]int, 1200)
	for fold := range 6 {
		d := load(t, datasets.Split{Source: f, Fold: fold, Folds: 5 * min(fold, 1)})
		if n := straddling(d, family); n > 0 || len(partsOf(d)) != 1200 || noted(d, "leakage") {
			t.Errorf("fold %d parts %d groups, with the notes %q", fold, n, d.Notes)
		}
		for _, row := range d.Test.Rows {
			times[row] += min(fold, 1)
		}
	}
	if slices.Min(times) != 1 || slices.Max(times) != 1 {
		t.Errorf("rows are tested in %d to %d folds", slices.Min(times), slices.Max(times))
	}
}

func TestCopiesStayTogether(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	wide, narrow, answers := noise(2, 300, 6), noise(3, 300, 2), make([]string, 300)
	for i := range answers {
		answers[i] = fmt.Sprint(r.IntN(4), ",", r.IntN(4), ",", r.IntN(4), ",", r.IntN(4), ",", r.IntN(4), ",", r.IntN(4),
			",", r.IntN(4))
	}
	for name, c := range map[string]struct {
		header string
		row    func(i int) string
	}{
		"with other labels and numbers": {
			"id,a,b,c,d,e,f,y", func(i int) string { return fmt.Sprint("r", i, ",", wide[i%300], ",", r.IntN(2)) },
		},
		"with other dates": {
			"day,a,b,c,d,e,f,y", func(i int) string { return fmt.Sprint(1990+i/300, "-01-02,", wide[i%300], ",", i%2) },
		},
		"of two inputs":               {"a,b,y", func(i int) string { return fmt.Sprint(narrow[i%300], ",", i%2) }},
		"of one input and its target": {"a,y", func(i int) string { return narrow[i%300] }},
		"of a questionnaire":          {"a,b,c,d,e,f,g,y", func(i int) string { return fmt.Sprint(answers[i%300], ",", i%2) }},
	} {
		d := load(t, table(t, c.header, 900, c.row))
		if n := straddling(d, func(row int) int { return row % 300 }); n > 6 || n > 0 && name != "of a questionnaire" &&
			name != "of one input and its target" {
			t.Errorf("%s: %d of 300 rows have copies in another part", name, n)
		}
	}
}

func TestOversampledRowsStayTogether(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	m := datasets.Matrix{}
	original := func(row int) int { return min(row, 400+row%8) }
	for i := range 800 {
		m.Rows, m.Labels = append(m.Rows, []float64{r.Float64(), r.Float64(), r.Float64()}), append(m.Labels, i/400)
		m.Rows[i] = m.Rows[original(i)]
	}
	d := load(t, m)
	if n := straddling(d, original); n > 0 || sum(d.Test.Labels) == 0 {
		t.Errorf("%d rows have copies in another part, and %d test rows are of their class", n, sum(d.Test.Labels))
	}
}

func TestCopiesOfAnImageStayTogether(t *testing.T) {
	f := datasets.File{Path: t.TempDir()}
	for i := range 90 {
		shade := uint8(i / 3 * 8)
		writeImage(t, filepath.Join(f.Path, fmt.Sprint("class", i/45), fmt.Sprintf("%02d.png", i)), 4,
			color.RGBA{shade, 255 - shade, shade / 2, 255})
	}
	if n := straddling(load(t, f), func(row int) int { return row / 3 }); n > 0 {
		t.Errorf("%d images have copies in another part", n)
	}
}

func TestChanceCopiesAreNotTied(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	oneHot := func(levels int) string {
		cells := slices.Repeat([]string{"0"}, levels)
		cells[r.IntN(levels)] = "1"
		return strings.Join(cells, ",")
	}
	for name, inputs := range map[string]func() string{
		"three categories": func() string { return fmt.Sprintf("c%d,a%d,s%d", r.IntN(4), r.IntN(20)/19, r.IntN(2)) },
		"a questionnaire": func() string {
			return fmt.Sprint(r.IntN(5), ",", r.IntN(5), ",", r.IntN(5), ",", r.IntN(5), ",", r.IntN(5))
		},
		"one-hot columns":  func() string { return oneHot(8) + "," + oneHot(8) + "," + oneHot(8) + "," + oneHot(6) },
		"a rounded number": func() string { return fmt.Sprintf("%.2f", r.NormFloat64()) },
		"a town and all that follows from it": func() string {
			town := r.IntN(30)
			return fmt.Sprint(town, ",", town*town, ",", town/3, ",", 7*town%30, ",", r.IntN(60))
		},
	} {
		var header []string
		for j := range strings.Count(inputs(), ",") + 2 {
			header = append(header, fmt.Sprint("v", j))
		}
		d := load(t, table(t, strings.Join(header, ","), 2000, func(int) string { return fmt.Sprint(inputs(), ",", r.IntN(2)) }))
		if noted(d, "chance") {
			t.Errorf("%s: the notes are %q", name, d.Notes)
		}
	}
}

func TestACommonCaseIsNotTied(t *testing.T) {
	r := rand.New(rand.NewPCG(13, 13))
	mostly := func(usual float64) float64 { return usual + r.ExpFloat64()*float64(r.IntN(10)/9) }
	for name, row := range map[string]func(i int) string{
		"mostly zero": func(int) string {
			a, b, c := mostly(0), mostly(0), mostly(0)
			return fmt.Sprint(a, ",", b, ",", c, ",", a+b+c)
		},
		"a default row": func(i int) string {
			x := 1 + r.Float64()*float64(i%2)
			return fmt.Sprint(x, ",", x*x, ",", 1/x, ",", -x)
		},
		"a price list": func(i int) string { return fmt.Sprintf("a%d,b%d,c%d,%d.5", i%9, i%5, i%2, i%90) },
	} {
		if d := load(t, table(t, "a,b,c,y", 1000, row)); noted(d, "chance") {
			t.Errorf("%s: the notes are %q", name, d.Notes)
		}
	}
}

func TestAGrownFileKeepsEachRowsPart(t *testing.T) {
	x := noise(6, 1500, 3)
	for name, c := range map[string]struct {
		header string
		row    func(i int) string
	}{
		"classes":       {"a,b,c,y", func(i int) string { return fmt.Sprint(x[i], ",k", i%3) }},
		"a regression":  {"a,b,y", func(i int) string { return x[i] }},
		"a new level":   {"a,b,c,kind,y", func(i int) string { return fmt.Sprint(x[i], ",k", 9-i/400, ",", i%2) }},
		"new visits":    {"patient,a,b,c,y", func(i int) string { return fmt.Sprint("P", i%300+i/1200*300, ",", x[i], ",", i%2) }},
		"chance copies": {"a,b,y", func(i int) string { return fmt.Sprint("a", i%3, ",b", i%5, ",", i%2) }},
	} {
		for _, split := range []datasets.Split{{}, {Seed: 1, Test: 0.3}, {Folds: 3, Fold: 2}} {
			split.Source = table(t, c.header, 900, c.row)
			before := partsOf(load(t, split))
			order := rand.New(rand.NewPCG(7, 7)).Perm(1500)
			if name == "chance copies" { // equal rows are told apart by their order alone
				slices.Sort(order)
			}
			split.Source = table(t, c.header, 1500, func(i int) string { return c.row(order[i]) })
			moved := 0
			for row, part := range partsOf(load(t, split)) {
				if old := order[row]; old < 900 && before[old] != part {
					moved++
				}
			}
			if moved > 0 {
				t.Errorf("%s, %v: %d old rows moved", name, split, moved)
			}
		}
	}
}

func TestSizesOfASplitByContent(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 8))
	matrix := func(counts ...int) (m datasets.Matrix) {
		for class, count := range counts {
			for range count {
				m.Rows, m.Labels = append(m.Rows, []float64{r.Float64(), r.Float64()}), append(m.Labels, class)
			}
		}
		return m
	}
	file := func(m datasets.Matrix) datasets.File {
		return table(t, "a,b,y", len(m.Rows),
			func(i int) string { return fmt.Sprint(m.Rows[i][0], ",", m.Rows[i][1], ",", m.Labels[i]) })
	}
	for n := 5; n <= 400; n += 13 { // a small file has exact sizes, and so has any Matrix
		var src datasets.Source = matrix(n-n/3, n/3)
		if n <= 200 {
			src = file(matrix(n-n/3, n/3))
		}
		d := load(t, src)
		test := math.Round(0.1 * float64(n))
		if len(d.Test.Rows) != int(test) || len(d.Validation.Rows) != int(math.Round(0.2*(float64(n)-test))) ||
			!(math.Abs(float64(sum(d.Test.Labels))-test*float64(n/3)/float64(n)) < 1) {
			t.Errorf("%d rows give the validation rows %v and the test labels %v", n, d.Validation.Rows, d.Test.Labels)
		}
	}
	// In a large file the test rows are binomial, and a rare class is in every part.
	const seeds = 200
	large, squares := file(matrix(990, 10)), 0.0
	for seed := range uint64(seeds) {
		d := load(t, datasets.Split{Source: large, Seed: seed})
		squares += math.Pow(float64(len(d.Test.Rows))-100, 2) / (1000 * 0.1 * 0.9)
		if test, validation := sum(d.Test.Labels), sum(d.Validation.Labels); test < 1 || test > 2 ||
			validation < 1 || validation > 4 {
			t.Errorf("seed %d tests %d and validates %d of a class of 10", seed, test, validation)
		}
	}
	if !(math.Abs(squares/seeds-1) < 4*math.Sqrt(2.0/seeds)) {
		t.Errorf("the number of test rows has %.2f times the binomial variance", squares/seeds)
	}
	few := file(matrix(150, 100))
	for fold := 1; fold <= 250; fold += 83 {
		if d := load(t, datasets.Split{Source: few, Folds: 250, Fold: fold}); len(d.Test.Rows) != 1 {
			t.Errorf("leaving one out tests %v", d.Test.Rows)
		}
	}
}

func TestAGrownMatrixMovesFewRows(t *testing.T) {
	r := rand.New(rand.NewPCG(12, 12))
	var m datasets.Matrix
	for i := range 601 {
		m.Rows, m.Labels = append(m.Rows, []float64{r.Float64(), r.Float64()}), append(m.Labels, i%2)
	}
	after, moved := partsOf(load(t, m)), 0
	m.Rows, m.Labels = m.Rows[1:], m.Labels[1:]
	for row, part := range partsOf(load(t, m)) {
		if after[row+1] != part {
			moved++
		}
	}
	if moved > 4 { // one at each of a class's two boundaries, for the new row and for the rounding
		t.Errorf("one new row moves %d", moved)
	}
}

func TestIdentifiersThatCannotBeKeptTogether(t *testing.T) {
	x := noise(9, 600, 4)
	of := func(patient, doctor func(i int) int) datasets.File {
		return table(t, "patient_id,doctor_id,a,b,c,d,y", 600,
			func(i int) string { return fmt.Sprint(patient(i), ",", doctor(i), ",", x[i], ",", i%2) })
	}
	tenth, each := func(i int) int { return i / 10 }, func(i int) int { return 1000 + i }
	wantRefusal(t, of(func(i int) int { return i / 300 }, each), `"patient_id" has too few values`)
	if d := load(t, of(func(i int) int { return i / 150 }, each)); straddling(d, func(row int) int { return row / 150 }) > 0 {
		t.Error("one of four patients is in two parts")
	}
	if d := load(t, of(tenth, func(i int) int { return i / 30 })); straddling(d, func(row int) int { return row / 30 }) > 0 {
		t.Error("a doctor is in two parts")
	}
	if d := load(t, of(each, func(i int) int { return i % 2 })); sum(d.Test.Labels) == 0 || sum(d.Train.Labels) == 0 {
		t.Error("a code for the class keeps a class in one part")
	}
	crossed := of(tenth, func(i int) int { return i % 23 })
	wantRefusal(t, crossed, "name in File.Group")
	crossed.Group = "patient_id"
	if d := load(t, crossed); straddling(d, tenth) > 0 || len(d.Test.Rows) != 60 ||
		!noted(d, `the identifier "doctor_id" repeats`) {
		t.Errorf("with a Group there are %d test rows, and the notes %q", len(d.Test.Rows), d.Notes)
	}
}

func TestCopiesThatCannotStayTogetherAreLeftOut(t *testing.T) {
	x := noise(10, 400, 4)
	original := func(i int) int { return i % (20 + 380*min(i%7, 1)) }
	f := table(t, "when,a,b,c,d,y", 400, func(i int) string {
		return fmt.Sprintf("2020-%02d-01,%s,%d", 1+i/40, x[original(i)], original(i)%2)
	})
	f.Time = "when"
	d := load(t, f)
	const spans = "the training rows are from 2020-01-01 to 2020-07-01, the validation rows from 2020-08-01 to 2020-09-01, " +
		"and the test rows from 2020-10-01 to 2020-10-01"
	// Of the rows from 280 on, 18 are multiples of 7.
	if straddling(d, original) > 0 || len(partsOf(d)) != 400-18 || !noted(d, "left out: 18") || !noted(d, spans) {
		t.Errorf("by time %d rows are used, with the notes %q", len(partsOf(d)), d.Notes)
	}
	f.Time, f.Group = "", "when"
	d = load(t, f)
	if straddling(d, original) > 0 || straddling(d, func(row int) int { return row / 40 }) > 0 || len(d.Test.Rows) < 20 {
		t.Errorf("by group the test rows are %v", d.Test.Rows)
	}
}

func TestWhatIsAnIdentifier(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 11))
	for _, c := range []struct {
		name, format string
		value        func(i int) int
		want         bool
	}{
		{"NO", "%d", func(int) int { return 20 + r.IntN(60) }, false},
		{"index", "%d", func(int) int { return 90 + r.IntN(30) }, false},
		{"No", "%d", func(i int) int { return i / 3 }, true},
		{"zip", "%05d", func(int) int { return r.IntN(9000) }, false},
		{"postcode", "N%d", func(int) int { return r.IntN(40) }, false},
		{"product_category", "C%d", func(int) int { return r.IntN(40) }, false},
		{"category_id", "%d", func(int) int { return r.IntN(40) }, false},
		{"subject", "%c", func(int) int { return 'a' + r.IntN(4) }, false},
		{"subject", "S%d", func(int) int { return r.IntN(6) }, true},
		{"mouse", "M%d", func(int) int { return r.IntN(40) }, true},
		{"patient_nbr", "%04d", func(int) int { return r.IntN(40) }, true},
	} {
		d := load(t,
			table(t, c.name+",x,y", 300, func(i int) string { return fmt.Sprintf(c.format+",%d.5,%d", c.value(i), i, i%2) }))
		if got := d.Decisions[0]; (got.Kind == "ignored") != c.want || noted(d, "share an identifier") != c.want {
			t.Errorf("%s is %v, with the notes %q", c.name, got, d.Notes)
		}
	}
}
