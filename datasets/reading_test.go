package datasets_test

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/ingest"
)

// tableOf writes the columns c, x and y, of which c or else y has the given cells.
func tableOf(t *testing.T, target bool, rows int, cell func(i int) any) string {
	return write(t, "t.csv", csvOf("c,x,y", rows, func(i int) string {
		if target {
			return fmt.Sprintf("%d.5,%d.25,%v", i%7, i, cell(i))
		}
		return fmt.Sprintf("%v,%d.25,%d", cell(i), i, i%2)
	}))
}

// unsplit reads a file's rows in their order.
func unsplit(t *testing.T, f datasets.File) *data.Set {
	t.Helper()
	set, _, err := ingest.Read(t.Context(), data.File(f))
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func firstInput(set *data.Set, row int) float64 {
	values := make([]float64, set.Inputs())
	set.Row(values, row)
	return values[0]
}

func same(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }

// matched reads a later file as a model of set would.
func matched(ctx context.Context, path string, set *data.Set) (*data.Set, error) {
	return ingest.Match(ctx, data.File{Path: path}, ingest.Wanted{Schema: set.Schema})
}

// TestAnInputIsReadAlikeEverywhere reads each row in the first file and in a test file, and some alone.
func TestAnInputIsReadAlikeEverywhere(t *testing.T) {
	type cells func(i int) (text string, value float64)
	dates := func(form string, year, step int) cells {
		return func(i int) (string, float64) {
			day := time.Date(year, 1, 2+step*i, 0, 0, 0, 0, time.UTC)
			return day.Format(form), float64(day.Unix())
		}
	}
	months := func(form string) cells {
		return func(i int) (string, float64) {
			day := time.Date(2001, time.Month(1+i), 1, 0, 0, 0, 0, time.UTC)
			return day.Format(form), float64(day.Unix())
		}
	}
	numbers := func(value func(i int) float64, marks ...float64) cells {
		return func(i int) (string, float64) {
			if i%20 < len(marks) {
				return fmt.Sprint(marks[i%20]), math.NaN()
			}
			return fmt.Sprint(value(i)), value(i)
		}
	}
	wave := func(i int) float64 { return float64(i*i%53-26) / 8 }
	withMass := func(mass float64, rest func(i int) float64) cells {
		return numbers(func(i int) float64 { return map[bool]float64{true: mass, false: rest(i)}[i%10 == 0] })
	}
	for name, cell := range map[string]cells{
		"ISO dates":               dates(time.DateOnly, 2020, 3),
		"days first":              dates("02/01/2006", 2020, 3),
		"months first":            dates("1/2/2006", 2020, 3),
		"years of two digits":     dates("01/02/06", 1955, 61),
		"two digits over 2000":    dates("02.01.06", 1940, 140),
		"dates as numbers":        dates("20060102", 1999, 9),
		"numbers with days first": dates("02012006", 1999, 9),
		"months as numbers":       months("01.2006"),
		"firsts of months":        months("01/02/2006"),
		"units":                   func(i int) (string, float64) { return fmt.Sprint(wave(i), " kg"), wave(i) },
		"units without a space":   func(i int) (string, float64) { return fmt.Sprint(i%9, "°C"), float64(i % 9) },
		"units of two words":      func(i int) (string, float64) { return fmt.Sprint(i%90, " sq ft"), float64(i % 90) },
		"plurals": func(i int) (string, float64) {
			return []string{"1 year", "2 years", "?"}[i%3], []float64{1, 2, math.NaN()}[i%3]
		},
		"milliseconds":           numbers(func(i int) float64 { return 1.7e12 + float64(i*i%997) }),
		"milliseconds and -999":  numbers(func(i int) float64 { return 1.7e12 + float64(i*i%997) }, -999),
		"-999":                   numbers(wave, -999),
		"-999.9 and 9999":        numbers(wave, -999.9, 9999),
		"-200":                   numbers(wave, -200),
		"-999 and -888":          numbers(wave, -999, -888),
		"-99 among incomes":      numbers(func(i int) float64 { return float64(i % 97 * 1000) }, -99),
		"-1 among ages":          numbers(func(i int) float64 { return float64(18 + i%60) }, -1),
		"99 among ratings":       numbers(func(i int) float64 { return float64(1 + i%5) }, 99),
		"9997 to 9999":           numbers(func(i int) float64 { return float64(100 + i*4) }, 9997, 9998, 9999),
		"888":                    numbers(wave, 888),
		"dates that lost a zero": dates("1022006", 2019, 3),
		"dates of SAS":           dates("02Jan2006", 2019, 3),
		"months of Eurostat":     months("2006M01"),
		"quarters": func(i int) (string, float64) {
			return fmt.Sprintf("%dQ%d", 1970+i/4,
				1+i%4), float64(time.Date(1970, time.Month(1+3*i), 1, 0, 0, 0, 0, time.UTC).Unix())
		},
		"times of day": func(i int) (string, float64) { return time.Unix(int64(420*i), 0).UTC().Format("15:04"), float64(7 * i) },
		"times of twelve hours": func(i int) (string, float64) {
			return time.Unix(int64(420*i), 0).UTC().Format("3:04 PM"), float64(7 * i)
		},
		"durations": func(i int) (string, float64) {
			return time.Unix(int64(97*i), 0).UTC().Format("15:04:05"), float64(97 * i)
		},
		"a fill value":          numbers(wave, 9.96921e36),
		"whole numbers from -1": numbers(func(i int) float64 { return float64(i%30 - 1) }),
		"whole numbers from -9": numbers(func(i int) float64 { return float64(i%30 - 9) }),
		"zeros far below":       withMass(0, func(i int) float64 { return 1000 + wave(i) }),
		"a timeout":             withMass(3600, func(i int) float64 { return 10 + wave(i) }),
		"a cap on a long tail":  withMass(99999, func(i int) float64 { return math.Round(math.Exp(float64(i) / 20)) }),
		"exchange rates": func(i int) (string, float64) {
			x := 1.2001 + float64(i%50)/1e4
			return fmt.Sprintf("%.4f", x), float64(float32(x))
		},
	} {
		t.Run(name, func(t *testing.T) {
			const rows = 200
			path := tableOf(t, false, rows, func(i int) any { text, _ := cell(i); return text })
			set := unsplit(t, datasets.File{Path: path, TestPath: path})
			for row := range 2 * rows {
				if text, want := cell(row % rows); !same(firstInput(set, row), want) {
					t.Fatalf("row %d: %s is read as %v, want %v", row, text, firstInput(set, row), want)
				}
			}
			for _, row := range []int{0, 1, 2, rows - 1} {
				text, want := cell(row)
				one, err := matched(t.Context(), write(t, "one.csv", "x,c\n1,"+text+"\n"), set)
				if err != nil || !same(firstInput(one, 0), want) {
					t.Fatalf("alone, %s is not read as %v: %v", text, want, err)
				}
			}
		})
	}
}

func TestOnlyBlurredColumnsAreKeptInFull(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	path := write(t, "t.csv", csvOf("a,binary,sparse,latitude,y", 500, func(i int) string {
		return fmt.Sprint(100+r.NormFloat64(), ",", 0.1*float64(1+i%2), ",", 0.3*float64(i/499), ",",
			51.5+r.Float64()/1000, ",", i%2)
	}))
	for j, column := range unsplit(t, datasets.File{Path: path, TestPath: path}).Exact {
		if (column != nil) != (j == 3) {
			t.Errorf("column %d has %d exact values", j, len(column))
		}
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for words, cell := range map[string]func(i int) any{
		`line 12: "c" is a column of numbers in kg, but has "10.5 g"`: func(i int) any {
			return fmt.Sprint(i, map[bool]string{true: ".5 g", false: ".5 kg"}[i%11 == 10])
		},
		`line 32: "c" needs dates of one form`: func(i int) any {
			return fmt.Sprintf("2024-%02d-%02d", 2+i/31, 1+i%31%(29+i/30%2*2))
		},
		"may have the day or the month first": func(i int) any {
			return fmt.Sprintf("%d/%d/2024", 1+i%12, 1+i/12)
		},
	} {
		wantRefusal(t, datasets.File{Path: tableOf(t, false, 60, cell)}, words)
	}
	undated := tableOf(t, false, 30, func(i int) any { return []string{"-", "none", "nil", "2024-01-01"}[i%3+i/29] })
	wantRefusal(t, datasets.File{Path: undated, Time: "c"}, "line 2: File.Time needs")
	set := unsplit(t,
		datasets.File{Path: write(t, "t.csv", "day,y\n2024-01-01 10:00,1.5\n2024-01-02 10:00,2.5\n2024-01-03 10:00,0.5\n")})
	if _, err := matched(t.Context(), write(t, "one.csv", "day\n01/02/2024\n"), set); err == nil {
		t.Error("a date that may be January's or February's is read")
	}
	one, err := matched(t.Context(), write(t, "one.csv", "day\n1970-01-02 00:01\n"), set)
	if err != nil || firstInput(one, 0) != 86460 {
		t.Errorf("a file of one time is misread: %v", err)
	}
}

func TestClassesKeepTheirNames(t *testing.T) {
	for want, cells := range map[string][]string{
		"0117 117 420":  {"117", "0117", "420"},
		"3.1 3.10 3.2":  {"3.1", "3.10", "3.2"},
		"0 1":           {"0", "1", "1.0", "0.0", "-999"},
		"-1 +1":         {"+1", "1", "-1"},
		"1 2 99":        {"1", "2", "99"},
		"AS EU NA":      {"NA", "EU", "AS"},
		"APAC EU NA":    {"NA", "EU", "APAC"},
		"AS EU Mars NA": {"NA", "EU", "AS", "Mars"},
		"APAC EMEA NA":  {"NA", "EMEA", "APAC"},
		"Cl K Na":       {"Na", "K", "Cl"},
		"no yes":        {"NA", "yes", "no"},
		"NO YES":        {"NA", "YES", "NO"},
		"FALSE TRUE":    {"NA", "TRUE", "FALSE"},
		"A AB B":        {"NA", "A", "AB", "B"},
		"4G 5G":         {"4G", "5G"},
	} {
		path := tableOf(t, true, 60, func(i int) any { return cells[i%len(cells)] })
		set := unsplit(t, datasets.File{Path: path, TestPath: path})
		if got := strings.Join(set.Classes, " "); got != want || !slices.Equal(set.Labels[:60], set.Labels[60:]) {
			t.Errorf("%q are the classes %s, with the labels %v", cells, got, set.Labels)
		}
	}
	f := datasets.File{Path: write(t, "t.arff", "@attribute x real\n@attribute y {null,real}\n@data\n1.5,null\n2.5,real\n0.5,?\n")}
	if got := fmt.Sprint(unsplit(t, f).Labels); got != "[0 1 -1]" {
		t.Errorf("a declared class named null gives the labels %s", got)
	}
}

func TestCountsAreQuantities(t *testing.T) {
	for name, c := range map[string]struct {
		sizes   []int // of the numbers from 0
		classes bool
	}{
		"a bell":       {sizes: []int{3, 4, 9, 17, 30, 47, 50, 66, 52, 59, 52, 37, 30, 22, 10, 4, 3, 1, 0, 1}},
		"rare events":  {sizes: []int{135, 271, 271, 180, 90, 36, 12, 3, 1}},
		"excess zeros": {sizes: []int{400, 10, 30, 60, 70, 60, 40, 20, 9, 4, 2, 1}},
		"digits":       {sizes: []int{59, 67, 60, 61, 58, 54, 59, 63, 58, 59}, classes: true},
		"twenty topics": {
			sizes: []int{48, 58, 59, 59, 58, 59, 59, 59, 60, 60, 60, 60, 59, 59, 59, 60, 55, 56, 47, 38}, classes: true,
		},
		"uneven kinds": {sizes: []int{245, 44, 15, 95, 13, 25, 3, 2, 90, 50, 4, 5, 22}, classes: true},
		"grades":       {sizes: []int{0, 0, 0, 10, 53, 681, 638, 199, 18}, classes: true},
	} {
		var y []int
		for value, size := range c.sizes {
			y = append(y, slices.Repeat([]int{value}, size)...)
		}
		set := unsplit(t, datasets.File{Path: tableOf(t, true, len(y), func(i int) any { return y[i] })})
		if (set.Classes != nil) != c.classes {
			t.Errorf("%s: the classes are %q", name, set.Classes)
		}
	}
}

func TestMarksAndSlipsInATarget(t *testing.T) {
	with := func(cell any) string {
		return tableOf(t, true, 200, func(i int) any { return map[bool]any{true: cell, false: fmt.Sprint(10+i%40, ".5")}[i == 5] })
	}
	clean := with(12.5)
	for _, mark := range []any{-999, 99999} {
		for _, f := range []datasets.File{{Path: with(mark)}, {Path: clean, TestPath: with(mark)}} {
			d := load(t, f)
			if rows := len(d.Train.Rows) + len(d.Validation.Rows) + len(d.Test.Rows); rows%200 != 199 || !noted(d, "line 7") {
				t.Errorf("with %v there are %d rows, and the notes %q", mark, rows, d.Notes)
			}
		}
	}
	one, err := matched(t.Context(), write(t, "one.csv", "c,x,y\n1,1,-999\n"), unsplit(t, datasets.File{Path: with(-999)}))
	if err != nil || len(one.Labelled()) != 0 {
		t.Errorf("a lone row with a mark is scored: %v", err)
	}
	wantRefusal(t, datasets.File{Path: with(125000)}, `line 7: the target "y" is 125000`)
	wantRefusal(t, datasets.File{Path: clean, TestPath: with(-4321.5)}, `line 7: the target "y" is -4321.5`)
	for _, kept := range []float64{125000, -999} {
		if set := unsplit(t, datasets.File{Path: with(kept), Numbers: []string{"y"}}); set.Y[5] != kept {
			t.Errorf("File.Numbers makes %v of %v", set.Y[5], kept)
		}
	}
}

func TestLongTailsAreHonest(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for name, draw := range map[string]func(int) any{
		"lognormal": func(int) any { return math.Exp(2 * r.NormFloat64()) },
		"Pareto":    func(int) any { return math.Pow(r.Float64(), -1/1.2) },
		"bets":      func(i int) any { return float64(i%2)*(3+r.ExpFloat64()) - 1 },
		"claims":    func(i int) any { return float64(i%10/9) * math.Round(1000*math.Exp(1.5*r.NormFloat64())) },
	} {
		for range 10 {
			if set := unsplit(t, datasets.File{Path: tableOf(t, true, 1000, draw)}); len(set.Labelled()) != 1000 ||
				set.Notes != nil {
				t.Errorf("%s: %d rows, and the notes %q", name, len(set.Labelled()), set.Notes)
			}
		}
	}
}

func TestTimesAreInOrder(t *testing.T) {
	for form, year := range map[string]int{
		"01/02/06": 1955, "Jan-06": 1985, "01.2006": 2005, "1.2006": 2005, "2006.1": 2005, "012006": 2005, "200601": 2001,
		"060102": 2001,
	} {
		day := func(i int) time.Time { return time.Date(year, time.Month(1+i), 1, 0, 0, 0, 0, time.UTC) }
		rows := map[bool]int{true: 400, false: 120}[year < 2000]
		path := tableOf(t, false, rows, func(i int) any { return day(i).Format(form) })
		set := unsplit(t, datasets.File{Path: path, Time: "c"})
		for row := range rows {
			if want := float64(day(row).Unix()); set.Times[row] != want || firstInput(set, row) != want ||
				!set.Calendar || !set.Columns[0].Date {
				t.Fatalf("%s: row %d is at %v, want %v", form, row, time.Unix(int64(set.Times[row]), 0), day(row))
			}
		}
	}
	set := unsplit(t, datasets.File{Path: tableOf(t, false, 20, func(i int) any { return 2000 + float64(i)/4 }), Time: "c"})
	if set.Calendar || set.Times[1] != 2000.25 || firstInput(set, 1) != 2000.25 {
		t.Errorf("numbers are the times %v", set.Times)
	}
}

func TestAColumnNamedForAPart(t *testing.T) {
	for name, words := range map[string][2]string{"train": {"1", "0"}, "Training": {"T", "F"}, "is_test": {"False", "True"}} {
		path := write(t, "t.csv",
			csvOf("x,y,"+name, 30, func(i int) string { return fmt.Sprintf("%d.5,%d.25,%s", i, i*i, words[i/27]) }))
		if d := load(t, datasets.File{Path: path, Part: name}); fmt.Sprint(d.Test.Rows, d.Targets) != "[27 28 29] [y]" {
			t.Errorf("%s tests the rows %v of %q", name, d.Test.Rows, d.Targets)
		}
	}
}

func TestThePositiveClass(t *testing.T) {
	f := datasets.File{Path: tableOf(t, true, 30, func(i int) any { return []string{"bad", "good"}[i%2] }), Positive: "Good"}
	if got := unsplit(t, f).Positive; got != "good" {
		t.Errorf("the positive class is %q", got)
	}
	f.Positive = "fair"
	wantRefusal(t, f, `the classes are "bad", "good"`)
	f.Target = "x"
	wantRefusal(t, f, "File.Positive names one of two classes")
}

func TestFaintPicturesShow(t *testing.T) {
	for name, c := range map[string]struct {
		ground, ink color.Color
		want        []uint8
	}{
		"dark ink":       {color.NRGBA{}, color.NRGBA{A: 255}, []uint8{255, 0}},
		"light ink":      {color.NRGBA{}, color.NRGBA{255, 255, 255, 255}, []uint8{0, 255}},
		"8 bits of 16":   {color.Gray16{Y: 10}, color.Gray16{Y: 215}, []uint8{10, 215}},
		"12 bits of 16":  {color.Gray16{}, color.Gray16{Y: 4095}, []uint8{0, 255}},
		"a narrow range": {color.Gray16{Y: 30000}, color.Gray16{Y: 30200}, []uint8{0, 200}},
		"all 16 bits":    {color.Gray16{Y: 257}, color.Gray16{Y: 200 * 257}, []uint8{1, 200}},
	} {
		paint := func(path string, colours ...color.Color) {
			var picture interface {
				image.Image
				Set(x, y int, c color.Color)
			} = image.NewNRGBA(image.Rect(0, 0, 2, 1))
			if _, deep := c.ink.(color.Gray16); deep {
				picture = image.NewGray16(picture.Bounds())
			}
			picture.Set(0, 0, colours[0])
			picture.Set(1, 0, colours[1])
			var content strings.Builder
			if err := png.Encode(&content, picture); err != nil {
				t.Fatal(err)
			}
			write(t, path, content.String())
		}
		f := datasets.File{Path: t.TempDir(), TestPath: t.TempDir()}
		paint(filepath.Join(f.Path, "a", "1.png"), c.ground, c.ink)
		paint(filepath.Join(f.Path, "b", "1.png"), c.ink, c.ground)
		paint(filepath.Join(f.TestPath, "a", "1.png"), c.ground, c.ground) // alone, it would show neither the ink nor the range
		set := unsplit(t, f)
		n := set.Image.Channels
		if got := []uint8{set.Pixels[0], set.Pixels[n]}; !slices.Equal(got, c.want) || set.Pixels[4*n] != c.want[0] {
			t.Errorf("%s: the pixels are %v, want %v", name, set.Pixels, c.want)
		}
	}
}
