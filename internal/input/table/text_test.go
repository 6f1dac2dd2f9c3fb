package table

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/hybridnet-go/lab/internal/input/data"
)

const (
	plainRows = "1.5,20,né\n-2,NA,b c\n3,1400,né\n4.25,7,b c\n"
	plain     = "x,y,z\n" + plainRows
	rowsRead  = "/1.5 20 'né'/-2 _ 'b c'/3 1400 'né'/4.25 7 'b c'"
	plainRead = "x y z" + rowsRead
)

func with(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plain) }

func textReadings() []reading {
	utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(with(",", "\t"))
	unmarked, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(plain)
	latin, _ := charmap.Windows1252.NewEncoder().String(plain)
	cyrillic, _ := charmap.Windows1251.NewEncoder().String("x,z\n1,да\n")
	readings := []reading{
		{name: "no header", content: plainRows, want: "1 2 3" + rowsRead},
		{name: "title, no header", content: "|a note\n" + strings.ReplaceAll(plainRows, ",", ", "), want: "1 2 3" + rowsRead},
		{name: "R's row names", content: "x y\na 1 2\nb 3 4\n", want: "1 x y/'a' 1 2/'b' 3 4"},
		{name: "pandas' numbers", content: "0,1,2\n0.5,1.5,1\n2.5,3,0\n", want: "0 1 2/0.5 1.5 1/2.5 3 0"},
		{name: "years", content: "who,2019,2020\na,1,2\nb,3,4\n", want: "who 2019 2020/'a' 1 2/'b' 3 4"},
		{name: "all words", content: "p,q\na,x\nb,x\na,y\nb,y\n", want: "p q/'a' 'x'/'b' 'x'/'a' 'y'/'b' 'y'"},
		{name: "all words, no header", content: "a,x\nb,x\na,y\n", want: "1 2/'a' 'x'/'b' 'x'/'a' 'y'"},
		{name: "one column", content: "cat\nbig dog\ncat\n", want: "1/'cat'/'big dog'/'cat'"},
		{
			name: "decimal commas between spaces", content: "35,5 no\n36,1 yes\n36,2 no\n",
			want: "1 2/35.5 'no'/36.1 'yes'/36.2 'no'",
		},
		{name: "decimal commas between tabs", content: "35,5\tno\tno\n36,1\tno\tno\n", want: "1 2 3/35.5 'no' 'no'/36.1 'no' 'no'"},
		{name: "semicolons in cells", content: "1,2,a;b\n3,4,a;b\n", want: "1 2 3/1 2 'a;b'/3 4 'a;b'"},
		{name: "cells like comments", content: "#,c\n1,x\n#2,x\n#2,y\n#2,y\n", want: "# c/'1' 'x'/'#2' 'x'/'#2' 'y'/'#2' 'y'"},
		{
			name: "quotes in cells", content: "x,s\n1,\"a \"\"b\"\",\nc\"\n2,5\" nail\n3,\"Big\" Joe\n",
			want: "x s/1 'a \"b\",\nc'/2 '5\" nail'/3 '\"Big\" Joe'",
		},
		{name: "formatted numbers", content: "a;b;c\n$1,200.50;12%;(3)\n€ 7;5 %;4-\n", want: "a b c/1200.5 0.12 -3/7 0.05 -4"},
		{
			name: "stray quotes between tabs", content: "s\tt\n\"new\ta\nold\tb\n15\"\tc\n\"end\td\n",
			want: `s t/'"new' 'a'/'old' 'b'/'15"' 'c'/'"end' 'd'`,
		},
		{name: "stray quotes in two lines", content: "x,s\n1,\"new\n2,15\"\n3,\"a,b\"\n", want: `x s/1 '"new'/2 '15"'/3 'a,b'`},
		{
			name: "stray quotes among words", content: "s,t,r\n\"a,u,p\nb,u,p\nc\",v,p\n",
			want: `s t r/'"a' 'u' 'p'/'b' 'u' 'p'/'c"' 'v' 'p'`,
		},
		{name: "stray quotes in two columns of words", content: "s,t\n\"a,u\nb,u\nc\",v\n", want: `s t/'"a' 'u'/'b' 'u'/'c"' 'v'`},
		{
			name: "stray quotes in two lines of words", content: "s,t,r\nu,p,\"a\nu,p,b\"\nv,p,c\n",
			want: `s t r/'u' 'p' '"a'/'u' 'p' 'b"'/'v' 'p' 'c'`,
		},
		{
			name: "rows like comments", content: "s,x\nred,1\n% fat,2\n# see, below\n# red,5\n# 2 pencil,3\nred,4\n",
			want: "s x/'red' 1/'% fat' 2/'# 2 pencil' 3/'red' 4",
		},
		{name: "a cell of lines like rows", content: "x,s\n1,\"a\nb, c\"\n2,d\n", want: "x s/1 'a\nb, c'/2 'd'"},
		{name: "a cell of lines among words", content: "s,t\nu,\"a\nb, c\"\nu,d\nv,d\n", want: "s t/'u' 'a\nb, c'/'u' 'd'/'v' 'd'"},
		{name: "apostrophes", content: "x,s,l\n1,'00,8'\n2,'98,6'\n", want: "x s l/1 ''00' '8''/2 ''98' '6''"},
		{name: "apostrophes, no header", content: "1,'00,8'\n2,'98,6'\n", want: "1 2 3/1 ''00' '8''/2 ''98' '6''"},
		{name: "single quotes round separators", content: "x,s\n1,'a,b'\n2,'c,d'\n", want: "x s/1 'a,b'/2 'c,d'"},
		{name: "a name with a hash", content: "# of rooms,y\n1,2\n3,4\n", want: "# of rooms y/1 2/3 4"},
		{name: "a name with a hash over a slip", content: "# of rooms,y\n1,inf\n3,4\n5,6\n", want: `!line 2: "y"`},
		{name: "a name with a per cent sign", content: "% fat;y\n1;2\n3;4\n", want: "% fat y/1 2/3 4"},
		{name: "padded codes", content: "c,x\n117,01.5\n0117,0.5\n0,0\n", want: "c x/'117' 1.5/'0117' 0.5/'0' 0"},
		{
			name: "sections", content: "c,x\n3.1,2.0\n3.10,2\n3.1,2.5\n3.10,2.50\n3.2,2.5\n3.2,2.50\n",
			want: "c x/'3.1' 2/'3.10' 2/'3.1' 2.5/'3.10' 2.5/'3.2' 2.5/'3.2' 2.5",
		},
		{name: "a name twice", content: "x,x\n1,2\n", want: "x x (2)/1 2"},
		{
			name: "levels of numbers and words", content: "n,y\n0,1\n1,1\n3+,1\n2,1\n3+,1\n",
			want: "n y/'0' 1/'1' 1/'3+' 1/'2' 1/'3+' 1",
		},

		{name: "encoding", content: cyrillic, settings: data.File{Encoding: "windows-1251"}, want: "x z/1 'да'"},
		{name: "separator", content: with(",", "::"), settings: data.File{Separator: "::"}, want: plainRead},
		{name: "units", content: with("z\n", "z\ncm,kg,\n"), settings: data.File{Header: 1, Skip: 2}, want: plainRead},
		{name: "header told", content: "1,2\n3,4\n", settings: data.File{Header: 1}, want: "1 2/3 4"},
		{name: "header denied", content: "p,q\na,b\n", settings: data.File{Header: -1}, want: "1 2/'p' 'q'/'a' 'b'"},
		{
			name: "marks", content: "x,y\n-999.0,1\nlost,2\n3,3\n", settings: data.File{Missing: []string{"-999", "lost"}},
			want: "x y/_ 1/_ 2/3 3",
		},
		{name: "decimal told", content: "x;y\n1,234;1\n", settings: data.File{Decimal: ","}, want: "x y/1.234 1"},

		{name: "unclear comma", content: "x;y\n1,234;1\n", want: `!line 2: "1,234" in the column "x" may have`},
		{name: "unclear header", content: "a,5,1\n1,2,3\n4,5,6\n", want: "!set File.Header to 1"},
		{name: "stray word", content: with("1400", "14OO"), want: `!line 4: "y" is a column of numbers, but has "14OO"`},
		{
			name: "late stray word", content: plain + strings.Repeat(plainRows, 300) + "oops,1,né\n",
			want: `!line 1206: "x" is a column of numbers`,
		},
		{name: "two decimal marks", content: "x;y\n1.5;1\n2.5;1\n3,5;1\n", want: "!line 4"},
		{name: "infinity", content: with("1400", "1e39"), want: "!line 4"},
		{name: "short row", content: with("3,1400,", "3,"), want: "!line 4 has 2 cells"},
		{name: "cut short", content: plain + "5,", want: "!line 6 has 2 cells"},
		{name: "long row", content: with("1400", "1,400"), want: "!line 4 has 4 cells"},
		{name: "long first row", content: with("20", "2,0"), want: "!line 2 has 4 cells"},
		{name: "quote before a number", content: with("1400", `"1400`), want: `!line 4: "y" is a column of numbers`},
		{name: "open quote", content: plain + `5,6,"cut sh`, want: "!line 6 opens a quote"},
		{name: "long header", content: with("z\n", "z,w\n"), want: "!has 4 names"},
		{name: "only a header", content: "x,y\n", want: "!no rows"},
		{name: "empty", want: "!no rows"},
		{name: "parquet", content: "PAR1\x00\x00", want: "!Parquet"},
		{name: "bad format", content: plain, settings: data.File{Format: "csv"}, want: "!use one of"},
	}
	for name, content := range map[string]string{
		"plain": plain, "tabs": with(",", "\t"), "bars": with(",", " | "), "CRLF": with("\n", "\r\n"), "CR": with("\n", "\r"),
		"German":             with(",", ";", ".", ",", "1400", "1.400,0"),
		"thousands":          with("1400", `"1,400"`),
		"single quotes":      with("né", "'né'", "b c", "'b c'"),
		"spaces":             with(",", "  ", "b c", `"b c"`),
		"aligned":            "   x     y  z\n----  ----  ---\n 1.5    20  né\n  -2        b c\n   3  1400  né\n4.25     7  b c\n",
		"last separator":     with("\n", ",\n"),
		"no last newline":    strings.TrimSpace(plain),
		"byte-order mark":    utf8Mark + plain,
		"UTF-16":             utf16,
		"UTF-16, unmarked":   unmarked,
		"Latin-1":            latin,
		"decomposed accents": with("é", "e\u0301"),
		"titles":             "Trial 7,,\nMade by,Ann,\n\n" + plain,
		"comments":           "# made, by, hand\n\n" + with("3,", "# later\n3,"),
		"NumPy's header":     "# " + plain,
		"blank rows":         with("3,", "\n,,\n3,"),
		"joined files":       with("3,", "x,y,z\n3,"),
		"footer":             plain + "Total,1427,\nSource: the lab\n",
		"other marks":        with("NA", "?"),
	} {
		readings = append(readings, reading{name: name, content: content, want: plainRead})
	}
	return readings
}

func TestText(t *testing.T) { checkReadings(t, textReadings()) }

func TestWordsAfterTheSampleMakeACategory(t *testing.T) {
	table, err := parse(t, "doors,y\n"+strings.Repeat("02,1\n", 1100)+strings.Repeat("more,1\n", 500), data.File{})
	if err != nil {
		t.Fatal(err)
	}
	if c := table.Columns[0]; len(c.Words) != 2 || c.Words[c.Word(0)] != "02" || c.Counts[1] != 500 {
		t.Errorf("the words are %q, with the counts %v", c.Words, c.Counts)
	}
}

func TestWhatIsPassedOverIsReported(t *testing.T) {
	table, err := parse(t, "A title\n"+plain+"Total,1,\n", data.File{})
	if err != nil || len(table.Notes) != 1 || !strings.Contains(table.Notes[0],
		`2 lines are not rows, and are passed over; the first is line 1: "A title"`) {
		t.Errorf("got %+v, %v", table, err)
	}
}

func TestQuickNumbersAreStrconvs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?\d{1,9}(\.\d{0,10})?`).Draw(t, "text")
		want, _ := strconv.ParseFloat(text, 64)
		got, ok := quickNumber([]byte(text), '.')
		if !ok || got != want && (len(text) <= exactDigits || !(math.Abs(got-want) <= 4e-16*math.Abs(want))) {
			t.Fatalf("got %v, %v", got, ok)
		}
	})
}
