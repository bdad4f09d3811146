package main

import (
	"github.com/spf13/pflag"

	"github.com/tablebayes/tablebayes/pipeline"
	"github.com/tablebayes/tablebayes/stages/scan"
)

func tableFlags(f *pflag.FlagSet, c *pipeline.Config) {
	f.Var(&oneTable{path: &c.Table}, "table", "the table: a file, a glob, a folder, a bucket's URL, or - for stdin")
	f.StringVar(&c.SQL, "sql", c.SQL, "a SELECT whose result is the table")
	dialectFlags(f, &c.Dialect)
	f.StringVar(&c.Engine, "engine", c.Engine, "what reads the table: duckdb (default) or spark")
	f.StringVar(&c.SparkURL, "spark-url", c.SparkURL, "a Spark Connect server: sc://host:15002")
}

func dialectFlags(f *pflag.FlagSet, d *scan.Dialect) {
	f.StringVar(&d.Format, "format", d.Format, "parquet, csv, jsonl, arrow, sqlite, duckdb or xlsx (default: found from the file)")
	f.StringVar(&d.From, "from", d.From, "the table of a database, the sheet of a workbook, the file of a zip, or the list of a JSON object")
	f.StringVar(&d.Snapshot, "snapshot", d.Snapshot, "a Delta table's version, or an Iceberg table's snapshot id, tag or branch")
	f.StringVar(&d.Delimiter, "delimiter", d.Delimiter, "a CSV file's separator, or tab")
	f.StringVar(&d.Encoding, "encoding", d.Encoding, "a text encoding other than Unicode or Windows-1252")
	f.StringVar(&d.Decimal, "decimal", d.Decimal, "the decimal mark: . or ,")
	f.StringVar(&d.DateOrder, "date-order", d.DateOrder, "dmy or mdy, where the dates do not settle it")
	f.IntVar(&d.HeaderLine, "header-line", d.HeaderLine, "the line that holds the columns' names")
	f.BoolVar(&d.NoHeader, "no-header", d.NoHeader, "the file has no header")
	f.StringVar(&d.Quote, "quote", d.Quote, "how a CSV file quotes: double, single, backslash, single-backslash or none")
	f.BoolVar(&d.PadRows, "pad-rows", d.PadRows, "read the last fields that a short row leaves out as NULL")
	f.BoolVar(&d.SkipBadRows, "skip-bad-rows", d.SkipBadRows, "leave out malformed rows, and count them")
}

func stateFlags(f *pflag.FlagSet, c *pipeline.Config) {
	f.BoolVar(&c.Related.Declared, "related", c.Related.Declared, "join the tables that a database's keys lead to, and keep one row for each of --from")
	f.IntVar(&c.RelatedSteps, "related-steps", c.RelatedSteps, "how many keys --related follows in a row (default 2)")
	f.StringVar(&c.Weight, "weight", c.Weight, "the column that says how many each row stands for")
	f.StringVar((*string)(&c.WeightKind), "weight-kind", string(c.WeightKind), "counts or survey (default: counts if the weights are whole numbers)")
	f.StringVar(&c.Profile, "profile", c.Profile, "default (best answers), lucario (the paper's recipe) or structure (truest graph)")
	f.StringSliceVar(&c.Include, "include", c.Include, "columns to model though they look like ids or free text")
	f.StringSliceVar(&c.Exclude, "exclude", c.Exclude, "columns to leave out; * matches any text")
	f.StringVar(&c.TimeZone, "time-zone", c.TimeZone, "the zone of months, weekdays and hours taken from instants (default UTC)")
	f.IntVar(&c.SampleRows, "sample-rows", c.SampleRows, "most rows to learn states and graph from (default 1000000)")
	f.Uint64Var(&c.Seed, "seed", c.Seed, "settles the sample and the search")
	f.StringVar((*string)(&c.Discretize.Binning), "binning", string(c.Discretize.Binning), "dependence (default), quantile or width")
	f.IntVar(&c.Discretize.States, "states", c.Discretize.States, "most states for a column of numbers or dates")
	f.IntVar(&c.Discretize.MaxCategories, "max-categories", c.Discretize.MaxCategories, "most states for a column of text")
	f.Var(cutsFlag(&c.Discretize.Cuts), "cuts", "the values at which a column's states begin")
}

func searchFlags(f *pflag.FlagSet, c *pipeline.Config) {
	s := &c.Structure
	f.StringVar(&s.Search, "search", s.Search, "order (default), hc, tabu, ges, pc, none; with an LLM: promptbn, promptbn+hc, reactbn, llm-prior")
	f.StringVar(&s.Score, "score", s.Score, "the criterion for graphs: dirichlet (default), bic, aic, k2 or bdeu")
	f.Float64Var(&s.PriorWeight, "prior-weight", s.PriorWeight, "the weight, in rows, of the criterion's prior")
	f.Float64Var(&s.EdgePenalty, "edge-penalty", s.EdgePenalty, "taken from the score for each edge; -1 for none")
	f.IntVar(&s.MaxParents, "max-parents", s.MaxParents, "most parents of one variable")
	f.IntVar(&s.MaxCost, "max-cost", s.MaxCost, "most entries in the junction tree, which bounds an answer's time; -1 for no bound")
	f.Float64Var(&s.Effort, "effort", s.Effort, "scales the search's work (default 1)")
	f.Var(edgeFlag(&s.Required), "require", "an edge that the graph must have")
	f.Var(edgeFlag(&s.Forbidden), "forbid", "an edge that the graph must not have")
	f.Var(tierFlag(&s.Tiers), "tier", "a group of variables, earliest group first; no edge goes back to an earlier one")
	f.StringVar(&c.Init, "init", c.Init, "a model, BIF file or JSON graph to start from")
	f.IntVar(&s.Bootstrap, "bootstrap", s.Bootstrap, "resamples to search, which give each edge a confidence")
	f.IntVar(&c.Elicit.Candidates, "react-candidates", c.Elicit.Candidates, "moves that reactbn offers at each step (default 10)")
	f.IntVar(&c.Elicit.TabuLength, "react-tabu", c.Elicit.TabuLength, "graphs that reactbn may not return to (default 100)")
	f.IntVar(&c.Elicit.Steps, "react-steps", c.Elicit.Steps, "most steps of reactbn (default 20)")
	f.IntVar(&c.Elicit.Votes, "llm-votes", c.Elicit.Votes, "proposals that vote in llm-prior (default 3)")
	f.BoolVar(&c.LLMFallback, "llm-fallback", c.LLMFallback, "search the data alone if the LLM fails")
}

func proposalFlags(f *pflag.FlagSet, c *pipeline.Config) {
	f.IntVar(&c.Elicit.Attempts, "llm-attempts", c.Elicit.Attempts, "tries for a valid answer to one prompt (default 5)")
	f.IntVar(&c.Elicit.GroupSize, "llm-group-size", c.Elicit.GroupSize, "most variables in one prompt (default 60)")
}

func fitFlags(f *pflag.FlagSet, c *pipeline.Config) {
	f.Var(optional[float64]{&c.HoldOut}, "hold-out", "share of rows held out to tune and grade the model (default 0.2 in the default profile)")
	f.Var(optional[float64]{&c.MinGain}, "min-gain", "exit 3, unpublished, if the model removes a smaller share of the log-loss")
	f.Float64Var(&c.Fit.Weight, "smoothing", c.Fit.Weight, "the prior's weight in rows, in each row of a table (default: chosen)")
	f.Float64Var(&c.NetworkWeight, "network-weight", c.NetworkWeight, "the weight of the network's answer, in matching rows (default: chosen)")
	f.Var(optional[int]{&c.KeepRows}, "keep-rows", "most rows to store in the model for counting; 0 for none (default 1000000)")
}

func targetFlag(f *pflag.FlagSet, c *pipeline.Config) {
	targets := &repeated{form: "CONDITION", reset: func() { c.Targets = nil }, add: func(text string) error {
		c.Targets = append(c.Targets, pipeline.Target{Condition: text})
		return nil
	}}
	f.Var(targets, "target", "an outcome that the model is for, which gets a scorer of its own; may be repeated")
}

func metadataFlag(f *pflag.FlagSet, c *pipeline.Config) {
	f.StringVar(&c.Metadata, "metadata", c.Metadata, "a CSV file that describes the columns")
}

func modelFlags(f *pflag.FlagSet, c *pipeline.Config) {
	f.StringVar(&c.Out, "out", c.Out, "the model's directory or URL (default: the input's stem plus .bn)")
	f.StringVar(&c.Embed, "embed", c.Embed, "an embedding model whose vectors to store, for vector search")
}

func keepRunsFlag(f *pflag.FlagSet, c *pipeline.Config) {
	f.IntVar(&c.KeepRuns, "keep-runs", c.KeepRuns, "runs that stay in the model (default 3)")
}

func forceFlag(f *pflag.FlagSet, c *pipeline.Config) {
	f.BoolVar(&c.Force, "force", c.Force, "build even if nothing has changed")
}

func trustFlag(f *pflag.FlagSet, c *pipeline.Config) {
	f.BoolVar(&c.TrustNew, "trust-new", c.TrustNew,
		"add the rows on your word that none was counted before, where that cannot be shown")
}

func driftFlags(f *pflag.FlagSet, c *pipeline.Config) {
	f.Var(optional[float64]{&c.Drift.Threshold}, "threshold", "the distance past which a variable has drifted (default 0.1)")
	f.StringSliceVar(&c.Drift.Ignore, "ignore", c.Drift.Ignore, "columns that are expected to move, such as dates, with what is derived from them; * matches any text")
}

func llmFlags(f *pflag.FlagSet, c *pipeline.Config) { addLLMFlags(f, &c.LLM) }
