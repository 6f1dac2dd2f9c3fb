package hybridnet_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
)

// numberedRow is the same line of four random inputs and a random class for the same number.
func numberedRow(number int) string {
	r := rand.New(rand.NewPCG(uint64(number), 1))
	return fmt.Sprintf("%.4f,%.4f,%.4f,%.4f,%t", r.NormFloat64(), r.NormFloat64(), r.NormFloat64(), r.NormFloat64(), r.IntN(2) == 0)
}

func between(lo, hi int) (numbers []int) {
	for i := lo; i < hi; i++ {
		numbers = append(numbers, i)
	}
	return numbers
}

func linesOf(header string, numbers []int, row func(number int) string) string {
	lines := []string{header}
	for _, number := range numbers {
		lines = append(lines, row(number))
	}
	return strings.Join(lines, "\n") + "\n"
}

func numberedFile(t *testing.T, numbers []int) datasets.File {
	return fileOf(t, linesOf("a,b,c,d,y", numbers, numberedRow))
}

func shuffledNumbers(numbers []int) []int {
	numbers = slices.Clone(numbers)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(numbers), func(i, j int) { numbers[i], numbers[j] = numbers[j], numbers[i] })
	return numbers
}

func briefly(src datasets.Source) hn.Run {
	return hn.Run{Data: src, Net: hn.Net{}, Trainer: hn.Adam{}, Epochs: 1}
}

func continuedOn(m *hn.Model, src datasets.Source) hn.Run {
	return with(m.Continue(1), func(r *hn.Run) { r.Data = src })
}

// heldOutNumbers returns the numbers of a model's validation and test rows, ascending.
func heldOutNumbers(t *testing.T, m *hn.Model, numbers []int) (validation, test []int) {
	v, p, err := m.Predictions()
	check(t, err)
	of := func(rows []int) (found []int) {
		for _, row := range rows {
			found = append(found, numbers[row])
		}
		return slices.Sorted(slices.Values(found))
	}
	return of(v.Rows), of(p.Rows)
}

// scoredNumbers returns the numbers of the rows that Evaluate scores, ascending, having checked that they make the score.
func scoredNumbers(t *testing.T, m *hn.Model, src datasets.Source, numbers []int) (scored []int) {
	t.Helper()
	p, loss := must(m.Evaluate(t.Context(), src))(t), 0.0
	if rows, _ := p.Values.Dims(); rows != len(numbers) {
		t.Fatalf("%d of %d rows are predicted", rows, len(numbers))
	}
	for i, label := range p.Labels {
		if label >= 0 {
			scored, loss = append(scored, numbers[i]), loss-math.Log(p.Values.At(i, label))
		}
	}
	if len(scored) > 0 {
		wantNear(t, "the loss", p.Score.Loss, loss/float64(len(scored)), 1e-5)
	} else if !math.IsNaN(p.Score.Loss) {
		t.Errorf("no row is scored, and the score is %v", p.Score)
	}
	return slices.Sorted(slices.Values(scored))
}

func wantNumbers(t *testing.T, what string, got, want []int) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\ngot  %v\nwant %v", what, got, want)
	}
}

func TestLearnedRowsAreNotScored(t *testing.T) {
	old := between(0, 300)
	m := reloaded(t, fit(t, briefly(numberedFile(t, old))))
	validation, test := heldOutNumbers(t, m, old)
	grown, unseen := shuffledNumbers(between(0, 320)), slices.Concat(test, between(300, 320))

	wantNumbers(t, "a grown file", scoredNumbers(t, m, numberedFile(t, grown), grown), unseen)
	wantNumbers(t, "its validation rows", scoredNumbers(t, m, numberedFile(t, validation), validation), nil)
	resaved := fileOf(t, linesOf("y;extra;d;c;b;a", grown, func(number int) string {
		c := strings.Split(numberedRow(number), ",")
		return fmt.Sprintf("%t;%d;%s0;%s;%s;%s", number%2 == 0, number, c[3], c[2], c[1], c[0])
	}))
	wantNumbers(t, "other columns and labels", scoredNumbers(t, m, resaved, grown), unseen)
	x, labels := mat.NewDense(len(grown), 4, nil), make([]int, len(grown))
	for i, number := range grown {
		row := x.RawRowView(i)
		must(fmt.Sscanf(numberedRow(number), "%f,%f,%f,%f", &row[0], &row[1], &row[2], &row[3]))(t)
		labels[i] = i % 2
	}
	wantNumbers(t, "a Matrix", scoredNumbers(t, m, datasets.Matrix{X: x, Labels: labels}, grown), unseen)

	p := must(m.Evaluate(data.Whole(t.Context()), numberedFile(t, old)))(t)
	wantNear(t, "the loss on its own file", p.Score.Loss, m.Test.Loss, 1e-6)
	if want := fmt.Sprintf("on %d of these 300 rows", 300-len(test)); len(p.Rows) != 300 ||
		!strings.Contains(strings.Join(p.Notes, ""), want) {
		t.Errorf("%d rows are predicted, with the notes %q", len(p.Rows), p.Notes)
	}
}

func TestALaterStageKeepsTheRowsParts(t *testing.T) {
	old, grown := between(0, 100), shuffledNumbers(between(0, 150))
	first := fit(t, briefly(datasets.Split{Source: numberedFile(t, old), Seed: 5}))
	// The stage between them has none of the first one's rows.
	second := reloaded(t, fit(t, continuedOn(first, numberedFile(t, between(500, 560)))))
	f := numberedFile(t, grown)
	third := fit(t, continuedOn(second, f))
	wantValidation, wantTest := heldOutNumbers(t, first, old)
	validation, test := heldOutNumbers(t, third, grown)
	isNew := func(number int) bool { return number >= 100 }
	wantNumbers(t, "the old test rows", slices.DeleteFunc(slices.Clone(test), isNew), wantTest)
	wantNumbers(t, "the old validation rows", slices.DeleteFunc(validation, isNew), wantValidation)
	wantNote(t, third, "kept out of the test rows: 90 of 150")
	wantNear(t, "the loss on its own file", must(third.Evaluate(t.Context(), f))(t).Score.Loss, third.Test.Loss, 1e-6)
	_, again := heldOutNumbers(t, fit(t, third.Continue(1)), grown)
	wantNumbers(t, "the next stage's test rows", again, test)

	learned := slices.DeleteFunc(slices.Clone(old), func(number int) bool { return slices.Contains(wantTest, number) })
	_, err := hn.Fit(t.Context(), continuedOn(first, numberedFile(t, learned)))
	wantError(t, err, "an earlier stage learned from", "0 are left to test on")
	if rest := fit(t, continuedOn(first, numberedFile(t, wantTest))); len(testRows(t, rest)) == 0 {
		t.Error("a stage on the test rows has none of its own")
	}

	named := numberedFile(t, between(200, 260))
	named.TestPath = numberedFile(t, old).Path
	m := fit(t, continuedOn(first, named))
	wantNote(t, m, "90 of the 100 test rows")
	if len(testRows(t, m)) != 100 {
		t.Errorf("%d rows of a named test set are scored", len(testRows(t, m)))
	}
}

func TestALaterStageMatchesAFilesColumns(t *testing.T) {
	site := func(number int) string { return []string{"north", "south", "east"}[number%(2+number/100)] }
	old, grown := between(0, 100), shuffledNumbers(between(0, 150))
	first := fit(t,
		briefly(fileOf(t,
			linesOf("site,a,b,c,d,y", old, func(number int) string { return site(number) + "," + numberedRow(number) }))))
	f := fileOf(t, linesOf("d,c,b,a,more,site,y", grown, func(number int) string {
		c := strings.Split(numberedRow(number), ",")
		return strings.Join([]string{c[3], c[2], c[1], c[0], fmt.Sprint(number, ".5"), site(number), c[4]}, ",")
	}))
	m := fit(t, continuedOn(first, f))
	wantNote(t, m, `such as "east"`)
	wantNote(t, m, `"more" is passed over`)
	_, want := heldOutNumbers(t, first, old)
	_, test := heldOutNumbers(t, m, grown)
	wantNumbers(t, "the old test rows", slices.DeleteFunc(test, func(number int) bool { return number >= 100 }), want)
	// Evaluate matches the columns in its own way, as it reads the file.
	for _, ctx := range []context.Context{t.Context(), data.Whole(t.Context())} {
		wantNear(t, "the loss", must(m.Evaluate(ctx, f))(t).Score.Loss, m.Test.Loss, 1e-6)
	}
}

func TestALaterStageInTimeLeavesLearnedRowsOut(t *testing.T) {
	numbers := between(0, 200)
	f := fileOf(t, linesOf("t,a,b,c,d,y", numbers, func(number int) string { return fmt.Sprint(number, ",", numberedRow(number)) }))
	f.Time = "t"
	first := fit(t, briefly(numberedFile(t, numbers[:190])))
	_, before := heldOutNumbers(t, first, numbers)
	_, test := heldOutNumbers(t, fit(t, continuedOn(first, f)), numbers)
	wantNumbers(t, "the test rows", test,
		append(slices.DeleteFunc(before, func(number int) bool { return number < 180 }), numbers[190:]...))
}

func TestNewRowsOfKnownPatients(t *testing.T) {
	visits := func(numbers []int) datasets.File {
		return fileOf(t, linesOf("patient,a,b,c,d,y", numbers,
			func(number int) string { return fmt.Sprint("P", number%50, ",", numberedRow(number)) }))
	}
	old, later := between(0, 200), between(200, 250)
	m := reloaded(t, fit(t, briefly(visits(old))))
	_, test := heldOutNumbers(t, m, old)
	want := slices.DeleteFunc(slices.Clone(later), func(number int) bool { return !slices.Contains(test, number%50) })
	f := visits(later)
	wantNumbers(t, "the scored visits", scoredNumbers(t, m, f, later), want)
	_, test = heldOutNumbers(t, fit(t, continuedOn(m, f)), later)
	wantNumbers(t, "a later stage's test rows", test, want)
	f.Ignore = []string{"patient"}
	wantNumbers(t, "with the identifier ignored", scoredNumbers(t, m, f, later), want)
	f.Ignore, f.Categories = nil, []string{"patient"}
	wantNumbers(t, "without the identifier", scoredNumbers(t, m, f, later), later)
}

func TestChanceMatchesAreScored(t *testing.T) {
	for _, levels := range []int{2, 5, 12} { // nearly all, most and a few of the rows have a twin
		survey := func(numbers []int) datasets.File {
			return fileOf(t, linesOf("a,b,c,d,y", numbers, func(number int) string {
				r := rand.New(rand.NewPCG(uint64(number), 2))
				return fmt.Sprintf("%d,%d,%d,%d,%t", r.IntN(levels), r.IntN(levels), r.IntN(levels), r.IntN(levels), r.IntN(2) == 0)
			}))
		}
		old, fresh := between(0, 1000), between(1000, 1500)
		m := fit(t, briefly(survey(old)))
		wantNumbers(t, "a new sample", scoredNumbers(t, m, survey(fresh), fresh), fresh)
		if got := scoredNumbers(t, m, survey(shuffledNumbers(old)), old); len(got) != len(testRows(t, m)) {
			t.Errorf("with %d levels, %d of its own rows are scored, and it has %d test rows", levels, len(got),
				len(testRows(t, m)))
		}
		if got := scoredNumbers(t, m, survey(old[:500]), old[:500]); levels > 2 && len(got) > len(testRows(t, m)) {
			t.Errorf("with %d levels, %d of half its own rows are scored", levels, len(got))
		}
	}
}

func TestAGridMeasuredAgainIsScored(t *testing.T) {
	grid := func(n int, offset float64) datasets.Matrix {
		x, y := mat.NewDense(n, 1, nil), mat.NewDense(n, 1, nil)
		for i := range n {
			x.Set(i, 0, 1.7e12+float64(i))
			y.Set(i, 0, math.Sin(float64(i))+offset)
		}
		return datasets.Matrix{X: x, Y: y}
	}
	m := fit(t, briefly(grid(100, 0)))
	if p := must(m.Evaluate(t.Context(), grid(100, 0.1)))(t); len(p.Notes) > 0 || len(p.Rows) != 100 {
		t.Errorf("new targets give %d rows and the notes %q", len(p.Rows), p.Notes)
	}
	p := must(m.Evaluate(t.Context(), grid(120, 0)))(t)
	if scored := slices.DeleteFunc(mat.Col(nil, 0, p.Y), math.IsNaN); len(scored) != 10+20 {
		t.Errorf("%d rows are scored", len(scored))
	}
}

func TestABuiltInSetsRowsAreKnownInAMatrix(t *testing.T) {
	m, d := fit(t, briefly(datasets.Spambase)), rowsOf(t, datasets.Spambase)
	p := must(m.Evaluate(t.Context(), datasets.Matrix{X: d.Train.X, Labels: d.Train.Labels}))(t)
	for i, label := range p.Labels {
		isTested := func(j int) bool { return slices.Equal(mat.Row(nil, i, d.Train.X), mat.Row(nil, j, d.Test.X)) }
		if label >= 0 && !slices.ContainsFunc(between(0, len(d.Test.Rows)), isTested) { // a test row may equal it by chance
			t.Errorf("its training row %d is scored", i)
		}
	}
}

// asFirstRelease trains on a file's rows as they were drawn then, and returns the model without its fingerprints.
func asFirstRelease(t *testing.T, f datasets.File, edit func(spec map[string]any)) *hn.Model {
	spec := must(sources.SpecOf(f))(t)
	spec.ByContent = false
	path := filepath.Join(t.TempDir(), "model")
	check(t, fit(t, briefly(must(sources.FromSpec(spec))(t))).Save(path))
	content := bytes.NewReader(must(os.ReadFile(path))(t))
	header := must(safetensors.ReadHeader(content, content.Size()))(t)
	all := must(header.ReadAll(content))(t)
	delete(all, "fingerprints.0")
	var record map[string]any
	check(t, json.Unmarshal([]byte(header.Metadata["model"]), &record))
	stage := record["stages"].([]any)[0].(map[string]any)
	delete(stage, "fingerprints")
	edit(stage["data"].(map[string]any))
	var file bytes.Buffer
	check(t, safetensors.Write(&file, map[string]string{"hybridnet_format": "1", "model": string(must(json.Marshal(record))(t))},
		all))
	check(t, os.WriteFile(path, file.Bytes(), 0o600))
	return must(hn.Load(path))(t)
}

func TestAFirstReleaseModelKeepsItsRows(t *testing.T) {
	old := between(0, 100)
	for name, edit := range map[string]func(map[string]any){
		"read as then":   func(map[string]any) {},
		"read otherwise": func(spec map[string]any) { spec["digest"] = "of another reader" },
	} {
		f := numberedFile(t, old)
		rewrite := func(numbers []int) {
			check(t, os.WriteFile(f.Path, []byte(linesOf("a,b,c,d,y", numbers, numberedRow)), 0o600))
		}
		m := asFirstRelease(t, f, edit)
		_, test := heldOutNumbers(t, m, old)
		if slices.Equal(test, rowsOf(t, f).Test.Rows) {
			t.Fatal("the two draws agree")
		}
		wantNumbers(t, name, must(m.Evaluate(t.Context(), f))(t).Rows, test)
		wantNumbers(t, name+", continued", testRows(t, fit(t, m.Continue(1))), test)
		wantNumbers(t, name+", continued on the file", testRows(t, fit(t, continuedOn(m, f))), test)
		mixed, unseen := shuffledNumbers(between(0, 110)), slices.Concat(test, between(100, 110))
		wantNumbers(t, name+", another file", scoredNumbers(t, m, numberedFile(t, mixed), mixed), unseen)

		for _, grown := range [][]int{between(0, 110), append(between(100, 110), old...)} {
			rewrite(grown)
			wantNumbers(t, name+", grown in place", scoredNumbers(t, m, f, grown), unseen)
			next := reloaded(t, fit(t, continuedOn(m, f)))
			_, got := heldOutNumbers(t, next, grown)
			wantNumbers(t, name+", continued there", slices.DeleteFunc(got, func(number int) bool { return number >= 100 }), test)
		}
		rewrite(mixed)
		wantNumbers(t, name+", mixed in place", scoredNumbers(t, m, f, mixed), nil)
		_, err := hn.Fit(t.Context(), continuedOn(m, f))
		wantError(t, err, "cannot tell which rows")
	}
}

func TestLandmarksAreDisclosed(t *testing.T) {
	r := briefly(datasets.Titanic)
	r.Net = hn.Net{hn.Nystrom{Landmarks: 3}}
	wantNote(t, reloaded(t, fit(t, r)), "holds training rows")
}
