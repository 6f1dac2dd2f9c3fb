package table

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// sheetRow is a row as a sheet's XML has it, without its empty cells.
type sheetRow struct {
	Number int         `xml:"r,attr"`
	Cells  []sheetCell `xml:"c"`
}

// sheetCell is a cell as a sheet's XML has it.
type sheetCell struct {
	Place   string    `xml:"r,attr"` // as "B7"
	Type    string    `xml:"t,attr"`
	Style   uint      `xml:"s,attr"`
	Value   string    `xml:"v"`
	Formula *struct{} `xml:"f"`
	Inline  richText  `xml:"is"`
}

// column returns the cell's position from 0. One without a place follows the cell before.
func (c sheetCell) column(before int) int {
	letters := strings.TrimRight(c.Place, "0123456789")
	if letters == "" {
		return before + 1
	}
	n := 0
	for _, letter := range letters[:min(len(letters), 4)] {
		n = 26*n + int(letter-'A') + 1
	}
	return n - 1
}

var cellQuoter = strings.NewReplacer(`"`, `""`, "\n", " ", "\r", " ", "_x000D_", "", `\"`, `\ ""`)

// value returns a cell as CSV.
func (w *workbook) value(c sheetCell) (string, error) {
	text := c.Value
	switch c.Type {
	case "s":
		i, err := strconv.Atoi(c.Value)
		if err != nil || i < 0 || i >= len(w.Strings) {
			return "", errors.New("its text is not in the workbook; save that again")
		}
		text = w.Strings[i].String()
	case "inlineStr":
		text = c.Inline.String()
	case "b":
		text = map[string]string{"0": "FALSE", "1": "TRUE"}[c.Value]
	case "", "n":
		if c.Value == "" && c.Formula != nil {
			return "", errors.New("its formula has never been computed; " +
				"open the workbook in a spreadsheet program and save it")
		}
		if x, err := strconv.ParseFloat(c.Value, 64); err == nil {
			return w.number(x, c.Style), nil
		}
	}
	text = strings.TrimSpace(text)
	if text == "" {
		return "", nil
	}
	return `"` + cellQuoter.Replace(text) + `"`, nil
}

func (w *workbook) number(x float64, style uint) string {
	const lastDay = 2958465 // of the year 9999
	if style >= uint(len(w.dates)) || !w.dates[style] || !(x >= 0 && x <= lastDay) {
		text := strconv.FormatFloat(x, 'f', -1, 64)
		if len(text) > 4 && text[len(text)-4] == '.' {
			text += "0" // or its point could be taken to mark thousands
		}
		return text
	}
	date := time.Unix(w.epoch()+int64(math.Round(x*secondsInDay)), 0).UTC()
	return strings.TrimSuffix(date.Format(time.DateTime), " 00:00:00")
}

const secondsInDay = 24 * 60 * 60

// epoch returns the Unix time from which the workbook counts days.
func (w *workbook) epoch() int64 {
	if from := w.Settings.From1904; from == "1" || from == "true" {
		return time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC).Unix()
	}
	return time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC).Unix()
}

// days undoes number, for dates in a column that is to be read as numbers.
func (w *workbook) days(cell []byte) (float64, bool) {
	date, ok := parseDate(string(cell), "2006-1-2", new(int))
	return float64(date.Unix()-w.epoch()) / secondsInDay, ok
}
