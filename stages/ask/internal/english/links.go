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
	s := r.linkLoosely(question)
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
			links = append(links, Link{Phrase: s.phrase(m.first, m.last), Columns: namesOf(best(m.columns, m.stems, nil))})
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
