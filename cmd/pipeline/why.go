package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tablebayes/tablebayes/internal/textutil"
	"github.com/tablebayes/tablebayes/stages/infer"
)

func init() { commands = append(commands, (*app).whyCommand) }

// whyBar is the width of the longest bar.
const whyBar = 12

func (a *app) whyCommand() *cobra.Command {
	request := infer.Request{Kind: infer.KindWhy}
	var given []string
	cmd := &cobra.Command{
		Use:   "why MODEL TARGET [--given CONDITION]",
		Short: "Find the columns that drive a target, and the segments in which it is highest",
		Long: `Find the columns that drive a target, and the segments of rows in which it is highest. TARGET is a SQL
condition, an average such as avg(x), or a column. A driver goes with the target, and need not cause it.`,
		Example: `  pipeline why airlines.bn "arr_delay > 15" --exclude dep_delay,dep_time,arr_time,air_time
  pipeline why airlines.bn "avg(dep_delay)" --given "origin = 'EWR'" --columns carrier,dest,month,hour`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(given) > 1:
				return errors.New("--given is repeated; write it once, and join the conditions with AND")
			case len(args) > 2:
				return errors.New("too many arguments; put each condition in quotes, as one argument")
			}
			return cobra.ExactArgs(2)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := a.openModel(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			defer model.Close()
			request.Target = args[1]
			if len(given) > 0 {
				request.Given = given[0]
			}
			why, err := infer.As[*infer.Why](model.Answer(cmd.Context(), request))
			if err != nil {
				return err
			}
			file, isFile := a.stdout.(*os.File)
			return a.print(why, "%s", whyText(why, isFile && term.IsTerminal(int(file.Fd()))))
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&given, "given", nil, "look only at the rows that meet this SQL `CONDITION`")
	flags.StringSliceVar(&request.Columns, "columns", nil, "let only these `COLUMNS` be drivers (default: all)")
	flags.StringSliceVar(&request.Exclude, "exclude", nil, "leave out these `COLUMNS`, such as ones known too late")
	return cmd
}

// whyText lays out the drivers and the segments for people.
func whyText(why *infer.Why, bars bool) []byte {
	var text bytes.Buffer
	question := infer.Request{Target: why.Outcome, Given: why.Given}
	fmt.Fprintf(&text, "%s = %s", textutil.OneLine(question.String()), rateText(why, why.Overall))
	writeSource(&text, why.Basis)
	if len(why.Drivers) == 0 {
		fmt.Fprintln(&text, "\nNo column tells more about it than chance would.")
	}
	writeDrivers(&text, why, bars)
	writeSegments(&text, why, bars)
	for _, warning := range why.Warnings {
		fmt.Fprintf(&text, "warning (%s): %s\n", warning.Code, textutil.OneLine(warning.Message))
	}
	return text.Bytes()
}

func rateText(why *infer.Why, rate float64) string {
	if why.Measure == infer.MeasureRate {
		return chanceText(rate)
	}
	return infer.FormatNumber(rate, false)
}

func writeDrivers(w io.Writer, why *infer.Why, bars bool) {
	value := func(v infer.DriverValue) string { return v.Value + ": " + rateText(why, v.Rate) }
	drivers := [][]string{{"driver", "highest", "lowest", "importance", ""}}
	echoes := [][]string{{"echo", "of", "highest", "lowest", "alone", ""}}
	for _, d := range why.Drivers {
		if d.Echoes != "" {
			row := []string{d.Column, d.Echoes, value(d.Highest), value(d.Lowest), shareText(d.Alone), ""}
			echoes = append(echoes, row)
			continue
		}
		name, drawn := d.Column, ""
		if d.OnlyWith != "" {
			name += " (with " + d.OnlyWith + ")"
		}
		if bars {
			drawn = bar(d.Importance/why.Drivers[0].Importance, whyBar)
		}
		drivers = append(drivers, []string{name, value(d.Highest), value(d.Lowest), shareText(d.Importance), drawn})
	}
	for _, table := range [][][]string{drivers, echoes} {
		if len(table) > 1 {
			fmt.Fprintln(w)
			writeTable(w, table, len(table[0])-2)
		}
	}
}

// shareText writes a share as a percentage, which never looks like zero.
func shareText(share float64) string {
	if share < 0.001 {
		return "<0.1%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

func writeSegments(w io.Writer, why *infer.Why, bars bool) {
	if len(why.Segments) == 0 {
		return
	}
	greatest := math.SmallestNonzeroFloat64
	for _, s := range why.Segments {
		greatest = max(greatest, math.Abs(s.Rate))
	}
	table := [][]string{{"segment", why.Measure, "overall", rowsHeading(why.Basis), "of all", ""}}
	for _, s := range why.Segments {
		var rows, drawn string
		if s.Rows != nil {
			rows = humanize.Comma(*s.Rows)
		}
		if bars {
			drawn = bar(s.Rate/greatest, whyBar)
		}
		numbers := []string{rateText(why, s.Rate), rateText(why, s.Overall), rows, shareText(s.Share), drawn}
		table = append(table, append([]string{s.Condition}, numbers...))
	}
	fmt.Fprintln(w)
	writeTable(w, table, 1)
}
