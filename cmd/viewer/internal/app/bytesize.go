package app

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// ByteSize is a flag such as 500MB or 2GiB.
type ByteSize int64

var byteUnits = map[string]float64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
}

// Type names the value in help.
func (b *ByteSize) Type() string { return "SIZE" }

// String is exact, for a child to parse.
func (b *ByteSize) String() string {
	n, units := int64(*b), []string{"", "KiB", "MiB", "GiB", "TiB"}
	for n != 0 && n%1024 == 0 && len(units) > 1 {
		n, units = n/1024, units[1:]
	}
	return fmt.Sprint(n, units[0])
}

// Set takes powers of 1000, such as kB, and of 1024, such as KiB or K.
func (b *ByteSize) Set(text string) error {
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	size := number * byteUnits[strings.ToLower(text[len(digits):])]
	if err != nil || size < 1 || size >= math.MaxInt64 {
		return errors.New("want a size above 0, such as 500MB or 2GiB")
	}
	*b = ByteSize(size)
	return nil
}
