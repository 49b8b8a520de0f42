package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
)

//go:embed tables.tmpl
var tables string

// block matches a table in a page, between comments that name its template.
var block = regexp.MustCompile(`(?s)(<!--figures:(\S+)-->\n).*?(<!--end-->)`)

// report is what "viewer bench --json" prints.
type report struct {
	Machine struct {
		CPU, Go, Driver string
		Cores           int
	}
	Benchmarks []struct {
		Name    string
		Figures []figure
	}
}

type figure struct {
	Case, Name       string
	Median, Min, Max float64
}

// String gives the median.
func (f figure) String() string { return number(f.Median) }

// Range gives the median, and the least and most of the rounds.
func (f figure) Range() string {
	return fmt.Sprintf("%s (%s to %s)", f, number(f.Min), number(f.Max))
}

// number keeps three digits, or all of those before the point.
func number(value float64) string {
	decimals := 0
	if value != math.Trunc(value) {
		decimals = min(max(2-int(math.Floor(math.Log10(math.Abs(value)))), 0), 3)
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

// Of returns the figure that is named "BENCHMARK/CASE/NAME".
func (r *report) Of(path ...string) (figure, error) {
	want := strings.Join(path, "")
	for _, b := range r.Benchmarks {
		for _, f := range b.Figures {
			if b.Name+"/"+f.Case+"/"+f.Name == want {
				return f, nil
			}
		}
	}
	return figure{}, fmt.Errorf("there is no figure %q", want)
}

// Cases lists those of a benchmark.
func (r *report) Cases(benchmark string) (cases []string) {
	for _, b := range r.Benchmarks {
		for _, f := range b.Figures {
			if b.Name == benchmark && !slices.Contains(cases, f.Case) {
				cases = append(cases, f.Case)
			}
		}
	}
	return cases
}

// fill renews each of a page's tables from the jobs' results.
func fill(page string, results fs.FS) (string, error) {
	t, err := template.New("").Funcs(template.FuncMap{
		"split": strings.Split,
		"acts":  func() string { return acts },
		"sum": func(figures ...figure) (total float64) {
			for _, f := range figures {
				total += f.Median
			}
			return total
		},
		"job": func(name string) (r *report, err error) {
			data, err := fs.ReadFile(results, name+".json")
			if err == nil {
				err = json.Unmarshal(data, &r)
			}
			return r, err
		},
	}).Parse(tables)
	if err != nil {
		return "", err
	}
	var errs []error
	page = block.ReplaceAllStringFunc(page, func(old string) string {
		parts := block.FindStringSubmatch(old)
		var table strings.Builder
		if err := t.ExecuteTemplate(&table, parts[2], nil); err != nil {
			if !errors.Is(err, fs.ErrNotExist) {
				errs = append(errs, err)
			}
			return old
		}
		return parts[1] + "\n" + strings.TrimSpace(table.String()) + "\n\n" + parts[3]
	})
	return page, errors.Join(errs...)
}
