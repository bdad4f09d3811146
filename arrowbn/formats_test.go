package arrowbn_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// One network in each format. Its last table is not symmetric, so that a wrong order of parents would show.
const (
	wetBIF = `network n {}
variable S { type discrete [2] {no, yes}; }
variable R { type discrete [3] {dry, light, heavy}; }
variable W { type discrete [2] {no, yes}; }
probability (S) { table 0.4, 0.6; }
probability (R) { table 0.5, 0.25, 0.25; }
probability (W | S, R) { (no,dry) 1,0; (no,light) 0,1; (no,heavy) 0,1; (yes,dry) 1,0; (yes,light) 1,0; (yes,heavy) 0,1; }`
	wetHugin = `% written by hand
net { node_size = (80 40); HR_Desc = "50% sure; a \"}\" too"; }
discrete node S { label = "http://example.org"; position = (1 2); states = ("no" "yes"); }
node R { states = ( "dry" "light" "heavy" ); }
node W{states=("no" "yes");}
potential ( S ) { data = ( 0.4 0.6 ); }
potential (R |) { data = (0.5 0.25 2.5E-1); experience = (1); }
potential (W | S R) { data = (((1 0) % S=no R=dry
 (0 1)(0 1))((1 0)(1 0)(0 1))) ; }`
	wetXDSL = `<?xml version="1.0" encoding="ISO-8859-1"?><smile version="1.0" id="n"><nodes>
<cpt id="S"><state id="no"/><state id="yes"/><probabilities>0.4 0.6</probabilities></cpt>
<cpt id="R"><state id="dry"/><state id="light"/><state id="heavy"/><probabilities>0.5 0.25 0.25</probabilities></cpt>
<deterministic id="W"><state id="no"/><state id="yes"/><parents>S R</parents>
<resultingstates>no yes yes no no yes</resultingstates></deterministic></nodes><extensions/></smile>`
	wetXMLBIF = `<?xml version="1.0" encoding="US-ASCII"?>
<!DOCTYPE BIF [<!ELEMENT BIF ( NETWORK )*>]>
<BIF VERSION="0.3"><NETWORK><NAME>n</NAME>
<VARIABLE TYPE="nature"><NAME>S</NAME><OUTCOME>no</OUTCOME><OUTCOME>yes</OUTCOME><PROPERTY>position = (1, 2)</PROPERTY></VARIABLE>
<VARIABLE><NAME>R</NAME><OUTCOME>dry</OUTCOME><OUTCOME>light</OUTCOME><OUTCOME>heavy</OUTCOME></VARIABLE>
<VARIABLE><NAME>W</NAME><OUTCOME>no</OUTCOME><OUTCOME>yes</OUTCOME></VARIABLE>
<DEFINITION><FOR>W</FOR><GIVEN>S</GIVEN><GIVEN>R</GIVEN><TABLE>1 0 0 1 0 1 <!-- S=yes --> 1 0 1 0 0 1</TABLE></DEFINITION>
<DEFINITION><FOR>S</FOR><TABLE>0.4 0.6</TABLE></DEFINITION>
<DEFINITION><FOR>R</FOR><TABLE>0.5 0.25 0.25</TABLE></DEFINITION></NETWORK></BIF>`
)

// asBIF reads a network in any format, and writes it in one.
func asBIF(text string) (string, error) {
	network, err := arrowbn.ReadBIF(strings.NewReader(text))
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = network.WriteBIF(&out)
	return out.String(), err
}

func TestEveryFormatGivesTheSameNetwork(t *testing.T) {
	want, err := asBIF(wetBIF)
	if err != nil {
		t.Fatal(err)
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, err = zipper.Write([]byte(wetHugin))
	if err := errors.Join(err, zipper.Close()); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"NET": wetHugin, "XDSL": wetXDSL, "XMLBIF": wetXMLBIF, "gzip": packed.String(),
		"Windows": "\ufeff" + strings.ReplaceAll(wetHugin, "\n", "\r\n"),
	} {
		if got, err := asBIF(text); err != nil || got != want {
			t.Errorf("%s: got %v and\n%s\nwant\n%s", name, err, got, want)
		}
	}
}

func TestExportedXMLBIFComesBackWithItsNulls(t *testing.T) {
	text := strings.Replace(wetBIF, "heavy}; }", `heavy}; property tablebayes_null = "last"; }`, 1)
	network, err := arrowbn.ReadBIF(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	var exported strings.Builder
	if err := network.WriteXMLBIF(&exported); err != nil {
		t.Fatal(err)
	}
	want, _ := asBIF(text)
	if got, err := asBIF(exported.String()); err != nil || got != want || !strings.Contains(got, "tablebayes_null") {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
	}
}

func TestOtherFormatsRefuseWhatTheyCannotRead(t *testing.T) {
	for _, c := range []struct{ text, from, to, want string }{
		{wetHugin, "node R", "continuous node R", `line 4: the network has a "continuous"`},
		{wetHugin, "data = ( 0.4 0.6 );", "model_nodes = ();", "has no data"},
		{wetHugin, "0.4 0.6", "0.4 0.5", "sum to 0.9"},
		{wetHugin, "W | S R", "W | S Q", `the parent "Q"`},
		{wetXDSL, "deterministic", "noisymax", `of type "noisymax"`},
		{wetXDSL, "<extensions/>", `<dynamic numslices="3"/>`, "is dynamic"},
		{wetXDSL, "no no yes<", "no no maybe<", "sum to 0"},
		{wetXMLBIF, "nature", "decision", `of type "decision"`},
		{wetXMLBIF, "0.4 0.6", "0.4", "needs 2 probabilities, and has 1"},
		{wetXMLBIF, "0.4 0.6", "NaN 0.6", "where a probability"},
	} {
		_, err := asBIF(strings.ReplaceAll(c.text, c.from, c.to))
		if !errors.Is(err, arrowbn.ErrInput) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q: got %v, want %q", c.to, err, c.want)
		}
	}
}

// Any text is refused as input, or is a network that can be written and read again.
func FuzzOtherFormats(f *testing.F) {
	for _, seed := range []string{wetHugin, wetXDSL, wetXMLBIF} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		written, err := asBIF(text)
		if err != nil {
			if !errors.Is(err, arrowbn.ErrInput) {
				t.Fatalf("%v does not blame the input", err)
			}
			return
		}
		if _, err := asBIF(written); err != nil {
			t.Fatalf("%v in\n%s", err, written)
		}
	})
}
