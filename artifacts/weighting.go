package artifacts

// A WeightKind says what the weights of a table's rows mean.
type WeightKind string

// The kinds of weight.
const (
	WeightCounts WeightKind = "counts" // a row is so many like observations
	WeightSurvey WeightKind = "survey" // a row is one observation, which stands for so many
)

// A Weight describes the column by which a table's rows were counted. The manifest's TotalRows is then Total for
// counts, and Rows for a survey.
type Weight struct {
	Column string     `json:"column"`
	Kind   WeightKind `json:"kind"`
	// Rows is how many of the table's rows have a weight above zero, and Total is the sum of those weights.
	Rows  int64   `json:"rows"`
	Total float64 `json:"total"`
	// EffectiveRows is the size of a plain sample that is as precise: Total for counts, and (Σw)²/Σw² for a survey.
	EffectiveRows float64 `json:"effective_rows"`
}

// KeepsAll reports whether the kept rows are all of the table's.
func (m *Manifest) KeepsAll() bool {
	if m.Weight != nil {
		return m.KeptRows >= m.Weight.Rows
	}
	return m.KeptRows > 0 && m.KeptRows >= m.TotalRows
}

// EffectiveRows is the size of a plain sample that is as precise as the rows that were counted.
func (m *Manifest) EffectiveRows() float64 {
	if m.Weight != nil {
		return m.Weight.EffectiveRows
	}
	return float64(m.TotalRows)
}

// Population is how many the counted rows stand for, which is the scale of an answer's counts and sums.
func (m *Manifest) Population() float64 {
	if m.Weight != nil {
		return m.Weight.Total
	}
	return float64(m.TotalRows)
}
