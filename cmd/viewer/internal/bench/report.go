package bench

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"text/tabwriter"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

// report is the output of "bench --json". Scripts rely on its keys.
type report struct {
	Machine    machine  `json:"machine"`
	Benchmarks []result `json:"benchmarks"`
}

type result struct {
	Name    string   `json:"name"`
	About   string   `json:"about"`
	Runs    int      `json:"runs"`
	Figures []figure `json:"figures"`
}

// figure is one quantity in one case. Its name ends in its unit. A ratio's Median is
// that of its dividends over that of its divisors, so that it agrees with the times beside it.
type figure struct {
	Case   string    `json:"case"`
	Name   string    `json:"name"`
	Median float64   `json:"median"`
	Min    float64   `json:"min"`
	Max    float64   `json:"max"`
	Values []float64 `json:"values"`

	dividends, divisors []float64
}

func (r *result) recorder(caseName string) recorder {
	return func(name string, value float64, divisor ...float64) {
		index := slices.IndexFunc(r.Figures, func(f figure) bool { return f.Case == caseName && f.Name == name })
		if index < 0 {
			index, r.Figures = len(r.Figures), append(r.Figures, figure{Case: caseName, Name: name})
		}
		f := &r.Figures[index]
		by := append(divisor, 1)[0]
		f.dividends, f.divisors, f.Values = append(f.dividends, value), append(f.divisors, by), append(f.Values, rounded(value/by))
		f.Median, f.Min, f.Max = rounded(median(f.dividends)/median(f.divisors)), slices.Min(f.Values), slices.Max(f.Values)
	}
}

func rounded(value float64) float64 { return math.Round(value*1e4) / 1e4 }

func (r *report) print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, r.Machine.describe())
	for _, b := range r.Benchmarks {
		fmt.Fprintf(table, "\n%s: %s (median of %s)\n", b.Name, b.About, app.Count(b.Runs, "run"))
		for i, f := range b.Figures {
			if i > 0 && f.Case == b.Figures[i-1].Case {
				f.Case = ""
			}
			spread := ""
			if f.Min != f.Max {
				spread = fmt.Sprintf("  (%s to %s)", number(f.Min), number(f.Max))
			}
			fmt.Fprintf(table, "  %s\t%s\t%9s%s\n", f.Case, f.Name, number(f.Median), spread)
		}
	}
	return table.Flush()
}

// number keeps three digits, or all of those before the point.
func number(value float64) string {
	decimals := 0
	if value != math.Trunc(value) {
		decimals = min(max(2-int(math.Floor(math.Log10(math.Abs(value)))), 0), 4)
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}
