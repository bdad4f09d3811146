package pipeline

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/lake"
	"github.com/tablebayes/tablebayes/internal/llm"
	"github.com/tablebayes/tablebayes/internal/tally"
	"github.com/tablebayes/tablebayes/stages/discretize"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// A job is a Config being carried out.
type job struct {
	Config
	client func() (*llm.Client, error)
	// leastShared is the count which shows that discretize.LeastShared rows have a value. A survey's is higher.
	leastShared int64

	mu      sync.Mutex
	timings []artifacts.Timing
	current string
	started time.Time
}

func newJob(c Config) *job {
	if c.Log == nil {
		c.Log = slog.New(slog.DiscardHandler)
	}
	if c.Progress == nil {
		c.Progress = func(string, int64, int64) {}
	}
	client := sync.OnceValues(func() (*llm.Client, error) { return llm.New(c.LLM) })
	return &job{Config: c, client: client, leastShared: discretize.LeastShared}
}

// stage ends the stage under way, and starts the next unless its name is empty.
func (j *job) stage(name string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.current != "" {
		j.timings = append(j.timings, artifacts.Timing{Stage: j.current, Seconds: time.Since(j.started).Round(time.Millisecond).Seconds()})
	}
	if j.current, j.started = name, time.Now(); name != "" {
		j.Progress(name, 0, 0)
	}
}

// open opens the table in the job's engine.
func (j *job) open(ctx context.Context, o scan.Options) (scan.Source, error) {
	o.Progress = func(done, total int64) {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.Progress(j.current, done, total)
	}
	if j.Engine == "spark" {
		return j.OpenSpark(ctx, j.SparkURL, o)
	}
	o.Last = j.lastSource()
	if lake.IsURL(o.Table) {
		return openLakeSource(ctx, o)
	}
	return scan.Open(ctx, o)
}

// lastSource returns the source of the model's current run, if it has one that can be read.
func (j *job) lastSource() artifacts.Source {
	if j.Out == "" || j.Force {
		return artifacts.Source{}
	}
	run, err := artifacts.Open(j.Out)
	if err != nil {
		return artifacts.Source{}
	}
	defer run.Close()
	return run.Manifest().Source
}

// count counts every row of the table, in memory where the sample is all of it.
func count(ctx context.Context, source scan.Source, sample *scan.Sample, vars []*arrowbn.Variable, parents [][]int) (*arrowbn.Counts, error) {
	if sample.Whole() {
		return tally.Table(ctx, sample.Table, vars, parents)
	}
	return source.Count(ctx, vars, parents)
}

// shapeOf returns the nodes' variables and parents.
func shapeOf(nodes []arrowbn.Node) (vars []*arrowbn.Variable, parents [][]int) {
	for _, node := range nodes {
		vars, parents = append(vars, node.Variable), append(parents, node.Parents)
	}
	return vars, parents
}
