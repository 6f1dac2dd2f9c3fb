package table

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
)

// An xlsx workbook is a zip archive of XML files. A sheet is rewritten as CSV, and read like any other.
//
// Of the libraries, excelize adds over half a second to the link of every notebook cell, and
// xlsxreader takes a damaged sheet for one that has ended and panics in a goroutine of its own.

func isXLSX(in *input) bool {
	if !in.starts(zipMagic) {
		return false
	}
	z, err := in.archive()
	// reading reports the error
	return err != nil || slices.ContainsFunc(z.File, func(f *zip.File) bool { return f.Name == "xl/workbook.xml" })
}

// workbook is an open xlsx file. Its exported fields are decoded from the XML of its several parts.
type workbook struct {
	in      *input
	archive *zip.Reader

	Sheets []struct {
		Name  string `xml:"name,attr"`
		State string `xml:"state,attr"`
		ID    string `xml:"id,attr"`
	} `xml:"sheets>sheet"`
	Settings struct {
		From1904 string `xml:"date1904,attr"`
	} `xml:"workbookPr"`
	Links []struct {
		ID     string `xml:"Id,attr"`
		Target string `xml:"Target,attr"`
	} `xml:"Relationship"`
	Strings []richText `xml:"si"`
	Formats []struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	} `xml:"numFmts>numFmt"`
	Styles []struct {
		Format int `xml:"numFmtId,attr"`
	} `xml:"cellXfs>xf"`

	dates []bool // by style
}

// richText is a string of a workbook, which may be in runs of different styles.
type richText struct {
	Plain string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

func (r richText) String() string { return r.Plain + strings.Join(r.Runs, "") }

func readXLSX(t *Table) error {
	w, err := openWorkbook(t.in)
	if err != nil {
		return err
	}
	var names, others []string
	var chosen sheet
	for _, s := range w.Sheets {
		names = append(names, s.Name)
		if t.in.Sheet != s.Name && (t.in.Sheet != "" || s.State != "" && s.State != "visible") {
			continue
		}
		// Of the sheets after the first table, it is enough to know that they are not empty.
		read, err := w.sheet(s.Name, s.ID, chosen.isTable())
		if err != nil {
			return fmt.Errorf("its sheet %q: %w", s.Name, err)
		}
		if len(read.text) > 0 {
			others = append(others, s.Name)
		}
		if !chosen.isTable() && (read.isTable() || len(read.text) > len(chosen.text)) {
			chosen = read
		}
	}
	if t.in.Sheet != "" && !slices.Contains(names, t.in.Sheet) {
		return fmt.Errorf("File.Sheet is %q, but its sheets are %q", t.in.Sheet, names)
	}
	if len(others) > 1 {
		t.note("of the sheets %q, only %q is read; File.Sheet chooses another", others, chosen.name)
	}
	text := *t.in
	text.Encoding, text.workbook, t.in = "", w, &text
	if err := text.attachBytes(append([]byte(utf8Mark), chosen.text...)); err != nil {
		return err
	}
	t.Format = fmt.Sprintf("xlsx, sheet %q", chosen.name)
	return t.readGrid(func(sample) dialect { return dialect{separator: ",", quote: '"'} }, true)
}

// dateFormats are the built-in number formats that show a date. Those from 27 on are East Asian.
var dateFormats = []int{14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 34, 35, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58}

// dateCode matches a number format's code that shows a date, once its literals are removed.
var dateCode, codeLiterals = regexp.MustCompile(`(?i)[dy]`), regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|\\.|_.`)

func openWorkbook(in *input) (w *workbook, err error) {
	w = &workbook{in: in}
	w.archive, err = in.archive()
	if err != nil {
		return nil, err
	}
	for i, name := range []string{
		"xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/sharedStrings.xml", "xl/styles.xml",
	} {
		err := w.with(name, func(d *xml.Decoder) error { return d.Decode(w) })
		if err != nil && (i < 2 || !errors.Is(err, errNoMember)) {
			return nil, fmt.Errorf("the workbook is damaged (%s: %w); save it again", name, err)
		}
	}
	custom := map[int]bool{}
	for _, f := range w.Formats {
		custom[f.ID] = dateCode.MatchString(codeLiterals.ReplaceAllString(f.Code, ""))
	}
	for _, s := range w.Styles {
		isDate, defined := custom[s.Format]
		w.dates = append(w.dates, isDate || !defined && slices.Contains(dateFormats, s.Format))
	}
	return w, nil
}

var errNoMember = errors.New("it is not in the archive")

func (w *workbook) with(name string, read func(*xml.Decoder) error) error {
	at := slices.IndexFunc(w.archive.File, func(f *zip.File) bool { return strings.EqualFold(f.Name, name) })
	if at < 0 {
		return errNoMember
	}
	return w.in.withMember(w.archive.File[at], func(r io.Reader) error { return read(xml.NewDecoder(r)) })
}

// sheet is a worksheet as CSV, with a line for each of its rows.
type sheet struct {
	name       string
	text       []byte
	lines      int
	wide, rows int // how many rows have several cells, and any
}

// isTable tells data from a cover sheet.
func (s sheet) isTable() bool { return s.wide >= 5 && 2*s.wide > s.rows }

func (w *workbook) sheet(name, id string, glance bool) (s sheet, err error) {
	s.name = name
	var target string
	for _, link := range w.Links {
		if link.ID == id {
			target = link.Target
		}
	}
	if !path.IsAbs(target) {
		target = path.Join("/xl", target)
	}
	err = w.with(target[1:], func(d *xml.Decoder) error {
		for !glance || s.rows == 0 {
			token, err := d.Token()
			if errors.Is(err, io.EOF) {
				break
			}
			if start, ok := token.(xml.StartElement); ok && start.Name.Local == "row" {
				var row sheetRow
				err = d.DecodeElement(&row, &start)
				if err == nil {
					err = w.writeRow(&s, row)
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return s, err
}

// writeRow adds a row's line, after blank ones for the rows that the file leaves out.
func (w *workbook) writeRow(s *sheet, row sheetRow) error {
	const maxRows, maxSheetColumns = 1 << 20, 1 << 14 // Excel's own
	number := cmp.Or(row.Number, s.lines+1)
	if number <= s.lines || number > maxRows {
		return fmt.Errorf("it has a row numbered %d after row %d", number, s.lines)
	}
	var line []byte
	column, written, filled := -1, 0, 0
	for _, cell := range row.Cells {
		column = cell.column(column)
		if column < written || column >= maxSheetColumns {
			return fmt.Errorf("it has a cell %.20q out of place in row %d", cell.Place, number)
		}
		value, err := w.value(cell)
		if err != nil {
			return fmt.Errorf("cell %.20s: %w", cell.Place, err)
		}
		if value != "" {
			line = append(append(line, bytes.Repeat([]byte(","), column-written)...), value...)
			written, filled = column, filled+1
		}
		if overgrown(w.in.size, int64(len(s.text)+len(line))) {
			return errBomb
		}
	}
	if filled > 0 {
		s.text = append(append(append(s.text, bytes.Repeat([]byte("\n"), number-s.lines-1)...), line...), '\n')
		s.lines, s.rows, s.wide = number, s.rows+1, s.wide+min(filled-1, 1)
	}
	return nil
}
