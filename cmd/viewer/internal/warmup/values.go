package warmup

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kiln-render/kiln/pso"
)

// shard is a flag of the form I/N. The zero value owns every key.
type shard struct {
	index, count uint64
}

// owns takes the index modulo the count, so that 0 to N-1 and 1 to N both cover
// every key once. Machines that share a job must agree on it, whatever their release.
func (s *shard) owns(key pso.Key) bool {
	return s.count == 0 || binary.BigEndian.Uint64(key[8:])%s.count == s.index%s.count
}

func (s *shard) Type() string { return "I/N" }

func (s *shard) String() string {
	if s.count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.index, s.count)
}

func (s *shard) Set(text string) error {
	left, right, _ := strings.Cut(text, "/")
	index, errIndex := strconv.ParseUint(left, 10, 32)
	count, errCount := strconv.ParseUint(right, 10, 32)
	if errIndex != nil || errCount != nil || count == 0 || index > count {
		return errors.New("want I/N, with N at least 1 and I from 0 to N, such as 2/8")
	}
	*s = shard{index, count}
	return nil
}

// roughSize is for people.
func roughSize(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprint(bytes, " B")
	}
	n, units := float64(bytes)/1024, []string{"KiB", "MiB", "GiB", "TiB"}
	for n >= 1024 && len(units) > 1 {
		n, units = n/1024, units[1:]
	}
	return fmt.Sprintf("%.1f %s", n, units[0])
}

// age is a flag that takes a duration, or days.
type age time.Duration

func (a *age) Type() string { return "AGE" }

func (a *age) String() string {
	if *a == 0 {
		return ""
	}
	return time.Duration(*a).String()
}

func (a *age) Set(text string) error {
	scale := time.Duration(1)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		text, scale = days+"h", 24
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 || d > math.MaxInt64/scale {
		return errors.New("want a time above 0, such as 30d or 12h")
	}
	*a = age(d * scale)
	return nil
}

// shadowModes is --shadows for the commands that take several configurations.
// Given both ways, it means both.
type shadowModes []bool

func (m *shadowModes) Type() string { return "true|false|both" }

func (m *shadowModes) String() string {
	switch len(*m) {
	case 0:
		return ""
	case 1:
		return strconv.FormatBool((*m)[0])
	}
	return "both"
}

func (m *shadowModes) Set(text string) error {
	for word := range strings.SplitSeq(strings.ReplaceAll(text, "both", "false,true"), ",") {
		on, err := strconv.ParseBool(word)
		if err != nil {
			return errors.New("want true, false or both")
		}
		if !slices.Contains(*m, on) {
			*m = append(*m, on)
		}
	}
	return nil
}
