package bnsql_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/duck"
)

// everyFunction calls each function on asia.bn.
var everyFunction = []string{
	`SELECT bn_prob('asia.bn', 'lung = ''yes''')`,
	`SELECT bn_answer('asia.bn', 'lung = ''yes''')`,
	`SELECT bn_score('asia.bn', 'lung = ''yes''', {smoke: 'yes'})`,
	`SELECT bn_predict('asia.bn', 'lung', {smoke: 'yes'})`,
	`SELECT bn_surprise('asia.bn', {smoke: 'yes'})`,
	`SELECT bn_unseen('asia.bn', {smoke: 'yes'})`,
	`SELECT bn_run('asia.bn')`,
	`FROM bn_distribution('asia.bn', 'lung')`,
	`FROM bn_sample('asia.bn', 1)`,
}

func TestFunctionsReadOnlyWhatTheSessionMay(t *testing.T) {
	needAsia()
	model := must(filepath.Abs("asia.bn"))
	run := must(artifacts.Current(model))
	var files []string
	for _, entry := range must(os.ReadDir(run)) {
		files = append(files, duck.Literal(filepath.Join(run, entry.Name())))
	}
	const off = "SET enable_external_access = false"
	for settings, allowed := range map[string]bool{
		off: false,
		"SET disabled_filesystems = 'LocalFileSystem'":                                            false,
		"SET allowed_directories = [" + duck.Literal(t.TempDir()) + "]; " + off:                   false,
		"SET allowed_paths = [" + duck.Literal(filepath.Join(run, "manifest.json")) + "]; " + off: false,
		"SET allowed_directories = [" + duck.Literal(model) + "]; " + off:                         true,
		"SET allowed_paths = [" + strings.Join(files, ", ") + "]; " + off:                         true,
	} {
		s := open(t)
		s.exec(everyFunction[0]) // a model that is open already is no exception
		s.exec(settings)
		for _, query := range everyFunction {
			if allowed {
				s.exec(query)
			} else {
				s.fails(query, "Permission Error")
			}
		}
		s.fails("SELECT bn_run('nowhere.bn')", "Permission Error")
	}
}

func TestRowsKeepTheirEvidence(t *testing.T) {
	needAsia()
	s := open(t)
	s.same(`bn_score('asia.bn', 'lung = ''yes''', {smoke: ' YES'})`, "0.1", "range(1)")
	s.want(`SELECT bn_unseen('asia.bn', {smoke: s, xray: 'No'}) FROM (VALUES ('Yes'), ('often'), (NULL)) t(s)`,
		"[];[{'column': smoke, 'value': often}];[]")
	for _, key := range []string{"smk", "smoke_status", "doesSmoke"} {
		s.fails(`SELECT bn_score('asia.bn', 'lung = ''yes''', {xray: 'no', `+key+`: 'yes'})`, `did you mean "smoke"`)
	}
}
