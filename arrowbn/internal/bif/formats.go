package bif

import (
	"bufio"
	"compress/gzip"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/textutil"
)

// Read reads a network as BIF, XMLBIF, Hugin's NET or GeNIe's XDSL, plain or gzipped. It tells the format from the
// text, and scales each row to sum to one.
func Read(source io.Reader) ([]Variable, error) {
	text, err := unpack(source)
	if err != nil {
		return nil, fault.Input("cannot read the network: %w", err)
	}
	switch start := strings.TrimLeft(text, spaces); {
	case strings.HasPrefix(start, "{"):
		return nil, fault.Input("this is JSON, and a network is read from BIF, XMLBIF, NET or XDSL; save or export it as BIF")
	case strings.HasPrefix(start, "<"):
		return readXML(text)
	case startsAsHugin(text):
		return readHugin(text)
	}
	return readBIF(text)
}

func unpack(source io.Reader) (string, error) {
	buffered := bufio.NewReader(source)
	if magic, _ := buffered.Peek(2); string(magic) != "\x1f\x8b" {
		return textutil.ReadAll(buffered, maxMiB)
	}
	unpacked, err := gzip.NewReader(buffered)
	if err != nil {
		return "", err
	}
	return textutil.ReadAll(unpacked, maxMiB)
}

// A declared variable is one as XMLBIF, NET and XDSL give it: its parents by name, and its table as words, in the
// order of Variable.Table.
type declared struct {
	name            string
	states, parents []string
	null            bool
	table           []string
}

// resolve checks the declared variables, and finds their parents.
func resolve(all []declared) ([]Variable, error) {
	if len(all) == 0 || len(all) > maxVariables {
		return nil, fault.Input("the network has %d variables, and must have 1 to %d", len(all), maxVariables)
	}
	variables, index := make([]Variable, len(all)), map[string]int{}
	for i, d := range all {
		if _, known := index[d.name]; known {
			return nil, fault.Input("variable %.60q is declared twice", d.name)
		}
		if len(d.states) == 0 || len(d.states) > maxStates {
			return nil, fault.Input("variable %.60q must have 1 to %d states", d.name, maxStates)
		}
		for s, state := range d.states {
			if slices.Contains(d.states[:s], state) {
				return nil, fault.Input("variable %.60q has the state %.60q twice", d.name, state)
			}
		}
		index[d.name], variables[i] = i, Variable{Name: d.name, States: d.states, Null: d.null}
	}
	for i, d := range all {
		v := &variables[i]
		entries := len(v.States)
		for _, name := range d.parents {
			parent, known := index[name]
			if !known || parent == i || slices.Contains(v.Parents, parent) {
				return nil, fault.Input("variable %.60q has the parent %.60q, which is unknown, itself or repeated", v.Name, name)
			}
			v.Parents = append(v.Parents, parent)
			entries = min(entries*len(variables[parent].States), maxCells+1)
		}
		if len(d.table) != entries {
			return nil, fault.Input("variable %.60q needs %d probabilities, and has %d", v.Name, entries, len(d.table))
		}
		if err := v.setTable(d.table); err != nil {
			return nil, err
		}
	}
	return variables, nil
}

func (v *Variable) setTable(words []string) error {
	v.Table = make([]float64, len(words))
	for i, word := range words {
		p, err := strconv.ParseFloat(word, 64)
		if err != nil || !(p >= 0 && p <= 1+sumTolerance) {
			return fault.Input("variable %.60q has %.30q where a probability from 0 to 1 should be", v.Name, word)
		}
		v.Table[i] = math.Abs(p)
	}
	for start := 0; start < len(v.Table); start += len(v.States) {
		if total, ok := rescale(v.Table[start:][:len(v.States)]); !ok {
			return fault.Input("the probabilities in row %d of %.60q sum to %.6g, not 1", 1+start/len(v.States), v.Name, total)
		}
	}
	return nil
}

// rescale makes a row sum to one, and reports whether it nearly did.
func rescale(row []float64) (total float64, ok bool) {
	for _, p := range row {
		total += p
	}
	off := math.Abs(total - 1)
	if off >= 1e-13 { // less is only rounding: scaling would change the bits on each round trip
		for s := range row {
			row[s] /= total
		}
	}
	return total, off <= sumTolerance
}
