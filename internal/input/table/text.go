package table

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// foreign are the starts of files that are often given for a table, with what to do about each.
var foreign = [][2]string{
	{"\xd0\xcf\x11\xe0", "an old Excel workbook, or one with a password; save it as xlsx without one, or as CSV"},
	{zipMagic, "a zip archive, and neither xlsx nor npz; unpack it, or save it as xlsx or CSV"},
	{"\x89HDF", "an HDF5 file; save it as CSV or npz"},
	{"MATLAB", "a MAT file of a version that cannot be read; save it as CSV or npz"},
	{"BZh91AY", "packed with bzip2; unpack it, or use gzip"},
	{"\xfd7zXZ", "packed with xz; unpack it, or use gzip"},
	{"\x89PNG", "an image; name a folder of images, which for training has a folder for each class"},
	{"\xff\xd8\xff", "an image; name a folder of images, which for training has a folder for each class"},
	{"version https://git-lfs", "a Git LFS pointer; fetch the data with git lfs pull"},
	{"<!DOCTYPE", "a web page; download the raw file"},
	{"<!doctype", "a web page; download the raw file"},
	{"<html", "a web page; download the raw file"},
	{"<?xml", "XML; save it as CSV or xlsx"},
}

var separatorNames = map[string]string{",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces", "|": "bars"}

func readText(t *Table) error {
	in := t.in
	for _, f := range foreign {
		if in.Format == "" && in.starts(f[0]) {
			return fmt.Errorf("it is %s", f[1])
		}
	}
	if head := in.textHead(); bytes.Count(head, []byte{0}) > len(head)/1000+1 {
		return errors.New("it is neither text nor in a known format; " +
			`if it is text without a byte-order mark, set File.Encoding, as to "utf-16le"`)
	}
	return t.readGrid(func(s sample) dialect {
		d := s.sniff(in.Separator)
		first, _, _ := bytes.Cut(s, []byte("\n"))
		// one column, whose cells have spaces
		if d.separator == " " && in.Separator == "" && slices.Contains(in.Known, decode(first)) {
			d = dialect{separator: "\x00", quote: d.quote}
		}
		name := separatorNames[d.separator]
		switch {
		case d.cuts != nil:
			t.Format = "text in aligned columns"
		case d.separator == "\x00":
			t.Format = "text in one column"
		case name == "":
			t.Format = fmt.Sprintf("text separated by %q", d.separator)
		default:
			t.Format = "text separated by " + name
		}
		if !utf8.Valid(s) {
			t.note("it is not UTF-8, so it is read as Windows-1252; if its letters look wrong, set File.Encoding")
		}
		return d
	}, false)
}

// readGrid reads lines of cells, in the dialect that choose finds in a sample of them.
func (t *Table) readGrid(choose func(sample) dialect, ragged bool) error {
	lineCount, size, err := t.in.measure()
	if err != nil {
		return err
	}
	s, err := t.in.sample()
	if err != nil {
		return err
	}
	d := choose(s)
	l, err := t.in.findLayout(s, d, ragged)
	if err != nil {
		return err
	}
	names := make([]string, l.width)
	t.Unnamed = l.names == nil
	if t.Unnamed {
		t.Format += ", no header"
	} else {
		t.Format += fmt.Sprintf(", header on line %d", l.header)
		for j, name := range l.names {
			names[j] = strings.Join(strings.Fields(name), " ")
		}
	}
	if err := t.name(names); err != nil {
		return err
	}
	if err := t.plan(); err != nil {
		return err
	}
	if err := t.guessColumns(l.body, d.separator); err != nil {
		return err
	}
	cutter := splitter{dialect: d, before: l.width}
	g := grid{Table: t, layout: l, splitter: cutter, ragged: ragged, lineCount: lineCount}
	if !ragged && d.cuts == nil { // a cell takes a byte at least, so blank lines reserve nothing
		lineCount = min(lineCount, size/int64(l.width)+1)
	} else if overgrown(size, 4*lineCount*int64(l.width)) {
		return fmt.Errorf("its %d lines of %d columns are nearly all empty; remove the stray cells or lines",
			lineCount, l.width)
	}
	err = t.fill(lineCount, g.rows)
	g.report()
	return err
}

// fill reads the rows of a text.
func (t *Table) fill(rows int64, read func(*lines) error) error {
	return t.readUntilChecked(rows, func() error {
		t.lines = slices.Grow(t.lines[:0], int(rows))[:0:rows]
		return t.in.withLines(read)
	})
}

// readUntilChecked reads up to so many rows, and does so again if a column turns out to need it.
func (t *Table) readUntilChecked(rows int64, read func() error) (err error) {
	for again := true; again && err == nil; {
		if err = t.reserve(rows); err != nil {
			return err
		}
		err = read()
		if err == nil {
			again, err = t.checkColumns()
		}
	}
	return err
}

// addRow begins the row on a line, and returns its number.
func (t *Table) addRow(line int) (int, error) {
	if t.Rows == cap(t.lines) {
		return 0, errGrew
	}
	t.lines = append(t.lines, int32(line))
	t.Rows++
	return t.Rows - 1, nil
}
