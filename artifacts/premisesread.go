package artifacts

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/premises"
)

// premiseColumns holds premises.parquet a column at a time. Every search and explanation that starts a process waits
// for that file, and putting its rows together one by one takes several times as long.
type premiseColumns struct {
	ids, targets, numeric, natural []string
	supports                       []int64
	divergences                    []float64
	// The lists of all the rows are joined. Their lengths say how many items each row has.
	conditionVariables, conditionStates, outcomeStates []string
	probabilities                                      []float64
	conditionLengths, outcomeLengths                   []int
}

func (r *Run) readPremises() (list []premises.Premise, err error) {
	var c premiseColumns
	element := func(list, field string) []string { return []string{list, "list", "element", field} }
	parts := []func(*parquet.File) error{
		into(&c.outcomeStates, textsOf, element("distribution", "state")...),
		into(&c.probabilities, doubles, element("distribution", "probability")...),
		lengthsInto(&c.outcomeLengths, element("distribution", "state")...),
		into(&c.numeric, textsOf, "text_numeric"),
		into(&c.natural, textsOf, "text_natural"),
		into(&c.conditionVariables, textsOf, element("conditions", "variable")...),
		into(&c.conditionStates, textsOf, element("conditions", "state")...),
		lengthsInto(&c.conditionLengths, element("conditions", "variable")...),
		into(&c.ids, textsOf, "id"),
		into(&c.targets, textsOf, "target"),
		into(&c.supports, int64s, "support"),
		into(&c.divergences, doubles, "kl"),
	}
	err = r.decode(premisesFile, func(file *parquet.File) error {
		err := parallel.For(context.Background(), len(parts), func(_, i int) error {
			return recovering(func() error { return parts[i](file) })
		})
		if err != nil {
			return err
		}
		list, err = c.premises(file.NumRows())
		return err
	})
	return list, err
}

// into returns a function that reads a leaf column's values, without its NULLs.
func into[T any](all *[]T, values func(parquet.Page) []T, path ...string) func(*parquet.File) error {
	return func(file *parquet.File) error {
		var pages [][]T
		err := eachPage(file, path, func(page parquet.Page) error {
			pages = append(pages, slices.Clone(values(page))) // the page's memory is used again
			return nil
		})
		*all = slices.Concat(pages...)
		return err
	}
}

// textsOf returns a page's texts, without its NULLs. They share one copy of the page's bytes, or its dictionary's.
func textsOf(page parquet.Page) []string {
	data := page.Data()
	if page.NumValues() == page.NumNulls() {
		return nil
	}
	if dictionary := page.Dictionary(); dictionary != nil {
		words := textsOf(dictionary.Page())
		return convert(data.Int32(), func(index int32) string { return words[index] })
	}
	bytes, offsets := data.ByteArray()
	joined := string(bytes)
	texts := make([]string, len(offsets)-1)
	for i := range texts {
		texts[i] = joined[offsets[i]:offsets[i+1]]
	}
	return texts
}

// lengthsInto returns a function that reads how many items each row has in the list that holds a leaf column.
func lengthsInto(lengths *[]int, path ...string) func(*parquet.File) error {
	return func(file *parquet.File) error {
		return eachPage(file, path, func(page parquet.Page) error {
			present := page.DefinitionLevels()
			for i, repeated := range page.RepetitionLevels() {
				if repeated == 0 {
					*lengths = append(*lengths, 0)
				}
				(*lengths)[len(*lengths)-1] += int(present[i])
			}
			return nil
		})
	}
}

func (c *premiseColumns) premises(rows int64) ([]premises.Premise, error) {
	for _, length := range []int{
		len(c.ids), len(c.targets), len(c.numeric), len(c.natural), len(c.supports), len(c.divergences),
		len(c.conditionLengths), len(c.outcomeLengths),
	} {
		if int64(length) != rows {
			return nil, fmt.Errorf("it has %d rows, and says that it has %d", length, rows)
		}
	}
	if len(c.conditionVariables) != len(c.conditionStates) || len(c.outcomeStates) != len(c.probabilities) {
		return nil, errors.New("the fields of a list differ in length")
	}
	conditions := make([]premises.Condition, len(c.conditionStates))
	for i, state := range c.conditionStates {
		conditions[i] = premises.Condition{Variable: c.conditionVariables[i], State: state}
	}
	outcomes := make([]premises.Outcome, len(c.outcomeStates))
	for i, state := range c.outcomeStates {
		outcomes[i] = premises.Outcome{State: state, Probability: c.probabilities[i]}
	}
	list := make([]premises.Premise, rows)
	for i := range list {
		row := premiseRow{
			ID: c.ids[i], Target: c.targets[i], Support: c.supports[i], KL: c.divergences[i],
			TextNumeric: c.numeric[i], TextNatural: c.natural[i],
		}
		row.Conditions, conditions = cut(conditions, c.conditionLengths[i])
		row.Distribution, outcomes = cut(outcomes, c.outcomeLengths[i])
		list[i] = row.premise()
	}
	return orNil(list), nil
}
