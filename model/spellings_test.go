package model

import (
	"fmt"
	"testing"
)

func spelt[T any](parse func(string) (T, error)) func(string) string {
	return func(text string) string {
		value, err := parse(text)
		if err != nil {
			return "refused"
		}
		return fmt.Sprint(value)
	}
}

func TestUsualSpellings(t *testing.T) {
	for _, c := range []struct {
		parse func(string) string
		want  string
		texts []string
	}{
		{spelt(ParseRate), (25 * GBps).String(), []string{"200Gbps", "200 Gbit/s", "25\u00a0GB/s", "２００Ｇｂ／ｓ"}},
		{spelt(ParseTime), (7 * Microsecond).String(), []string{"7µs", "7 μs", "7US", "0.007 ms"}},
		{spelt(ParseBytes), (64 * MiB).String(), []string{"64M", "64mb", "67108864 Bytes", "67108864.0", "６４Ｍ"}},
		{spelt(ParseOp), "allreduce", []string{"all_reduce", "AllReduce", "ALL-REDUCE", "ａｌｌｒｅｄｕｃｅ"}},
		{spelt(ParseDType), "fp8e4m3", []string{"FP8E4M3", "fp8_e4m3", "f8e4m3"}},
		{spelt(ParseDType), "bf16", []string{"bfloat16", "BF16"}},
		{spelt(ParseProduct), "a2", []string{"910B", "Ascend910B3", "Atlas 800T A2"}},
		{spelt(ParseProduct), "a3", []string{"910C"}},
		{spelt(ParseBytes), "refused", []string{"1.000", "1,024", "-1", "NaN"}},
		{spelt(ParseRate), "refused", []string{"12,5 GB/s", "-1 GB/s", "NaN GB/s", "200", "200G", "200 GBPS"}},
	} {
		for _, text := range c.texts {
			if got := c.parse(text); got != c.want {
				t.Errorf("%q: got %s, want %s", text, got, c.want)
			}
		}
	}
}
