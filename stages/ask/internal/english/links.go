package english

import "slices"

// A Link ties a phrase of a question to the table.
type Link struct {
	// Phrase is the question's own words.
	Phrase string
	// Columns names the columns that the phrase may be about. It is empty for a term.
	Columns []string
	// Condition is the phrase as SQL, before any "not". It is empty unless the phrase has one clear meaning.
	Condition string
	// Values lists, as SQL, the categories that a phrase with no Condition may name: "origin = 'JFK'".
	Values []string
}

// Links lists the phrases of a question that name a column, a value or a term, in their order. It does so for any
// question that passes Check, whether or not Read can make a whole reading of it.
func (r *Reader) Links(question string) []Link {
	if Check(question) != nil {
		return nil
	}
	s := r.split(question)
	s.settleOperators()
	s.passOverUnknown()
	for _, step := range []func() error{s.findHead, s.findMentions, s.bindFindings, s.bindComparisons, s.bindValues,
		s.bindMentions} {
		_ = step() // what a step refuses stays unlinked
	}
	var links []Link
	for i := 0; i < len(s.items); i++ {
		it, c := s.at(i), s.conditionAt(i)
		switch {
		case c != nil:
			if i == c.anchor {
				link := Link{Phrase: s.phrase(c.first, c.last), Condition: c.sql}
				if c.column != nil {
					link.Columns = []string{c.column.Name}
				}
				if tied := s.tiedColumns(c); len(tied) > 1 {
					link.Columns, link.Condition = namesOf(tied), ""
				}
				links = append(links, link)
			}
		case it.values != nil:
			link := Link{Phrase: s.phrase(i, i), Columns: namesOf(columnsOf(it.values))}
			for _, v := range it.values {
				if v.state == nil {
					link.Values = append(link.Values, v.column.oneOf(v.literal).sql)
				}
			}
			links = append(links, link)
		case it.mention != nil && it.mention.first == i:
			m := it.mention
			links = append(links, Link{Phrase: s.phrase(m.first, m.last),
				Columns: namesOf(best(m.columns, m.stems, nil))})
		}
	}
	return slices.Clip(links)
}

func namesOf(columns []*column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// tiedColumns lists the columns that fitted a condition's words as well as its own did.
func (s *sentence) tiedColumns(c *condition) []*column {
	for _, made := range s.made {
		if slices.Contains(made.columns, c.column) && made.first <= c.last && made.last >= c.first {
			return made.columns
		}
	}
	return nil
}
