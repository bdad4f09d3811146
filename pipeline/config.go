package pipeline

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/atomicfile"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lake"
	"github.com/tablebayes/tablebayes/internal/llm"
	"github.com/tablebayes/tablebayes/stages/discretize"
	"github.com/tablebayes/tablebayes/stages/elicit"
	"github.com/tablebayes/tablebayes/stages/fit"
	"github.com/tablebayes/tablebayes/stages/scan"
	"github.com/tablebayes/tablebayes/stages/structure"
)

// LLMOptions names an OpenAI-compatible endpoint: URL, Model, Key, and limits on its use.
type LLMOptions = llm.Options

// Config describes a job. Only the table is required. The YAML names are the keys of a job file. The
// fields with a JSON name shape the model: they are recorded in its manifest, and a change forces a rebuild.
type Config struct {
	// Table is a file, a glob, a folder, an object store's URL, or "-" for Stdin.
	Table string `yaml:"table" json:"table,omitempty"`
	// SQL is a SELECT whose result is the table.
	SQL string `yaml:"sql" json:"sql,omitempty"`
	// Records is read once, in place of Table.
	Records array.RecordReader `yaml:"-" json:"-"`
	Stdin   io.Reader          `yaml:"-" json:"-"`
	// Dialect settles what a file leaves unclear.
	Dialect scan.Dialect `yaml:",inline" json:"dialect,omitzero"`
	// Related names the tables to join, and RelatedSteps how far a database's keys are followed (2).
	Related      scan.Related `yaml:"related" json:"related,omitzero"`
	RelatedSteps int          `yaml:"related_steps" json:"related_steps,omitempty"`
	// Weight names the column that says how much each row counts. WeightKind is "counts" or "survey", and by
	// default "counts" if the weights are whole numbers.
	Weight     string               `yaml:"weight" json:"weight,omitempty"`
	WeightKind artifacts.WeightKind `yaml:"weight_kind" json:"weight_kind,omitempty"`
	// Out is the model's directory: by default the table's stem plus ".bn".
	Out string `yaml:"out" json:"-"`

	// Include names columns to model though they look like ids or free text, and Exclude those to leave out.
	Include []string `yaml:"include" json:"include,omitempty"`
	Exclude []string `yaml:"exclude" json:"exclude,omitempty"`
	// Columns holds overrides and descriptions, by name.
	Columns map[string]Column `yaml:"columns" json:"columns,omitempty"`
	// Metadata is a CSV file that describes the columns. Columns wins where both do.
	Metadata string `yaml:"metadata" json:"-"`
	// Subject is what one row stands for, and Terms names conditions, both for questions in English.
	Subject  string            `yaml:"subject" json:"subject,omitempty"`
	Terms    map[string]string `yaml:"terms" json:"terms,omitempty"`
	TimeZone string            `yaml:"time_zone" json:"time_zone,omitempty"`
	// Targets declares the outcomes that the model is for.
	Targets []Target `yaml:"targets" json:"targets,omitempty"`

	// Profile is "default", "lucario" or "structure". It sets defaults for the options below.
	Profile    string             `yaml:"profile" json:"profile,omitempty"`
	Discretize discretize.Options `yaml:"discretize" json:"discretize,omitzero"`
	Structure  structure.Options  `yaml:"structure" json:"structure,omitzero"`
	// Init is a model, a BIF file or a JSON graph to start the search from.
	Init   string         `yaml:"init" json:"-"`
	Elicit elicit.Options `yaml:"elicit" json:"elicit,omitzero"`
	Fit    fit.Options    `yaml:"fit" json:"fit,omitzero"`
	// HoldOut is the share of rows set aside to tune and grade the model. Nil leaves it to the profile.
	HoldOut *float64 `yaml:"hold_out" json:"hold_out,omitempty"`
	// MinGain fails the build, with arrowbn.ErrGate, if the report card's gain is lower.
	MinGain *float64 `yaml:"min_gain" json:"min_gain,omitempty"`
	// NetworkWeight is how many matching rows the network's answer is worth. Zero lets the build choose.
	NetworkWeight float64 `yaml:"network_weight" json:"network_weight,omitempty"`
	// SampleRows is the most rows from which states and graph are learned (1,000,000).
	SampleRows int `yaml:"sample_rows" json:"sample_rows,omitempty"`
	// KeepRows is the most rows stored in the model for counting. Nil keeps the whole sample.
	KeepRows *int   `yaml:"keep_rows" json:"keep_rows,omitempty"`
	Seed     uint64 `yaml:"seed" json:"seed,omitempty"`

	LLM LLMOptions `yaml:"llm" json:"-"`
	// LLMFallback searches the data alone if the LLM fails, where the build would otherwise fail.
	LLMFallback bool `yaml:"llm_fallback" json:"-"`
	// Embed names an embedding model at the LLM's endpoint, whose vectors are stored for search.
	Embed string `yaml:"embed" json:"embed,omitempty"`

	// Engine is "duckdb" or "spark". Spark also needs SparkURL, and OpenSpark set to spark.Open.
	Engine    string                                                                     `yaml:"engine" json:"engine,omitempty"`
	SparkURL  string                                                                     `yaml:"spark_url" json:"-"`
	OpenSpark func(ctx context.Context, url string, o scan.Options) (scan.Source, error) `yaml:"-" json:"-"`

	Drift DriftOptions `yaml:"drift" json:"-"`

	// KeepRuns is how many runs stay in the model's directory (3).
	KeepRuns int `yaml:"keep_runs" json:"-"`
	// Force builds though nothing has changed.
	Force bool `yaml:"force" json:"-"`
	// TrustNew has an update add rows that it cannot show to be new. It vouches for one table, so a job file
	// cannot set it.
	TrustNew bool `yaml:"-" json:"-"`
	// Threads, and MemoryLimit in bytes, bound DuckDB. The Go side follows GOMAXPROCS and GOMEMLIMIT.
	Threads     int   `yaml:"-" json:"-"`
	MemoryLimit int64 `yaml:"-" json:"-"`
	// Progress is told of each stage as it starts, and of how far it is where the total is known.
	Progress func(stage string, done, total int64) `yaml:"-" json:"-"`
	Log      *slog.Logger                          `yaml:"-" json:"-"`
}

// A Column overrides how one column is read and grouped into states, and says what people call it.
type Column struct {
	scan.Column `yaml:",inline"`
	// States is the most states that it gets, and Cuts lists the values at which its states begin.
	States int      `yaml:"states" json:"states,omitempty"`
	Cuts   []string `yaml:"cuts" json:"cuts,omitempty"`
}

// Validate reports every fault that can be seen without reading the table.
func (c *Config) Validate() error {
	reading, search := c.scanOptions(), c.Structure
	asksLLM := elicit.Handles(search.Search)
	ofData := structure.Options{Search: search.Search}.Validate() == nil
	if !ofData {
		search.Search = ""
	}
	faults := []error{reading.Validate(), c.discretizeOptions().Validate(), search.Validate(), c.Elicit.Validate(), c.Fit.Validate(), c.LLM.Validate()}
	faults = append(faults, c.checkURLs(), validateTargets(c.Targets))
	check := func(ok bool, format string, args ...any) {
		if !ok {
			faults = append(faults, fault.Input(format, args...))
		}
	}
	check(c.Table != "" || c.SQL != "" || c.Records != nil, "there is no table to read; name one with %s",
		fault.Option("table"))
	check(c.Profile == "" || profiles[c.Profile] != nil, "there is no profile %q; the choices are default, lucario and structure", c.Profile)
	check(ofData || asksLLM, "there is no search %q; the choices are order, hc, tabu, ges, pc and none, and with an LLM %s, %s, %s and %s",
		c.Structure.Search, elicit.PromptBN, elicit.PromptBNHC, elicit.ReActBN, elicit.LLMPrior)
	check(c.Engine == "" || c.Engine == "duckdb" || c.Engine == "spark", "there is no engine %q; the choices are duckdb and spark", c.Engine)
	check((c.Engine == "spark") == (c.SparkURL != ""), "%s and %s go together",
		fault.Option("engine").Set("spark"), fault.Option("spark_url"))
	check(c.Engine != "spark" || c.OpenSpark != nil, "the spark engine needs Config.OpenSpark")
	check(!asksLLM || c.LLM.Named(), "the %s search needs an LLM; name one with %s or %s",
		c.Structure.Search, fault.Option("llm.model"), fault.Option("llm.url"))
	check(c.KeepRuns >= 0, "keep_runs is %d; it must be 1 or more", c.KeepRuns)
	check(c.NetworkWeight >= 0 && c.NetworkWeight <= 1e9, "network_weight is %v; it must be from 0 to 1e9", c.NetworkWeight)
	if c.KeepRows != nil {
		most := cmp.Or(c.SampleRows, scan.MaxSampleRows)
		check(*c.KeepRows >= 0 && *c.KeepRows <= most, "keep_rows is %d; it must be from 0 to the sample's %d", *c.KeepRows, most)
	}
	check(c.holdOut() >= 0 && c.holdOut() <= 0.5, "hold_out is %v; it must be from 0 to 0.5", c.holdOut())
	if c.MinGain != nil {
		check(*c.MinGain >= -1 && *c.MinGain <= 1, "min_gain is %v; it is a share, such as 0.1", *c.MinGain)
		check(c.holdOut() > 0, "min_gain is judged on held-out rows, and there are none; add %s",
			fault.Option("hold_out").Set("0.2"))
	}
	faults = append(faults, c.Drift.validate())
	for _, term := range slices.Sorted(maps.Keys(c.Terms)) {
		_, err := arrowbn.ParsePredicate(c.Terms[term])
		check(err == nil, "the term %q: %v", term, err)
	}
	return errors.Join(faults...)
}

// checkURLs refuses a path that may hold a secret. Package lake checks the URLs that it opens, which have settings.
func (c *Config) checkURLs() error {
	faults := []error{fault.CheckURL("the metadata", c.Metadata), fault.CheckURL("the starting graph", c.Init)}
	if !lake.IsURL(c.Table) || c.Engine == "spark" {
		faults = append(faults, fault.CheckURL("the table", c.Table))
	}
	if !lake.IsURL(c.Out) {
		faults = append(faults, fault.CheckURL("the model", c.Out))
	}
	return errors.Join(faults...)
}

func (c *Config) scanOptions() scan.Options {
	o := scan.Options{
		Table: c.Table, SQL: c.SQL, Records: c.Records, Stdin: c.Stdin, Dialect: c.Dialect, Include: c.Include, Exclude: c.Exclude,
		TimeZone: c.TimeZone, SampleRows: c.SampleRows, Seed: c.Seed, Threads: c.Threads, MemoryLimit: c.MemoryLimit,
		Related: c.Related, RelatedSteps: c.RelatedSteps, Weight: c.Weight, WeightKind: c.WeightKind,
		Columns: map[string]scan.Column{},
	}
	for name, column := range c.Columns {
		o.Columns[name] = column.Column
	}
	if c.KeepRows != nil && *c.KeepRows == 0 {
		o.LeastShared = discretize.LeastShared
	}
	return o
}

// discretizeOptions adds each column's own settings to the stage's.
func (c *Config) discretizeOptions() discretize.Options {
	o := c.Discretize
	o.ColumnStates, o.Cuts = map[string]int{}, map[string][]string{}
	for name, column := range c.Columns {
		if column.States != 0 {
			o.ColumnStates[name] = column.States
		}
		if column.Cuts != nil {
			o.Cuts[name] = column.Cuts
		}
	}
	maps.Copy(o.ColumnStates, c.Discretize.ColumnStates)
	maps.Copy(o.Cuts, c.Discretize.Cuts)
	return o
}

// out returns the model's directory.
func (c *Config) out() (string, error) {
	if c.Out != "" {
		return c.Out, atomicfile.CheckOutsideRuns(c.Out)
	}
	// The stem is the last part of the path that is a plain name: lake/trips/*.parquet gives trips.bn.
	parts := strings.Split(filepath.ToSlash(lake.Name(c.Table)), "/")
	for _, part := range slices.Backward(parts) {
		part = strings.TrimSuffix(strings.TrimSuffix(part, ".gz"), ".zst")
		if c.Engine != "spark" || len(parts) > 1 { // a catalog table's dots are not an extension
			part = strings.TrimSuffix(part, path.Ext(part))
		}
		if strings.Trim(part, ".-") != "" && !strings.ContainsAny(part, "*?:") {
			return part + ".bn", nil
		}
	}
	return "", fault.Input("this table has no name to give its model; name the model with %s", fault.Option("out"))
}
