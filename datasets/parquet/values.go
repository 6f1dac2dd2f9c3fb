package parquet

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"

	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// A writer appends a value that is not null, as a CSV file would have it.
type writer func(text []byte, v library.Value) []byte

const dateAndTime = time.DateTime + ".999999999"

// writerFor returns that of a type, as the format's LogicalTypes.md defines them.
func writerFor(t library.Type) writer {
	logical := t.LogicalType()
	if logical == nil {
		return writePlain
	}
	switch l := logical.Value.(type) {
	case *format.DateType:
		return timeWriter(24*time.Hour, time.DateOnly)
	case *format.TimestampType:
		return timeWriter(l.Unit.Value.Duration(), dateAndTime)
	case *format.TimeType:
		return timeWriter(l.Unit.Value.Duration(), time.TimeOnly)
	case *format.DecimalType:
		return func(text []byte, v library.Value) []byte { return writeDecimal(text, v, int(l.Scale)) }
	case *format.UUIDType:
		return func(text []byte, v library.Value) []byte { return hex.AppendEncode(text, v.ByteArray()) }
	case *format.IntType:
		if !l.IsSigned {
			return writeUnsigned
		}
	}
	return writePlain
}

func writePlain(text []byte, v library.Value) []byte {
	switch v.Kind() {
	case library.Boolean:
		return strconv.AppendBool(text, v.Boolean())
	case library.Int32, library.Int64:
		return strconv.AppendInt(text, integer(v), 10)
	case library.Int96: // an instant as Spark writes it: the nanoseconds of a day, and its Julian number
		const julianDayOf1970 = 2440588
		parts := v.Int96()
		day := time.Unix((int64(parts[2])-julianDayOf1970)*24*60*60, int64(parts[1])<<32|int64(parts[0]))
		return day.UTC().AppendFormat(text, dateAndTime)
	case library.Float:
		return writeFloat(text, float64(v.Float()), 32)
	case library.Double:
		return writeFloat(text, v.Double(), 64)
	}
	return append(text, bytes.TrimSpace(v.ByteArray())...)
}

func integer(v library.Value) int64 {
	if v.Kind() == library.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func writeUnsigned(text []byte, v library.Value) []byte {
	if v.Kind() == library.Int32 {
		return strconv.AppendUint(text, uint64(v.Uint32()), 10)
	}
	return strconv.AppendUint(text, v.Uint64(), 10)
}

// writeFloat writes a whole number in full, since it may be a code or a date.
func writeFloat(text []byte, x float64, bits int) []byte {
	if math.Abs(x) >= 1 && math.Abs(x) < 1e21 {
		return strconv.AppendFloat(text, x, 'f', -1, bits)
	}
	return strconv.AppendFloat(text, x, 'g', -1, bits)
}

// writeHalf takes a float of 16 bits: a sign, 5 of the exponent and 10 of the fraction.
func writeHalf(text []byte, v library.Value) []byte {
	bits := int(binary.LittleEndian.Uint16(v.ByteArray()))
	sign, exponent, fraction := float64(1-bits>>15*2), bits>>10&31, float64(bits&1023)
	x := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		x = math.Inf(1)
	case exponent == 31:
		x = math.NaN()
	}
	return writeFloat(text, sign*x, 32)
}

// timeWriter takes a number of units since 1970, or since midnight.
func timeWriter(unit time.Duration, form string) writer {
	return func(text []byte, v library.Value) []byte {
		n := integer(v)
		at := time.Unix(n*int64(unit/time.Second), 0)
		if perSecond := int64(time.Second / unit); perSecond > 1 {
			at = time.Unix(n/perSecond, n%perSecond*int64(unit))
		}
		return at.UTC().AppendFormat(text, form)
	}
}

// writeDecimal takes a whole number of 10⁻ˢᶜᵃˡᵉ, which as bytes is in two's complement.
func writeDecimal(text []byte, v library.Value, scale int) []byte {
	n := new(big.Int)
	if v.Kind() == library.Int32 || v.Kind() == library.Int64 {
		n.SetInt64(integer(v))
	} else if digits := v.ByteArray(); n.SetBytes(digits).Bit(8*len(digits)-1) == 1 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	x, _ := strconv.ParseFloat(n.String()+"e"+strconv.Itoa(-scale), 64) // what is too large is infinite, and refused
	return writeFloat(text, x, 64)
}
