package input

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func wantFault(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestEncodings(t *testing.T) {
	for _, c := range []struct{ name, raw, want string }{
		{"GBK", "# \xb1\xb8\r\n7", "# \ufffd\ufffd\n7"},
		{"Windows-1252 after a UTF-8 mark", "\ufeff7 \xb5s", "7 \ufffds"},
		{"UTF-16BE", "\xfe\xff\x96\xc6\x00\r\x00\n", "集\n"},
		{"old Mac", "a\rb\r", "a\nb\n"},
		{"progress bar", "a\n1%\r2%\nb\n", "a\n1%\r2%\nb\n"},
		{"joined files", "\ufeffa\n\ufeffb\n", "a\nb\n"},
		{"cut UTF-8", "集群\xe9\n", "集群\ufffd\n"},
	} {
		if got, err := Text("f", []byte(c.raw)); err != nil || string(got) != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
	_, err := Text("f.xlsx", []byte("PK\x03\x04\x14\x00"))
	wantFault(t, err, "a workbook as CSV")
	_, err = Text("UTF-16 without a mark", []byte("a\x00b\x00"))
	wantFault(t, err, "save text as UTF-8")
}

// sizesAndTimes reads a table's first two columns as numbers.
func sizesAndTimes(text string) (string, error) {
	table, _ := HeadedTable("f", []byte(text), []string{"bytes", "time_us"})
	plain := table.Numbers(func(column int) bool { return column < 2 })
	var numbers []string
	for row, err := range table.Rows() {
		if err != nil {
			return "", err
		}
		for _, cell := range row.Cells[:2] {
			number, err := plain(cell)
			if err != nil {
				return "", err
			}
			numbers = append(numbers, number)
		}
	}
	return strings.Join(numbers, " "), nil
}

func TestTableForms(t *testing.T) {
	for _, text := range []string{
		"bytes,time_us,algo\n1024,240.125,a;b;c;d\n8,1200.5,a;b;c;d\n",
		"bytes,time_us,devices\n1024,240.125,\"0,1\"\n8,1200.5,\n",
		"Run \"3\", May\n\nBytes;Time (µs)\n1.024;240,125\n;\n# comment\n8;1.200,5\n",
		"sep=;\nbytes;time_us\n1\u00a0024;240,125\n8;1 200,50\n",
		"bytes\ttime_us\n1,024\t240.125\n8.0\t1,200.5\n",
		"bytes,time_us\n\"1024\",\"240,125\"\n8, \"1200,5\"\n",
		"bytes，time_us\n１０２４，240.125\n8，1200.5\n",
	} {
		if got, err := sizesAndTimes(text); err != nil || got != "1024 240.125 8 1200.5" {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestTableDoesNotGuess(t *testing.T) {
	for _, text := range []string{
		"bytes;time_us\n8;240.125\n",
		"bytes;time_us\n8;240,125\n",
		"bytes,time_us\n\"1,024\",3\n",
		"bytes,time_us\n1.000,3\n",
		"bytes,time_us\n1.5,\"2,5\"\n8,240.125\n",
	} {
		_, err := sizesAndTimes(text)
		wantFault(t, err, "thousands separator")
	}
	_, err := sizesAndTimes("```csv\nbytes,time_us\n8,3\n```\n")
	wantFault(t, err, "f:4: the line is a Markdown code fence")
	if got, err := sizesAndTimes("bytes,time_us\n#N/A,3\n"); got != "#N/A 3" {
		t.Errorf("a failed formula passed for a comment: %q, %v", got, err)
	}
	if got, err := sizesAndTimes("bytes\ttime_us\tx\n8\t\t3\n"); got != "8 " {
		t.Errorf("an empty cell was lost: %q, %v", got, err)
	}
}

func TestJSONForms(t *testing.T) {
	type file struct {
		Ranks []int `json:"global_ranks"`
		Env   map[string]string
	}
	want := file{Ranks: []int{8, 1000}, Env: map[string]string{"A": "400", "B": "a//b,]"}}
	for _, text := range []string{
		`{"global_ranks": ["8", 1e3], "env": {"A": "400", "B": "a//b,]"}}`,
		"// note\n{\"global_ranks\": [8.0, 1000, /* x */], \"limit\": Infinity, \"env\": {\"A\": \"400\", \"B\": \"a//b,]\"},}",
	} {
		var got file
		if err := DecodeJSON("f", []byte(text), &got, ""); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for text, fault := range map[string]string{
		"{\"x\": {\"a\": 1,\n\"a\": 2}}": "f:2: a: is already set on line 1",
		"{\n\"global_ranks\": [NaN]}":    `f:2: global_ranks: "NaN" is not a finite number`,
		`{"global_ranks": [1.5]}`:        "unexpected number 1.5",
		"{\n\"env\": ":                   "f:2: not valid JSON",
	} {
		wantFault(t, DecodeJSON("f", []byte(text), new(file), ""), fault)
	}
}

func TestYAMLForms(t *testing.T) {
	read := func(text string) (string, error) {
		var file struct {
			MostRanks int  `yaml:"most_ranks" min:"1"`
			Fast      bool `yaml:"fast"`
		}
		_, err := DecodeYAML("f", []byte(text), &file)
		return fmt.Sprint(file.MostRanks, file.Fast), err
	}
	for _, text := range []string{
		"Most-Ranks: '1000'\nFAST: Yes", "most_ranks:\u00a01e3\nfast: on", "most_ranks：１０００\nfast： true",
		"{most_ranks：1_000，fast：true}", "most_ranks: 1000.0\nfast: true\n",
	} {
		if got, err := read(text); err != nil || got != "1000 true" {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	for text, fault := range map[string]string{
		"fast: true\nFast: false": "already set on line 1", "fast:\n\ta: 1": "f:2: not valid YAML: the line is indented with a tab",
		"most_ranks: 1.000": "thousands separator", "most_ranks: 1,024": "thousands separator",
		"{most_ranks: 1,024}": "cuts a number in two", "{most_ranks: min(n, 4), fast: true}": `after "min(n" ends the value; put the whole value in quotes`,
		"most_ranks: .nan": "not allowed", "most_ranks: 0": "at least 1", "most_ranks: 2.5": "whole number",
	} {
		_, err := read(text)
		wantFault(t, err, fault)
	}
}

func TestMergeKeys(t *testing.T) {
	type file struct {
		Items []struct {
			Size int `yaml:"size"`
		} `yaml:"items"`
	}
	var got file
	if _, err := DecodeYAML("f", []byte("items: [&a {size: 1}, {<<: *a}, {<<: *a, Size: 2}]"), &got); err != nil || fmt.Sprint(got) != "{[{1} {1} {2}]}" {
		t.Errorf("got %v, %v", got, err)
	}
	bomb := "items:\n- &a0 {size: 1}\n"
	for i := range 60 {
		bomb += fmt.Sprintf("- &a%d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	for text, fault := range map[string]string{
		bomb:                         "more than 200000 values",
		"items: [&a {<<: *a}]":       "nests deeper",
		"items:\n- {<<: 3}":          "f:2: items[0]: << merges only",
		"items:\n- <<:\n    sise: 1": `f:3: items[0].sise: unknown key "sise"; did you mean "size"?`,
	} {
		_, err := DecodeYAML("f", []byte(text), new(file))
		wantFault(t, err, fault)
	}
}
