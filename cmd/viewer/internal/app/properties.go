package app

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Properties is a repeatable flag of the form NAME=INT. The last value of a name wins.
type Properties map[string]int32

// Type gives the form, for the help.
func (p *Properties) Type() string { return "NAME=INT" }

func (p *Properties) String() string {
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(*p)) {
		texts = append(texts, fmt.Sprintf("%s=%d", name, (*p)[name]))
	}
	return strings.Join(texts, ",")
}

// Set adds properties, with commas between them.
func (p *Properties) Set(text string) error {
	for setting := range strings.SplitSeq(text, ",") {
		name, number, _ := strings.Cut(setting, "=")
		name = strings.TrimSpace(name)
		value, err := strconv.ParseInt(strings.TrimSpace(number), 10, 32)
		if err != nil || name == "" || strings.ContainsFunc(name, unicode.IsSpace) {
			return errors.New("want NAME=INT, with a 32-bit integer")
		}
		if *p == nil {
			*p = Properties{}
		}
		(*p)[name] = int32(value)
	}
	return nil
}
