package reports

import (
	"strings"
	"testing"

	"hcclsim/model"
)

// sample is a report with one block for each view, and a user's name in its table.
type sample struct{ explain bool }

func (s sample) build(b builder) {
	b.doc.explain = s.explain
	b.gap()
	b.prose("question")
	b.section("Details")
	b.indented(2).table(s.data())
	b.only(explainedText | webPage).prose("reasons")
	b.only(webPage).prose("key")
	b.gap()
	b.leadSection("Advice")
	b.indented(4).code("export A=1")
	b.indented(4).code("export B=2")
	b.gap()
}

func (sample) data() *table {
	rows := newTable("name", "size", "time", "gain", "safe")
	rows.add(textCell("=<b>"), bytesCell(model.MiB), timeCell(1234.5), shareCell(-0.031), boolCell(true))
	return rows
}

func TestTextRoundsAndCSVDoesNot(t *testing.T) {
	const start = "question\n\n  name   size     time   gain  safe\n  =<b>  1 MiB  1.23 ms  -3.1%  yes\n"
	const end = "\n    export A=1\n    export B=2\n"
	for _, c := range []struct {
		format Format
		report sample
		want   string
	}{
		{Table, sample{}, start + end},
		{Table, sample{explain: true}, start + "reasons\n" + end},
		{CSV, sample{}, "name,size,time,gain,safe\n'=<b>,1048576,1234.5,-0.031,true\n"},
	} {
		var out strings.Builder
		if err := Write(&out, c.format, c.report); err != nil || out.String() != c.want {
			t.Errorf("%s of %+v: %v\n%s\nwant\n%s", c.format, c.report, err, &out, c.want)
		}
	}
}

func TestPageStartsWithTheLeadSection(t *testing.T) {
	page, err := documentOf(sample{}).html(Origin{})
	if err != nil {
		t.Fatal(err)
	}
	rest := string(page)
	for _, want := range []string{
		"<p>question</p>", "<h2>Advice</h2>", "<code>export A=1\nexport B=2</code>", "<h2>Details</h2>",
		`<td>=&lt;b&gt;</td><td class="number">1 MiB</td>`, "<p>reasons</p>", "<p>key</p>",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of order in\n%s", want, page)
		}
	}
}

func TestEvidenceIsOneLineInATerminal(t *testing.T) {
	for evidence := range evidenceWords {
		var d document
		var out strings.Builder
		addEvidence(builder{doc: &d, shownIn: everywhere}, evidence, []string{"A caveat."})
		if err := d.writeText(&out); err != nil || strings.Count(out.String(), "\n") != 1 {
			t.Errorf("%v: %q", err, &out)
		}
	}
}
