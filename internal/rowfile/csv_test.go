package rowfile

import "testing"

func TestFormulasStayText(t *testing.T) {
	for _, text := range []string{"=1+1", "=A1", " =1", "+A1", "-2+3", "-2 + 3", "+1-555-0100", "@SUM(A1)", "@A1", "-1 cmd|x!A0"} {
		if field, quoted := csvField(text), csvQuoted(text); field != "'"+text || quoted != `"'`+text+`"` {
			t.Errorf("%q is written as %s and %s", text, field, quoted)
		}
	}
}

func TestOtherTextIsUnchanged(t *testing.T) {
	for _, text := range []string{"a=b", "=", "-", "+/-", "-5", "+5", "-1e-07", "-inf", "-5%", "-5 to 0", "-01:30:00", "-3 days", "東京"} {
		if got := csvField(text); got != text {
			t.Errorf("%q is written as %s", text, got)
		}
	}
}

func TestQuoting(t *testing.T) {
	for text, want := range map[string]string{
		"": `""`, "a,b": `"a,b"`, `say "hi"`: `"say ""hi"""`, "a\nb": "\"a\nb\"", "\t=1": "\"'\t=1\"",
		"a;=1+1": `"a;=1+1"`, // where a spreadsheet splits at semicolons
	} {
		if got := csvField(text); got != want {
			t.Errorf("%q is written as %s, want %s", text, got, want)
		}
	}
}
