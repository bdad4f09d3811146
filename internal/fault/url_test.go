package fault

import (
	"errors"
	"strings"
	"testing"
)

func TestSecretsInURLs(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://me:SECRET@db/shop":               "postgres://...@db/shop",
		"s3a://key:SEC/RET@lake/t":                   "s3a://...@lake/t",
		"https://me:SEC@R/ET@host/t.csv":             "https://...@host/t.csv",
		"https://SECRET@host/t.csv":                  "https://...@host/t.csv",
		"https://host/t.csv?sv=1&sig=SECRET":         "https://host/t.csv?...",
		"https://host:8/t.csv?key=S@SECRET":          "https://...",
		"sc://host:443/;token=SECRET==":              "sc://host:443/;...",
		"jdbc:sqlserver://host;password=SECRET":      "jdbc:sqlserver://host;...",
		"abfss://box:SECRET@account.example/t":       "abfss://...@account.example/t",
		"wasbs://box@account.example/t?sig=SECRET":   "wasbs://box@account.example/t?...",
		"abfss://box@account.example/day=202?/x=1/*": "",
		"s3a://lake/mail=a@b.example/":               "",
		"file:///data/a@b/t.csv":                     "",
		"exports/what?a=1@2.csv":                     "",
	} {
		err := CheckURL("the table", url)
		if errors.Is(err, ErrInput) != (want != "") || (err != nil && strings.Contains(err.Error(), "SEC")) {
			t.Errorf("%s: %v", url, err)
		}
		if want == "" {
			want = url
		}
		if got := HideSecrets(`open "` + url + `": no`); got != `open "`+want+`": no` {
			t.Errorf("%s becomes %s", url, got)
		}
	}
	if err := CheckURL("the table", "hdfs://node:8020/mail=a@b.example/"); err != nil {
		t.Errorf("a port is taken for a password: %v", err)
	}
}

func FuzzHideSecrets(f *testing.F) {
	f.Add("p/a?ss=", "host/t")
	f.Fuzz(func(t *testing.T, password, rest string) {
		password = strings.Join(strings.Fields(password), "")
		if got := HideSecrets("https://me:" + password + "\x00SECRET@" + strings.ReplaceAll(rest, "\x00", "")); strings.Contains(got, "\x00SECRET") {
			t.Errorf("got %q", got)
		}
	})
}
