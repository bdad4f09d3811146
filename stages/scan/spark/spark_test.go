package spark

import (
	"errors"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/scan"
)

func TestOpenFailsClearly(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close() // something listens here, but it is not Spark
		}
	}()
	url := "sc://" + listener.Addr().String() + "/;token=secret"
	for _, c := range []struct {
		url, want string
		options   scan.Options
		input     bool
	}{
		{url, "no Spark Connect server answers", scan.Options{Table: "t"}, false},
		{strings.Replace(url, "sc:", "http:", 1), "must look like sc://", scan.Options{Table: "t"}, true},
		{url, "holds a login", scan.Options{Table: "s3a://key:secret@lake/t"}, true},
		{url, "cannot read sqlite", scan.Options{Table: "t", Dialect: scan.Dialect{Format: "sqlite"}}, true},
		{url, "cannot read this program's input", scan.Options{Table: "-"}, true},
		{url, "cast it with `sql`", scan.Options{Table: "t", Columns: map[string]scan.Column{"a": {Type: arrowbn.Text}}}, true},
	} {
		_, err := Open(t.Context(), c.url, c.options)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") || errors.Is(err, arrowbn.ErrInput) != c.input {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestATokenAlwaysMeansTLS(t *testing.T) {
	const tlsHandshake = 0x16
	for settings, wantTLS := range map[string]bool{
		"token=c2VjcmV0==": true, "token=c2VjcmV0%3D": true, "Token=a#b?c": true, "token=a;use_ssl=false": true,
		"use_ssl=TRUE": true, "user_id=a=b": false,
	} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		first := make(chan byte, 1)
		go func() {
			defer close(first)
			if conn, err := listener.Accept(); err == nil {
				var b [1]byte
				_, _ = conn.Read(b[:]) // a failure leaves zero
				_ = conn.Close()
				first <- b[0]
			}
		}()
		_, err = connect(t.Context(), "sc://"+listener.Addr().String()+"/;"+settings)
		_ = listener.Close()
		if got := <-first; got == 0 || (got == tlsHandshake) != wantTLS {
			t.Errorf("%s: the first byte is %#x, and the error %v", settings, got, err)
		}
	}
}

func TestSettingsArriveWhole(t *testing.T) {
	c, err := parseURL("sc://host:443/;token=a+b/c%3D=;user_id=me;x-cluster=one=another;")
	s := session{connection: c}
	headers := s.Headers()
	if err != nil || len(headers) != 2 || headers["authorization"] != "Bearer a+b/c==" || headers["x-cluster"] != "one=another" {
		t.Errorf("got %v, %v", headers, err)
	}
	if got := c.hide("bad token a+b/c== for one=another"); got != "bad token [token] for [x-cluster]" {
		t.Errorf("a server's words become %q", got)
	}
}

func FuzzParseURL(f *testing.F) {
	for _, url := range []string{
		"sc://host;token=secret", "sc://host:443;token=secret", "sc://host/?token=secret", "sc://me:secret@host",
		"sc://host/;token=", "sc://host/;secret", "sc://host/;token=secret%zz", "sc://host/;use_ssl=secret", "sc://host/; token=secret",
	} {
		if _, err := parseURL(url); !errors.Is(err, arrowbn.ErrInput) || strings.Contains(err.Error(), "secret") {
			f.Errorf("%s: %v", url, err)
		}
		f.Add(url)
	}
	f.Fuzz(func(t *testing.T, url string) {
		if c, err := parseURL(url); err == nil && strings.Contains(url, ";token=") && !c.useTLS {
			t.Errorf("%q has no TLS", url)
		}
	})
}

func TestChooseKind(t *testing.T) {
	tabs := fileKind{"csv", "\t"}
	for _, c := range []struct {
		options scan.Options
		paths   []string
		want    fileKind
	}{
		{scan.Options{Table: "t.tsv.gz"}, nil, tabs},
		{scan.Options{Table: "d/*.TSV.bz2"}, nil, tabs},
		{scan.Options{Table: "d/"}, []string{"d/a.tsv.gz", "d/b.tsv"}, tabs},
		{scan.Options{Table: "d.tsv/"}, []string{"d.tsv/part-0.csv"}, tabs},
		{scan.Options{Table: "t.tsv", Dialect: scan.Dialect{Delimiter: ";"}}, nil, fileKind{"csv", ";"}},
		{scan.Options{Table: "d/"}, []string{"d/000000_0", "d/a.snappy.parquet"}, fileKind{"parquet", ","}},
	} {
		if got, err := chooseKind(c.options, c.paths); got != c.want || err != nil {
			t.Errorf("%s is read as %q, %v", c.options.Table, got, err)
		}
	}
	if _, err := chooseKind(scan.Options{Table: "d/"}, []string{"d/a.csv", "d/b.json"}); !errors.Is(err, arrowbn.ErrInput) {
		t.Errorf("two formats gave %v", err)
	}
}

func TestPathsInAQuery(t *testing.T) {
	const query = "SELECT t.`a` FROM PARQUET.`s3a://lake/t/*` t, `orc` . `/a``b`, delta.`/d`, my_parquet.`table`"
	if got := pathsIn(query); !slices.Equal(got, []string{"s3a://lake/t/*", "/a`b"}) {
		t.Errorf("got %q", got)
	}
}

func TestFoldersAbove(t *testing.T) {
	for name, want := range map[string][]string{
		"s3a://lake/t/*.parquet": {"s3a://lake/t", "s3a://lake"},
		"file:///data//t":        {"file:///data"},
		"/t":                     nil,
		"t.csv":                  nil,
	} {
		if got := foldersAbove(name); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
