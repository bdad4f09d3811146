package predicate

// ExactIntegers is where a float64 stops telling whole numbers apart. An integer column that reaches it
// is read as text.
const ExactIntegers = 1 << 53

// Zoned is the SQL type of a timestamp that is an instant.
const Zoned = "TIMESTAMP WITH TIME ZONE"
