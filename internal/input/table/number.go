package table

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

// Marks of a missing value, in lower case. The second sort could be a category's level.
var (
	marks       = []string{"", "na", "n/a", "nan", "-nan", "null", "?", "#n/a", "#na", "<null>", "<na>", `\n`, "nat"}
	numberMarks = []string{
		"-", "--", "---", "–", "—", ".", "..", "none", "nil", "missing", "n.a.", "n.a", "#div/0!", "#value!", "#num!",
		"#ref!", "#null!",
	}
)

// IsMark reports whether a word is a usual mark of a missing value, in a column of numbers or in any.
func IsMark(word string, amongNumbers bool) bool {
	// people's names, and sodium
	if len(word) > 7 || word == "Nat" || (word == "Nan" || word == "Na") && !amongNumbers {
		return false
	}
	word = strings.ToLower(word)
	return slices.Contains(marks, word) || amongNumbers && slices.Contains(numberMarks, word)
}

// exactDigits is the most digits for which quickNumber rounds correctly.
const exactDigits = 15

var powersOfTen = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
	1e20, 1e21, 1e22,
}

// quickNumber parses a plain decimal of up to 19 digits, several times faster than strconv.
// Beyond exactDigits it may be off in the last bit of a float64, far below a float32's.
func quickNumber(cell []byte, decimal byte) (float64, bool) {
	if decimal == 0 {
		decimal = '.'
	}
	negative := cell[0] == '-'
	if negative {
		cell = cell[1:]
	}
	var mantissa uint64
	point := -1
	for i, b := range cell {
		if digit := b - '0'; digit <= 9 {
			mantissa = mantissa*10 + uint64(digit)
		} else if b == decimal && point < 0 {
			point = i
		} else {
			return 0, false
		}
	}
	digits, places := len(cell), 0
	if point >= 0 {
		digits, places = digits-1, len(cell)-1-point
	}
	if digits == 0 || digits > 19 {
		return 0, false
	}
	x := float64(mantissa) / powersOfTen[places]
	if negative {
		x = -x
	}
	return x, true
}

// Digits in groups of three, or in India's groups of two and a last of three.
var (
	groupedForPoint = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(([, ']\d{3})+|(,\d\d)+,\d{3})(\.\d*)?$`)
	groupedForComma = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}([. ']\d{3})+(,\d*)?$`)
	unformat        = strings.NewReplacer(
		"−", "-", "’", "'",
		"\u00a0", " ", "\u202f", " ", "\u2009", " ",
		"$", "", "€", "", "£", "", "¥", "", "₹", "",
	)
)

// parseNumber parses a number as programs and spreadsheets write it. It is formatted if it had
// grouped digits, a currency, a per cent sign or an accountant's brackets or last minus. Under
// the decimal mark 0 a point is decimal, and a comma is not understood.
func parseNumber(cell []byte, decimal byte) (x float64, formatted, ok bool) {
	if len(cell) == 0 || len(cell) > 400 {
		return 0, false, false
	}
	x, ok = plainNumber(string(cell), decimal)
	if ok {
		return x, false, true
	}
	if b := cell[0] | 0x20; b >= 'a' && b <= 'z' {
		return 0, false, false
	}
	original := decode(cell)
	text, divisor := strings.TrimSpace(unformat.Replace(width.Fold.String(original))), 1.0
	if inner, found := strings.CutSuffix(text, "-"); found {
		text = "-" + inner
	}
	if inner, found := strings.CutPrefix(text, "("); found && strings.HasSuffix(inner, ")") {
		text = "-" + strings.TrimSpace(strings.TrimSuffix(inner, ")"))
	}
	if inner, found := strings.CutSuffix(text, "%"); found {
		text, divisor = strings.TrimSpace(inner), 100
	}
	grouped, separators := groupedForPoint, ", '"
	switch decimal {
	case ',':
		grouped, separators = groupedForComma, ". '"
	case 0:
		separators = " '"
	}
	if grouped.MatchString(text) {
		for _, separator := range separators {
			text = strings.ReplaceAll(text, string(separator), "")
		}
	}
	x, ok = plainNumber(text, decimal)
	return x / divisor, ok && strings.ReplaceAll(original, "−", "-") != text, ok
}

// plainNumber is strconv's parser without its words, such as "inf", its hexadecimal form, and what overflows a float32.
func plainNumber(text string, decimal byte) (float64, bool) {
	for i := range len(text) {
		switch b := text[i]; {
		case b >= '0' && b <= '9', b == '-', b == '+', b == 'e', b == 'E':
		case b == '.' && decimal != ',', b == ',' && decimal == ',':
		default:
			return 0, false
		}
	}
	if decimal == ',' {
		text = strings.Replace(text, ",", ".", 1)
	}
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil && math.Abs(x) <= math.MaxFloat32
}

// isNumber reports whether a cell is a number under either decimal mark.
func isNumber(cell string) bool {
	_, _, ok := parseNumber([]byte(cell), '.')
	if !ok && strings.ContainsAny(cell, ",.") {
		_, _, ok = parseNumber([]byte(cell), ',')
	}
	return ok
}
