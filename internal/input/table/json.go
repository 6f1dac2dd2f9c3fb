package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// Comments are no JSON, but a file that begins with one is then refused as what it is.
	jsonStart = regexp.MustCompile(`^(\s*(//|#|\x60{3}).*\n)*\s*(\{\s*"|\[\s*[{[])`)
	// Python writes a missing number as NaN, which JSON lacks.
	stringOrNaN = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN`)
)

func isJSON(in *input) bool { return jsonStart.Match(in.textHead()) }

// readJSON reads an array of records, or records one after another, as in JSON Lines.
func readJSON(t *Table) error {
	var text []byte
	err := t.in.withText(func(r io.Reader) (err error) {
		text, err = io.ReadAll(r)
		return err
	})
	if err != nil {
		return err
	}
	text = bytes.TrimPrefix(text, []byte(utf8Mark))
	if bytes.Contains(text, []byte("NaN")) {
		text = stringOrNaN.ReplaceAllFunc(text, func(match []byte) []byte {
			if match[0] == '"' {
				return match
			}
			return []byte("null")
		})
	}
	t.Format = "JSON Lines"
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
		t.Format = "JSON, an array of records"
	}
	records := func(visit func([]Field) error) error {
		r := jsonReader{Decoder: json.NewDecoder(&meter{ctx: t.in.ctx, r: bytes.NewReader(text)}), visit: visit}
		r.UseNumber()
		return r.explain(text, r.all())
	}
	if longNumber.Match(text) {
		if records, err = withDates(records); err != nil {
			return err
		}
	}
	return t.readRecords(records)
}

// A jsonReader flattens each record: a field within another is named "outer.inner", and an array's "name.0" and so on.
type jsonReader struct {
	*json.Decoder
	visit   func([]Field) error
	record  []Field
	records int
}

var errNotRecords = errors.New(`its JSON is not a list of records, such as [{"x": 1, "y": 2}, …]; ` +
	`from pandas, write it with to_json(orient="records")`)

func (r *jsonReader) all() error {
	for {
		first, err := r.Token()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case first == json.Delim('['):
			err = r.array()
		default:
			err = r.one(first, r.records == 0)
		}
		if err != nil {
			return err
		}
	}
}

func (r *jsonReader) array() error {
	for {
		first, err := r.Token()
		if err != nil || first == json.Delim(']') {
			return err
		}
		if err := r.one(first, false); err != nil {
			return err
		}
	}
}

// one reads a record. If it may be the whole file, it may also be a table by columns, or hold the records.
func (r *jsonReader) one(first json.Token, mayBeAll bool) error {
	if first != json.Delim('{') {
		return errNotRecords
	}
	r.record, r.records = r.record[:0], r.records+1
	if err := r.value("", first, 0); err != nil {
		return err
	}
	second := func(f Field) bool { return strings.Contains(f.Name+".", ".1.") }
	if mayBeAll && !r.More() && slices.ContainsFunc(r.record, second) {
		return errNotRecords
	}
	return r.visit(r.record)
}

func (r *jsonReader) value(name string, first json.Token, depth int) error {
	const deepest = 20
	var text string
	switch v := first.(type) {
	case json.Delim:
		if depth == deepest {
			return fmt.Errorf("record %d is nested over %d deep", r.records, deepest)
		}
		return r.members(name, v, depth)
	case string:
		text = strings.TrimSpace(v)
	case json.Number:
		text = string(v)
	case bool:
		text = strconv.FormatBool(v)
	}
	r.record = append(r.record, Field{name, []byte(text)})
	return nil
}

// members reads the rest of an object or an array.
func (r *jsonReader) members(outer string, opening json.Delim, depth int) (err error) {
	if depth > 0 {
		outer += "."
	}
	for i := 0; r.More(); i++ {
		var key json.Token = strconv.Itoa(i)
		if opening == '{' {
			if key, err = r.Token(); err != nil {
				return err
			}
		}
		first, err := r.Token()
		if err != nil {
			return err
		}
		name, _ := key.(string) // the decoder lets nothing else be a key
		if err := r.value(outer+name, first, depth+1); err != nil {
			return err
		}
	}
	_, err = r.Token()
	return err
}

// explain says where the text stops being JSON.
func (r *jsonReader) explain(text []byte, err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("its JSON is cut short; copy it again")
	}
	if _, faulty := errors.AsType[*json.SyntaxError](err); faulty {
		return fmt.Errorf("line %d is not JSON: %w", 1+bytes.Count(text[:r.InputOffset()], []byte("\n")), err)
	}
	return err
}
