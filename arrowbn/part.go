package arrowbn

// PartOf reports whether the field was taken from another, as a month is from a date, or a member from a list.
func (f *Field) PartOf(whole *Field) bool {
	if f.List != nil {
		return f.List.Column == whole.Name
	}
	return f.Derivation != "" && f.Source == whole.Name
}
