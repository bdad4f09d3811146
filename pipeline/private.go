package pipeline

import (
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/access"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/textutil"
	"github.com/tablebayes/tablebayes/stages/discretize"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// This file keeps a model from telling more than its table's owner allowed.

// The literals of each engine's SQL: quoted texts, and numbers long enough to be keys.
var (
	duckLiteral  = regexp.MustCompile(`'(?:[^']|'')*'|\$\w*\$[^$]*\$\w*\$|\b\d{4,}\b`)
	sparkLiteral = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\b\d{4,}\b`)
)

// literals lists the texts of the query's literals, as an engine writes them in a column's name.
func (j *job) literals() (texts []string) {
	pattern := duckLiteral
	if j.Engine == "spark" {
		pattern = sparkLiteral
	}
	for _, literal := range pattern.FindAllString(j.SQL, -1) {
		if strings.HasPrefix(literal, "$") {
			literal = strings.SplitN(literal, "$", 4)[2]
		}
		texts = append(texts, strings.NewReplacer(`\'`, `'`, `\"`, `"`).Replace(strings.Trim(literal, `'"`)))
	}
	return texts
}

// readers says who may read the model: those who may read its source's files, the files that its query and views
// read, and any others that are named.
func (j *job) readers(ctx context.Context, source scan.Source, paths ...string) (access.Limit, error) {
	described, err := source.Describe(ctx)
	if err != nil {
		return access.Limit{}, err
	}
	views, err := scan.Views(ctx, source)
	if err != nil {
		return access.Limit{}, err
	}
	for _, f := range filesOf(described) {
		paths = append(paths, f.Path)
	}
	if j.Table == "-" && (j.Stdin == nil || j.Stdin == os.Stdin) {
		paths = append(paths, "/dev/stdin") // a file, if it was redirected from one
	}
	for _, word := range sqlPath.FindAllString(views+j.SQL, -1) {
		// A query names its files in quotes, or bare. Whatever else a word is, it matches no file.
		matches, _ := textutil.Glob(strings.Trim(word, `'"`))
		paths = append(paths, matches...)
	}
	return access.Of(j.Out, append(paths, j.Table)...), nil
}

var sqlPath = regexp.MustCompile(`'[^']*[./][^']*'|"[^"]*[./][^"]*"|\w+(\.\w+)+`)

// queryDigest stands for a query in the manifest, since a query may hold a key. It changes when the query does,
// and is slow to compute, so that a short key cannot be found by trying them all.
func queryDigest(sql string) string {
	if sql == "" {
		return ""
	}
	const rounds, size = 100_000, 16
	digest, _ := pbkdf2.Key(sha256.New, sql, []byte("tablebayes query"), rounds, size) // fails only on a bad size
	return fmt.Sprintf("query %x", digest)
}

// checkColumnNames refuses a query with a column that the engine named after an expression that holds a literal.
func (j *job) checkColumnNames(columns []artifacts.Treatment) error {
	for _, text := range j.literals() {
		for _, c := range columns {
			expression := strings.HasSuffix(c.Column, ")") || strings.HasSuffix(c.Column, "'") || strings.HasSuffix(c.Column, " END")
			named := strings.Contains(j.SQL, `"`+c.Column+`"`) || strings.Contains(j.SQL, "`"+c.Column+"`")
			written := strings.Contains(c.Column, "'"+text+"'") || (len(text) >= 4 && strings.Contains(c.Column, text))
			if expression && written && !named && text != c.Column {
				return fault.Input("a column of the query has no name, so the model would store its expression, " +
					"with a literal that may be secret; name each computed column with AS")
			}
		}
	}
	return nil
}

// admit gives each stray a state.
func (j *job) admit(vars []*arrowbn.Variable, strays []arrowbn.Stray) []*arrowbn.Variable {
	if j.keepLimit() == 0 {
		return discretize.AdmitConcealed(vars, strays, j.leastShared)
	}
	return discretize.Admit(vars, strays)
}

// conceal takes the rare values out of the counts of a model that keeps no rows. An update passes the nodes
// that it added to.
func (j *job) conceal(counts *arrowbn.Counts, earlier []arrowbn.Node) {
	if j.keepLimit() > 0 {
		return
	}
	for i, node := range counts.Nodes {
		var before *arrowbn.Variable
		if earlier != nil {
			before = earlier[i].Variable
		}
		discretize.Conceal(node.Variable, before, j.leastShared)
	}
}

// quoted matches text as %q writes it, which is how notes show a cell.
var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// withhold takes out of a manifest the values of skipped columns and, if no rows are kept, every quoted cell that
// the network does not name itself.
func (j *job) withhold(m *artifacts.Manifest, network *arrowbn.Network) {
	known := map[string]bool{"": true, " ": true}
	m.Columns = slices.Clone(m.Columns)
	for i, t := range m.Columns {
		m.Columns[i] = t.WithoutConstant()
		known[t.Column] = true
		for at, char := range t.Column {
			if char == '.' {
				known[t.Column[:at]] = true // a related table's name
			}
		}
	}
	for term := range m.Terms {
		known[term] = true
	}
	for _, node := range network.Nodes() {
		for marker := range node.Variable.Markers {
			known[marker] = true
		}
		for _, cell := range node.Variable.Cells {
			known[cell.Text] = true
		}
	}
	hide := func(text string) string {
		return quoted.ReplaceAllStringFunc(text, func(match string) string {
			if value, err := strconv.Unquote(match); err == nil && known[value] {
				return match
			}
			return "(withheld)"
		})
	}
	m.Notes = slices.Clone(m.Notes)
	for i, note := range m.Notes {
		ofSkipped := slices.ContainsFunc(m.Columns, func(t artifacts.Treatment) bool {
			return t.Action == "skipped" && strings.Contains(note, "column "+strconv.Quote(t.Column))
		})
		if j.keepLimit() == 0 || ofSkipped {
			m.Notes[i] = hide(note)
		}
	}
	if j.keepLimit() == 0 {
		for i, t := range m.Columns {
			m.Columns[i].Reason = hide(t.Reason)
		}
	}
}

// noteOlderRows tells of the runs that still hold rows, in a model that is to keep none.
func (j *job) noteOlderRows(result *Result) {
	if j.keepLimit() > 0 {
		return
	}
	if ids := artifacts.RunsWithRows(j.Out); len(ids) > 0 {
		result.Notes = append(slices.Clip(result.Notes), fmt.Sprintf(
			"older runs still hold rows of the table: %s; delete them from the model's runs folder", strings.Join(ids, ", ")))
	}
}
