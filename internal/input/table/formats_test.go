package table

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/internal/input/data"
)

func fixture(t testing.TB, name string) string {
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// zipped makes an archive of names and contents. It is not compressed, so a fuzzer can change them.
func zipped(members ...string) string {
	var archive bytes.Buffer
	z := zip.NewWriter(&archive)
	for member := range slices.Chunk(members, 2) {
		w, _ := z.CreateHeader(&zip.FileHeader{Name: member[0]})
		_, _ = w.Write([]byte(member[1]))
	}
	_ = z.Close()
	return archive.String()
}

func workbookOf(sheet string) string {
	return zipped("xl/workbook.xml", `<workbook><sheets><sheet name="s" id="1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", `<Relationships><Relationship Id="1" Target="s.xml"/></Relationships>`,
		"xl/sharedStrings.xml", `<sst><si><t>a</t></si></sst>`, "xl/s.xml", sheet)
}

func npyOf(shape string) string {
	header := "{'descr': '<f4', 'fortran_order': False, 'shape': " + shape + "}\n"
	return npyMagic + "\x01\x00" + string(rune(len(header))) + "\x00" + header + "\x00\x00\x80\x3f"
}

func formatReadings(t testing.TB) []reading {
	const weka = "% about\n@RELATION r\n@attribute 'a b' REAL\n@attribute k { 1, 'it\\'s' }\n@attribute s string\n@DATA\n"
	const array = "1 2 3/0 -1 2/3 4 -5"
	readings := []reading{
		{
			name: "ARFF", content: weka + "1.5, 'it\\'s', \"x,y\"\n% no\n?,1,z\n{0 2, 2 'q r'}\n",
			want: "a b k s/1.5 'it's' 'x,y'/_ '1' 'z'/2 '1' 'q r'",
		},
		{
			name: "ARFF's comments", content: strings.Replace(weka, "}", "} % or {2}",
				1) + "1,1,'5% off' % it's so\n2,1,z%why\n{0 3, 2 q}% {\n", want: "a b k s/1 '1' '5% off'/2 '1' 'z'/3 '1' 'q'",
		},
		{name: "JSON Lines", content: "{\"a\": 1.5, \"k\": \"x\"}\r\n\n{\"k\": \" é\", \"a\": NaN}\n{\"a\": \"2\", \"k\": \"NaN b\"}", want: "a k/1.5 'x'/_ 'é'/2 'NaN b'"},
		{name: "JSON array", content: utf8Mark + "\n[\n {\"a\": 1, \"k\": null},\n {\"a\": 2, \"late\": true}\n]\n", want: "a late k/1 _ _/2 'true' _"},
		{name: "JSON nested", content: `[{"p": {"x": 1, "y": 2}, "v": [3, 4]}]`, want: "p.x p.y v.0 v.1/1 2 3 4"},
		{name: "JSON of one record", content: `{"a": 1, "b": 2}`, want: "a b/1 2"},
		{name: "JSON by columns", content: `{"a": {"0": 1, "1": 2}}`, want: `!orient="records"`},
		{name: "JSON wrapped", content: `{"data": [{"a": 1}, {"a": 2}]}`, want: "!not a list of records"},
		{name: "JSON of arrays", content: `[[1, 2], [3, 4]]`, want: "!not a list of records"},
		{name: "JSON cut short", content: `[{"a": 1}, {"a": 2}`, want: "!cut short"},
		{name: "JSON's fault", content: "{\"a\": 1}\n{\"a\": 2,}\n", want: "!line 2 is not JSON"},
		{name: "JSON's field twice", content: `[{"a": 1, "a": 2}]`, want: `!row 1 has the field "a" twice`},
		{name: "ARFF's stray", content: weka + "1,1,z\nx,1,z\n", want: `!line 8: "a b" is a column of numbers`},
		{name: "ARFF's short row", content: weka + "1,1\n", want: "!line 7 has 2 values"},
		{name: "ARFF's index", content: weka + "{99999999999 1}\n", want: "!has the index 99999999999"},
		{name: "ARFF without data", content: "@relation r\n@attribute a real\n", want: "!no @data"},
		{
			name: "KEEL", content: "@relation r\n@attribute y{-1,1}\n@attribute x real[0,9]\n@inputs x\n@outputs " +
				"y\n@data\n1, <null>\n", want: "y x/'1' _",
		},
		{
			name: "LIBSVM", content: "# c\n+1 1:0.5 3:-2 # why\r\n-1 2:1e1\r\n2\n",
			want: "label feature 1 feature 2 feature 3/1 0.5 0 -2/-1 0 10 0/2 0 0 0",
		},
		{name: "LIBSVM from 0", content: "1 qid:7 0:4\n1:5\n", want: "label qid feature 0 feature 1/1 7 4 0/_ 0 0 5"},
		{name: "LIBSVM's index twice", content: "1 1:1 1:2\n", want: "!line 1 has the index 1 twice"},
		{name: "LIBSVM's pair", content: "1 1:1\n1 1:1\n1 1:1 2\n", want: `!line 3 has "2"`},
		{name: "IDX", content: "\x00\x00\x0b\x02\x00\x00\x00\x01\x00\x00\x00\x02\x01\x00\xff\xfe", want: "1 2/256 -2"},
		{name: "npz", content: fixture(t, "parts.npz"), want: "x1 x2 y/1 2 'a'/3 4 'bc'/5.5 _ 'né'"},
		{name: "npz of one", content: zipped("v.npy", npyOf("(1,)")), want: "v/1"},
		{name: "pickle", content: fixture(t, "objects.npy"), want: "!pickled"},
		{name: "npy cut short", content: fixture(t, "f4.npy")[:140], want: "!cut short"},
		{name: "xlsx", content: fixture(t, "book.xlsx"),
			want: `day x ok label/'2024-02-25' 1.234 'TRUE' 'a,"b"'/'2024-02-26' _ 'FALSE' 'a,"b"'/` +
				`'2024-02-27' 3.234 'FALSE' 'a,"b"'/'2024-02-28' 4.234 'FALSE' 'a,"b"'/'2024-02-29' 5.234 'FALSE' 'a,"b"'`},
		{name: "xlsx's sheets", content: fixture(t, "book.xlsx"), settings: data.File{Sheet: "x"}, want: `!["Sheet" "rows"]`},
		{name: "xlsx cut short", content: fixture(t, "book.xlsx")[:2000], want: "!damaged"},
		{
			name: "xlsx's gaps", content: workbookOf(`<d><row><c t="s"><v>0</v></c></row><row r="5"><c><v>1</v></c></row></d>`),
			want: "a/1",
		},
		{name: "xlsx's broken sheet", content: workbookOf(`<d><row><c><v>1</v></c></row><row><c>`), want: "!XML syntax error"},
		{name: "xlsx's string", content: workbookOf(`<d><row><c t="s"><v>-1</v></c></row></d>`), want: "!not in the workbook"},
		{name: "xlsx's formula", content: workbookOf(`<d><row><c r="B1"><f>1+1</f></c></row></d>`), want: "!B1: its formula"},
		{name: "other zip", content: zipped("a.csv", plain), want: "!unpack it"},
	}
	for _, name := range []string{"f2", "f4", "f8", "i2", "fortran"} {
		readings = append(readings, reading{name: name, content: fixture(t, name+".npy"), want: array})
	}
	return readings
}

func TestFormats(t *testing.T) { checkReadings(t, formatReadings(t)) }

func TestImagesGetTheirChannelsLast(t *testing.T) {
	table, err := parse(t, fixture(t, "planes.npy"), data.File{})
	if err != nil || table.Image != (data.Shape{Height: 2, Width: 5, Channels: 3}) {
		t.Fatalf("got %+v, %v", table, err)
	}
	for i, got := range table.Pixels {
		if row, pixel, channel := i/30, i%30/3, i%3; int(got) != 30*row+10*channel+pixel {
			t.Fatalf("the pixels are %v", table.Pixels)
		}
	}
}

func TestNpzNamesItsPartsAndTarget(t *testing.T) {
	table, err := parse(t, fixture(t, "parts.npz"), data.File{})
	if err != nil || !slices.Equal(table.Parts, []data.Part{data.Free, data.Free, data.Testing}) ||
		table.Targets[0].Name != "y" || !strings.Contains(table.Notes[0], `"names" is left out`) {
		t.Errorf("got %+v, %v", table, err)
	}
}

func TestLimitsComeBeforeMemory(t *testing.T) {
	var claimed bytes.Buffer
	z := zip.NewWriter(&claimed)
	_, _ = z.CreateRaw(&zip.FileHeader{Name: "x.npy", Method: zip.Deflate, UncompressedSize64: 1 << 40})
	_ = z.Close()
	for want, content := range map[string]string{
		"but 4 follow":               npyOf("(1000000, 1000)"),
		"the limit is 2000000000":    npyOf("(4294967296, 4294967296)"),
		"claims to be 4294967295":    npyMagic + "\x02\x00\xff\xff\xff\xff",
		"but 0 follow":               "\x00\x00\x08\x03\x00\x0f\x00\x00\x00\x00\x00\x1c\x00\x00\x00\x1c",
		"has the index 2000000000":   "1 1:1 2000000000:1\n",
		"look for a wrong index":     strings.Repeat("1 199999:1\n", 5000),
		"unpacks to over":            claimed.String(),
		"has a row numbered 9999999": workbookOf(`<d><row r="9999999"><c><v>1</v></c></row></d>`),
		"nearly all empty": workbookOf(
			`<d><row><c><v>1</v></c><c r="XFD1"><v>1</v></c></row><row r="999999"><c><v>1</v></c></row></d>`),
		"more rows than the limit": strings.Repeat(gzipped(strings.Repeat("1,2\n", 1<<18)), 200),
		"longer than the limit":    strings.Repeat(gzipped(strings.Repeat("0", 1<<20)), 10_000),
		"250 times its size":       strings.Repeat(gzipped(strings.Repeat("\n", 8<<20)), 1000),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := parse(t, content, data.File{})
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if taken := after.TotalAlloc - before.TotalAlloc - uint64(len(content)); taken > 64<<20 {
			t.Errorf("%q came after taking %d MiB", want, taken>>20)
		}
	}
}

// checkSound fails unless a table can be read to its last cell.
func checkSound(t *testing.T, table *Table) {
	if pixels := table.Rows * table.Image.Height * table.Image.Width * table.Image.Channels; len(table.Pixels) != pixels ||
		table.Parts != nil && len(table.Parts) != table.Rows {
		t.Fatalf("%d rows have %d pixels and %d parts", table.Rows, len(table.Pixels), len(table.Parts))
	}
	for _, c := range table.Columns {
		missing := 0
		for i := range table.Rows {
			if x := c.At(i); c.Text && c.Word(i) < 0 || !c.Text && x != x {
				missing++
			} else if c.Text && c.Word(i) >= len(c.Words) || !c.Text && (x < c.Min || x > c.Max) {
				t.Fatalf("%s of %q is out of range", table.Where(i), c.Name)
			}
		}
		if missing != c.Missing {
			t.Fatalf("%q has %d missing cells, but counts %d", c.Name, missing, c.Missing)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, r := range slices.Concat(textReadings(), formatReadings(f)) {
		if len(r.content) < 1000 {
			f.Add(r.content, uint8(0))
		}
	}
	for _, name := range []string{"planes.npy", "digits.mat", "packed.mat"} {
		f.Add(fixture(f, name), uint8(0))
	}
	f.Fuzz(func(t *testing.T, content string, format uint8) {
		var settings data.File
		if format > 0 {
			settings.Format = formats[int(format)%len(formats)].name
			settings.Header, settings.Skip = int(format>>3&3)-1, int(format>>5&1)
		}
		if table, err := parse(t, content, settings); err == nil {
			checkSound(t, table)
		}
	})
}

// FuzzArchives changes what is inside an archive, where FuzzRead is stopped by its checksums.
func FuzzArchives(f *testing.F) {
	f.Add(`<d><row r="1"><c r="A1" t="s"><v>0</v></c><c t="inlineStr"><is><t>b</t></is></c></row><row><c s="1"><v>1</v></c><c t="b"><v>1</v></c></row></d>`)
	f.Add(fixture(f, "f4.npy"))
	f.Add(fixture(f, "planes.npy"))
	f.Fuzz(func(t *testing.T, member string) {
		for _, content := range []string{
			workbookOf(member), zipped("x_train.npy", member, "y_train.npy", member, "x_test.npy", member, "y_test.npy", member),
		} {
			if table, err := parse(t, content, data.File{}); err == nil {
				checkSound(t, table)
			}
		}
	})
}

func BenchmarkText(b *testing.B) {
	var text strings.Builder
	for i := range 1_000_000 {
		fmt.Fprintf(&text, "%.6f%c", float64(i*7919%20011)/5003-2, ",\n"[i%50/49])
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		if _, err := parse(b, text.String(), data.File{}); err != nil {
			b.Fatal(err)
		}
	}
}

func TestSVHNsFormat(t *testing.T) {
	for _, name := range []string{"digits.mat", "packed.mat"} {
		content := fixture(t, name)
		table, err := parse(t, content, data.File{})
		if err != nil || spell(table) != "digit/'0'/'3'" || table.Image != (data.Shape{Height: 2, Width: 5, Channels: 3}) ||
			!slices.IsSorted(table.Pixels) || table.Pixels[59] != 59 {
			t.Fatalf("%s gives %+v, %v", name, table, err)
		}
		if _, err := parse(t, content[:len(content)-3], data.File{}); err == nil {
			t.Errorf("%s is read when it is cut short", name)
		}
	}
}

func TestBuiltInDateFormats(t *testing.T) {
	for format := range 60 {
		book := zipped("xl/workbook.xml", `<workbook><sheets><sheet name="s" id="1"/></sheets></workbook>`,
			"xl/_rels/workbook.xml.rels", `<Relationships><Relationship Id="1" Target="s.xml"/></Relationships>`,
			"xl/styles.xml", fmt.Sprintf(`<styleSheet><cellXfs><xf numFmtId="%d"/></cellXfs></styleSheet>`, format),
			"xl/s.xml", `<d><row><c s="0"><v>45292.5</v></c></row></d>`)
		want := "1/45292.5"
		if format >= 14 && format <= 17 || format == 22 || format >= 27 && format <= 36 && format/2 != 16 ||
			format >= 50 && format <= 58 {
			want = "1/'2024-01-01 12:00:00'"
		}
		settings := data.File{Header: -1}
		checkReadings(t, []reading{{name: fmt.Sprint("format ", format), content: book, settings: settings, want: want}})

		// A model that was trained on the days still gets them.
		in, _ := newInput(t.Context(), Options{File: settings, Plan: func(t *Table) error {
			t.Columns[0].Mode = Numbers
			return nil
		}})
		if err := in.attachBytes([]byte(book)); err != nil {
			t.Fatal(err)
		}
		if table, err := in.read(); err != nil || spell(table) != "1/45292.5" {
			t.Errorf("format %d as numbers: %v", format, err)
		}
	}
}
