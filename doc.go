// Package tablebayes turns a raw table into a Bayesian network, and answers probability questions about it.
//
// It has no code of its own. Build a model with package pipeline, ask it questions with stages/infer or
// stages/ask, and add its functions to a DuckDB connection with sql/bnsql. The command is cmd/pipeline.
package tablebayes
