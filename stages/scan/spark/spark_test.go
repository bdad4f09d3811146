package spark

import (
	"errors"
	"net"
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
		{url, "cannot read this program's input", scan.Options{Table: "-"}, true},
		{url, "cast it with --sql", scan.Options{Table: "t", Columns: map[string]scan.Column{"a": {Type: arrowbn.Text}}}, true},
	} {
		_, err := Open(t.Context(), c.url, c.options)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") || errors.Is(err, arrowbn.ErrInput) != c.input {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
