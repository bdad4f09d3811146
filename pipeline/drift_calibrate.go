package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lake"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/internal/textutil"
	"github.com/tablebayes/tablebayes/stages/validate"
)

const (
	// fewestPartitions is how many it takes to see how they vary.
	fewestPartitions = 5
	// usualShare of the past partitions lie within a limit before its margin. The rest may have been bad days.
	usualShare = 0.99
	// The margins allow for a season that the past did not have, and for the model's having counted the past.
	shiftMargin, changeMargin, rowsMargin = 1.5, 2, 1.25
)

// Calibrate compares each partition of c's table with a model, and returns the drift options that such partitions
// pass. A partition is a file, or a folder that the table's pattern names.
func Calibrate(ctx context.Context, model string, c Config) (*DriftOptions, error) {
	run, j, err := resume(model, c)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	partitions, err := j.partitions(ctx)
	if err != nil {
		return nil, err
	}
	if len(partitions) < fewestPartitions {
		return nil, fault.Input("%s has %d partitions, and it takes %d to learn how they vary; name past files or folders with a glob",
			lake.Name(c.Table), len(partitions), fewestPartitions)
	}
	options := &DriftOptions{Threshold: c.Drift.Threshold, Ignore: slices.Clone(c.Drift.Ignore)}
	compareAll := func(tables []string) ([]*DriftReport, error) {
		j.stage("calibrate")
		reports := make([]*DriftReport, len(tables))
		err := parallel.For(ctx, len(tables), func(_, i int) (err error) {
			one := j.Config
			one.Table, one.Drift = tables[i], *options
			one.Progress = nil
			reports[i], err = newJob(one).drift(ctx, run)
			if err != nil && !errors.Is(err, fault.ErrNoRows) {
				return fmt.Errorf("the partition %s: %w", lake.Name(tables[i]), err)
			}
			return nil
		})
		// An empty partition, as a holiday leaves, tells nothing of what is usual.
		return slices.DeleteFunc(reports, func(r *DriftReport) bool { return r == nil }), err
	}
	var spread []string
	for i := range fewestPartitions {
		spread = append(spread, partitions[i*(len(partitions)-1)/(fewestPartitions-1)])
	}
	reports, err := compareAll(spread)
	if err != nil {
		return nil, err
	}
	options.Ignore = append(options.Ignore, movingVariables(reports)...)
	if reports, err = compareAll(partitions); err != nil {
		return nil, err
	}
	if len(reports) < fewestPartitions {
		return nil, fault.Input("only %d partitions of %s have rows, and it takes %d to learn how they vary",
			len(reports), lake.Name(c.Table), fewestPartitions)
	}
	options.learn(reports)
	return options, nil
}

// partitions lists the files and folders that the table is made of.
func (j *job) partitions(ctx context.Context) ([]string, error) {
	if !lake.IsURL(j.Table) {
		if info, err := os.Stat(j.Table); err == nil && info.IsDir() {
			return textutil.Glob(filepath.Join(j.Table, "*"))
		}
		return textutil.Glob(j.Table)
	}
	source, err := j.open(ctx, j.scanOptions())
	if err != nil {
		return nil, err
	}
	defer source.Close()
	described, err := source.Describe(ctx)
	var partitions []string
	_, settings, hasSettings := strings.Cut(j.Table, "?")
	for _, file := range described.Files {
		partition := file.Path
		if folder, _ := path.Split(partition); strings.Contains(path.Base(folder), "=") {
			partition = folder
		}
		if hasSettings && strings.Contains(settings, "=") {
			partition += "?" + settings
		}
		partitions = append(partitions, partition)
	}
	return slices.Compact(partitions), err
}

// movingVariables names those that are far from the model in most partitions, as the date of each one is.
func movingVariables(reports []*DriftReport) (names []string) {
	const far = 1 // a partition that has just one of two even states is at 1.39
	for name, seen := range byVariable(reports) {
		if quantileOf(seen, 0.5, shiftOf) > far {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func byVariable(reports []*DriftReport) map[string][]validate.VariableDrift {
	all := map[string][]validate.VariableDrift{}
	for _, r := range reports {
		for _, v := range r.Variables {
			all[v.Name] = append(all[v.Name], v)
		}
	}
	return all
}

// learn sets each limit a margin beyond what is usual in the reports.
func (o *DriftOptions) learn(reports []*DriftReport) {
	rows := func(r *DriftReport) float64 { return float64(r.Rows) }
	o.MinRows = int64(quantileOf(reports, 1-usualShare, rows) / rowsMargin)
	o.MaxRows = int64(math.Ceil(quantileOf(reports, usualShare, rows) * rowsMargin))
	size := quantileOf(reports, 0.5, rows)
	// A share's limit also allows for chance in a partition of the usual size, and for a few stray rows.
	shareLimit := func(usual float64) *float64 {
		const errors, strays, least = 4, 3, 0.01
		margin := errors*math.Sqrt(usual*(1-usual)/size) + strays/size + least
		return roundedUp(min(1, usual+margin+usual*(1-usual)*(shiftMargin-1)))
	}
	o.Duplicates = shareLimit(quantileOf(reports, usualShare, func(r *DriftReport) float64 { return r.Duplicates }))
	usual := map[string]validate.VariableDrift{}
	for name, seen := range byVariable(reports) {
		usual[name] = validate.VariableDrift{
			Shift:   quantileOf(seen, usualShare, shiftOf),
			Change:  quantileOf(seen, usualShare, changeOf),
			Nulls:   quantileOf(seen, usualShare, func(v validate.VariableDrift) float64 { return v.Nulls }),
			Outside: quantileOf(seen, usualShare, func(v validate.VariableDrift) float64 { return v.Outside }),
		}
	}
	// A distance that chance explains is zero, so the first that it does not explain is already about this large.
	floor := o.threshold() + chanceDistance/size
	// Ties count at both ends, and only once they pass the threshold. So a variable whose ties have been quiet may
	// jump to what is typical of the others, with nothing wrong.
	typicalChange := quantileOf(slices.Collect(maps.Values(usual)), 0.5, changeOf)
	o.Columns = map[string]DriftLimits{}
	for name, v := range usual {
		o.Columns[name] = DriftLimits{
			Shift:   roundedUp(max(floor, shiftMargin*v.Shift)),
			Change:  roundedUp(max(floor, changeMargin*max(v.Change, typicalChange))),
			Nulls:   shareLimit(v.Nulls),
			Outside: shareLimit(v.Outside),
		}
	}
}

func shiftOf(v validate.VariableDrift) float64  { return v.Shift }
func changeOf(v validate.VariableDrift) float64 { return v.Change }

// chanceDistance, over the number of rows, is about what chance alone gives a variable of a dozen states.
const chanceDistance = 40

// quantileOf returns the least measure that has that share of the items at or below it.
func quantileOf[T any](items []T, share float64, measure func(T) float64) float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = measure(item)
	}
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[max(0, int(math.Ceil(share*float64(len(values))))-1)]
}

func roundedUp(x float64) *float64 { return new(math.Ceil(x*1000) / 1000) }
