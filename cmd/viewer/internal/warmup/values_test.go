package warmup

import (
	"testing"

	"github.com/spf13/pflag"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

func TestValues(t *testing.T) {
	// An empty result stands for a refusal.
	for _, c := range []struct {
		make  func() pflag.Value
		cases map[string]string
	}{
		{func() pflag.Value { return new(shard) }, map[string]string{"0/4": "0/4", "4/4": "4/4", "5/4": "", "0/0": "", "-1/4": "", "2": ""}},
		{func() pflag.Value { return new(app.ByteSize) }, map[string]string{
			"1500": "1500", "2kB": "2000", "1.5GiB": "1536MiB", "64 M": "64MiB", "0": "", "-1MB": "", "MB": "", "NaN": "", "1XB": "", "1e30": "",
		}},
		{func() pflag.Value { return new(age) }, map[string]string{"2d": "48h0m0s", "90m": "1h30m0s", "0d": "", "7": "", "2000000d": ""}},
		{func() pflag.Value { return new(shadowModes) }, map[string]string{"true": "true", "0": "false", "both": "both", "true,false": "both", "": ""}},
	} {
		for text, want := range c.cases {
			value := c.make()
			if err := value.Set(text); value.String() != want && want != "" || (err != nil) != (want == "") {
				t.Errorf("%s %q: got %q and %v, want %q", value.Type(), text, value, err, want)
			}
		}
	}
}

func TestShardsCountFromZeroOrOne(t *testing.T) {
	for last := range byte(20) {
		for base := range uint64(2) {
			owners := 0
			for i := range uint64(7) {
				if (&shard{base + i, 7}).owns([16]byte{9: 3, 15: last}) {
					owners++
				}
			}
			if owners != 1 {
				t.Errorf("from %d, key %d has %d owners", base, last, owners)
			}
		}
	}
}
