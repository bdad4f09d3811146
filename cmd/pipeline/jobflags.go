package main

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/collector"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/textutil"
	"github.com/tablebayes/tablebayes/pipeline"
	"github.com/tablebayes/tablebayes/stages/scan/spark"
)

// A flagGroup binds some flags to a config, with the config's values as their defaults.
type flagGroup func(*pflag.FlagSet, *pipeline.Config)

// jobFile is the YAML that --config names.
type jobFile struct {
	pipeline.Config `yaml:",inline"`
	Threads         int    `yaml:"threads"`
	MemoryLimit     string `yaml:"memory_limit"`
}

// jobFlags gives a command --config and the groups' flags. The function that it returns reads the job
// file, and lays the flags that were given over it.
func (a *app) jobFlags(cmd *cobra.Command, groups ...flagGroup) func() (pipeline.Config, error) {
	bind := func(flags *pflag.FlagSet, c *pipeline.Config) {
		for _, group := range groups {
			group(flags, c)
		}
	}
	cmd.Flags().SortFlags = false
	path := cmd.Flags().String("config", "", "a YAML job file; flags override it")
	bind(cmd.Flags(), &pipeline.Config{})
	return func() (pipeline.Config, error) {
		job, err := readJobFile(*path)
		if err != nil {
			return pipeline.Config{}, err
		}
		onJob := pflag.NewFlagSet("job", pflag.ContinueOnError)
		bind(onJob, &job.Config)
		cmd.Flags().Visit(func(given *pflag.Flag) {
			if flag := onJob.Lookup(given.Name); flag == nil {
				return
			} else if list, ok := given.Value.(pflag.SliceValue); ok {
				err = errors.Join(err, flag.Value.(pflag.SliceValue).Replace(list.GetSlice()))
			} else {
				err = errors.Join(err, flag.Value.Set(given.Value.String()))
			}
		})
		a.threads, a.memoryLimit = cmp.Or(a.threads, job.Threads), cmp.Or(a.memoryLimit, job.MemoryLimit)
		err = errors.Join(err, a.limitResources())
		c := job.Config
		c.Stdin, c.Log, c.Progress, c.Threads, c.MemoryLimit, c.OpenSpark = a.stdin, a.log, a.step, a.threads, a.memoryBytes, spark.Open
		return c, err
	}
}

// step shows progress. On a large table it also has Go collect garbage sooner: the sample is then most of
// the heap, and the usual doubling of it would be most of the peak.
func (a *app) step(stage string, done, total int64) {
	const largeTable = 500_000
	if total > largeTable {
		collector.BeThrifty()
	}
	a.progress.Step(stage, done, total)
}

var (
	unknownKey = regexp.MustCompile(`field (.*) not found in type \S+`)
	wrongType  = regexp.MustCompile(`cannot unmarshal !!\w+ (.*)into (\S+)`)
)

// expected words a YAML fault by what the key takes, and not by its Go type.
func expected(message string) string {
	parts := wrongType.FindStringSubmatch(message)
	var what string
	switch kind := parts[2]; {
	case strings.HasPrefix(kind, "[]"):
		what = "a list, such as [a, b]"
	case kind == "time.Duration":
		what = "a time with its unit, such as 30s"
	case kind == "bool":
		what = "true or false"
	case kind == "float64":
		what = "a number"
	case strings.HasPrefix(kind, "int"), strings.HasPrefix(kind, "uint"):
		what = "a whole number"
	default:
		return "the value has the wrong form; docs/configuration.md shows each key's"
	}
	return "the value " + parts[1] + "must be " + what
}

// maxJobFileMiB leaves room for long lists of labels on every column.
const maxJobFileMiB = 64

func readJobFile(path string) (*jobFile, error) {
	job := &jobFile{}
	if path == "" {
		return job, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Input("reading the config: %w", err)
	}
	defer file.Close()
	text, err := textutil.ReadAll(file, maxJobFileMiB)
	if err != nil {
		return nil, fault.Input("cannot read %s: %w", path, err)
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(job); err != nil && !errors.Is(err, io.EOF) {
		message := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:\n  ")
		message = wrongType.ReplaceAllStringFunc(message, expected)
		return nil, fault.Input("%s: %s", path, unknownKey.ReplaceAllString(message, `unknown key "$1"; docs/configuration.md lists the keys`))
	}
	if err := decoder.Decode(&yaml.Node{}); !errors.Is(err, io.EOF) {
		return nil, fault.Input("%s holds more than one YAML document; a job is one", path)
	}
	// No shell has seen these, and a directory named ~ is dangerous to clean up.
	places := []*string{&job.Table, &job.Out, &job.Metadata, &job.Init, &job.LLM.CacheDir}
	for i := range job.Related.Tables {
		places = append(places, &job.Related.Tables[i].Table)
	}
	for _, place := range places {
		if rest, ok := strings.CutPrefix(*place, "~/"); ok {
			home, err := os.UserHomeDir()
			if err != nil {
				return nil, fault.Input("%s names %s: %w", path, *place, err)
			}
			*place = filepath.Join(home, rest)
		}
	}
	return job, nil
}

// oneTable is the flag --table. Given twice, an ordinary flag would drop the first table in silence.
type oneTable struct {
	path  *string
	given bool
}

func (t *oneTable) Type() string   { return "string" }
func (t *oneTable) String() string { return *t.path }

func (t *oneTable) Set(path string) error {
	if t.given {
		return errors.New("it was given twice; name the parts of one table with a quoted glob, " +
			"or list other tables under related in a job file (docs/related.md)")
	}
	*t.path, t.given = path, true
	return nil
}

// optional is a flag whose zero differs from its absence.
type optional[T int | float64] struct{ value **T }

func (o optional[T]) Type() string { return strings.TrimSuffix(fmt.Sprintf("%T", T(0)), "64") }

func (o optional[T]) String() string {
	if *o.value == nil {
		return ""
	}
	return strconv.FormatFloat(float64(**o.value), 'f', -1, 64)
}

func (o optional[T]) Set(text string) error {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || float64(T(x)) != x {
		return fmt.Errorf("not a valid %s", o.Type())
	}
	*o.value = new(T(x))
	return nil
}

// repeated is a flag that may be given several times, each use being parsed into a config's list.
type repeated struct {
	form  string
	given []string
	reset func()
	add   func(text string) error
}

func (r *repeated) Type() string             { return r.form }
func (r *repeated) String() string           { return strings.Join(r.given, " ") }
func (r *repeated) GetSlice() []string       { return r.given }
func (r *repeated) Set(text string) error    { return r.Append(text) }
func (r *repeated) Append(text string) error { r.given = append(r.given, text); return r.add(text) }

func (r *repeated) Replace(texts []string) (err error) {
	r.reset()
	for _, text := range texts {
		err = errors.Join(err, r.Append(text))
	}
	return err
}

func edgeFlag(edges *[]arrowbn.Edge) *repeated {
	return &repeated{form: "'A->B'", reset: func() { *edges = nil }, add: func(text string) error {
		parent, child, ok := strings.Cut(text, "->")
		if !ok {
			return errors.New("write an edge as 'parent->child', in quotes")
		}
		*edges = append(*edges, arrowbn.Edge{Parent: strings.TrimSpace(parent), Child: strings.TrimSpace(child)})
		return nil
	}}
}

func tierFlag(tiers *[][]string) *repeated {
	return &repeated{form: "A,B", reset: func() { *tiers = nil }, add: func(text string) error {
		names, err := csv.NewReader(strings.NewReader(text)).Read()
		*tiers = append(*tiers, names)
		return err
	}}
}

func cutsFlag(cuts *map[string][]string) *repeated {
	return &repeated{form: "COLUMN=X,Y", reset: func() {}, add: func(text string) error {
		at := strings.LastIndex(text, "=")
		if at < 1 {
			return errors.New("write cuts as COLUMN=0,15,60")
		}
		if *cuts == nil {
			*cuts = map[string][]string{}
		}
		(*cuts)[text[:at]] = strings.Split(text[at+1:], ",")
		return nil
	}}
}
