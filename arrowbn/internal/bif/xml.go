package bif

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// NullProperty is the PROPERTY by which XMLBIF marks a variable whose last state is NULL.
const NullProperty = nullProperty + " = last"

// xmlFile has the elements of both XMLBIF and XDSL. Its root tells which it is.
type xmlFile struct {
	XMLName xml.Name

	Variables []struct {
		Type       string   `xml:"TYPE,attr"`
		Name       string   `xml:"NAME"`
		Outcomes   []string `xml:"OUTCOME"`
		Properties []string `xml:"PROPERTY"`
	} `xml:"NETWORK>VARIABLE"`
	Definitions []struct {
		For   string   `xml:"FOR"`
		Given []string `xml:"GIVEN"`
		Table string   `xml:"TABLE"`
	} `xml:"NETWORK>DEFINITION"`

	Nodes struct {
		All []xdslNode `xml:",any"`
	} `xml:"nodes"`
	Dynamic *struct{} `xml:"dynamic"`
}

type xdslNode struct {
	XMLName xml.Name
	ID      string `xml:"id,attr"`
	States  []struct {
		ID string `xml:"id,attr"`
	} `xml:"state"`
	Parents       string `xml:"parents"`
	Probabilities string `xml:"probabilities"`
	Results       string `xml:"resultingstates"`
}

func readXML(text string) ([]Variable, error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	var file xmlFile
	if err := decoder.Decode(&file); err != nil {
		return nil, fault.Input("cannot read the network: %w", err)
	}
	switch root := file.XMLName.Local; root {
	case "BIF":
		return file.xmlbif()
	case "smile":
		return file.xdsl()
	default:
		return nil, fault.Input("this XML has the root %.30q, and is neither XMLBIF nor XDSL; save or export it as BIF", root)
	}
}

func trimAll(texts []string) []string {
	for i, text := range texts {
		if strings.Contains(text, "\n") { // laid out over lines; other spaces are part of the name
			texts[i] = strings.TrimSpace(text)
		}
	}
	return texts
}

func (f *xmlFile) xmlbif() ([]Variable, error) {
	all, index := make([]declared, len(f.Variables)), map[string]int{}
	for i, v := range f.Variables {
		name := trimAll([]string{v.Name})[0]
		if v.Type != "" && !slices.Contains([]string{"nature", "discrete"}, strings.ToLower(v.Type)) {
			return nil, notChance(name, v.Type)
		}
		all[i] = declared{name: name, states: trimAll(v.Outcomes), null: slices.Contains(v.Properties, NullProperty)}
		index[name] = i
	}
	for _, definition := range f.Definitions {
		i, known := index[trimAll([]string{definition.For})[0]]
		if !known || all[i].table != nil {
			return nil, fault.Input("variable %.60q is not declared, or has two definitions", definition.For)
		}
		all[i].parents, all[i].table = trimAll(definition.Given), strings.Fields(definition.Table)
	}
	return resolve(all)
}

func notChance(name, kind string) error {
	return fault.Input("variable %.60q is of type %.30q; only discrete chance variables with full tables can be read", name, kind)
}

func (f *xmlFile) xdsl() ([]Variable, error) {
	if f.Dynamic != nil {
		return nil, fault.Input("the network is dynamic; unroll it in GeNIe, and save that")
	}
	var all []declared
	entries := 0
	for _, node := range f.Nodes.All {
		d := declared{name: node.ID, parents: strings.Fields(node.Parents), table: strings.Fields(node.Probabilities)}
		for _, state := range node.States {
			d.states = append(d.states, state.ID)
		}
		switch kind := node.XMLName.Local; kind {
		case "cpt":
		case "deterministic":
			results := strings.Fields(node.Results)
			if entries += len(results) * len(d.states); entries > maxCells {
				return nil, fault.Input("the table of %.60q takes the network past the limit of %d cells", d.name, maxCells)
			}
			d.table = certainRows(d.states, results)
		default:
			return nil, notChance(node.ID, kind)
		}
		all = append(all, d)
	}
	return resolve(all)
}

// certainRows writes a table in which each row's result has probability one.
func certainRows(states, results []string) (table []string) {
	for _, result := range results {
		for _, state := range states {
			if state == result {
				table = append(table, "1")
			} else {
				table = append(table, "0")
			}
		}
	}
	return table
}
