package infer

import (
	"cmp"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A Question asks for count(Target AND Given) / count(Given). Both are SQL conditions, and Given may be empty.
type Question struct {
	Target string `json:"target"`
	Given  string `json:"given"`
}

// An Estimate is a probability with its interval and its two sources.
type Estimate struct {
	// Probability is the best estimate: (hits + m*prior) / (matched + m). Where rows have weights, hits and
	// matched are first scaled to the effective sample size.
	Probability float64 `json:"probability"`
	// Low and High bound a 90% interval that holds Probability. They are nil where no sample is behind the network.
	Low  *float64 `json:"low"`
	High *float64 `json:"high"`
	// Network is the network's own answer, by exact inference unless a warning says that it is estimated.
	Network float64 `json:"network"`
	// Prior is the network's answer as the sub-questions correct it, where few rows match several conditions.
	// Elsewhere it is nil, and the prior is Network.
	Prior *float64 `json:"prior,omitempty"`
	// Hits counts the rows that meet the given and the target, as Matched is counted.
	Hits *int64 `json:"hits"`
}

// A Basis says what an answer rests on.
type Basis struct {
	// Matched counts the table's rows that meet the given: exactly if all are kept, and otherwise by the weights of
	// those that are. It is nil without kept rows.
	Matched *int64 `json:"matched"`
	// Weighted says that the rows have a survey's weights, so that Matched and every other count of rows in the
	// result is a sum of weights. KeptRows and TotalRows still count rows.
	Weighted  bool      `json:"weighted,omitempty"`
	KeptRows  int64     `json:"kept_rows"`
	TotalRows int64     `json:"total_rows"`
	Warnings  []Warning `json:"warnings"`
	RunID     string    `json:"run_id"`
	// AdjustedFor names the columns that an effect was adjusted for. The counts are then those of the rows that
	// have the imposed value, with no adjustment.
	AdjustedFor []string `json:"adjusted_for,omitempty"`
}

// Support returns the basis itself, which makes a Result of each type that embeds it.
func (b *Basis) Support() *Basis { return b }

// MatchedText words Matched, which must not be nil.
func (b *Basis) MatchedText() string {
	if b.Weighted {
		return "matching rows that weigh " + humanize.Comma(*b.Matched)
	}
	return humanize.Comma(*b.Matched) + " matching rows"
}

// HitsText words a part of Matched, which must not be nil.
func (b *Basis) HitsText(hits int64) string {
	if b.Weighted {
		return humanize.Comma(hits) + " of the " + humanize.Comma(*b.Matched) + " that the matching rows weigh"
	}
	return humanize.Comma(hits) + " of " + b.MatchedText()
}

// An Answer answers a question.
type Answer struct {
	Question
	Estimate
	// TargetNulls counts the matched rows on which the target is NULL. It is nil without kept rows.
	TargetNulls *int64 `json:"target_nulls"`
	Basis
}

// parseQuestion parses both halves before it binds either, so that a syntax error is always the one reported.
func (m *Model) parseQuestion(question Question) (target, given event, err error) {
	if target, plain := m.plainEvent(question.Target); plain {
		given, err := m.parseGiven(question.Given)
		return target, given, err
	}
	t, targetErr := arrowbn.ParsePredicate(question.Target)
	g, givenErr := arrowbn.ParsePredicate(question.Given)
	if err := cmp.Or(targetErr, givenErr); err != nil {
		return event{}, event{}, err
	}
	boundTarget, err := m.columns().TargetEvent(t)
	if err != nil {
		return event{}, event{}, err
	}
	boundGiven, err := m.columns().Event(g)
	return newEvent(boundTarget), m.withForced(newEvent(boundGiven)), err
}

func (m *Model) probability(question Question) (*Answer, error) {
	target, given, err := m.parseQuestion(question)
	if err != nil {
		return nil, err
	}
	return m.answer(question, target, given)
}

func (m *Model) answer(question Question, target, given event) (*Answer, error) {
	q, err := m.inquire(target, given)
	if err != nil {
		return nil, err
	}
	network, err := q.infer()
	if err != nil {
		return nil, err
	}
	a := &Answer{Question: question}
	var found *counts
	if m.kept != nil {
		found = new(m.kept.counts(target, given))
		a.Estimate = (&subQuestions{Model: m, target: target}).estimate(given, network, *found)
		a.TargetNulls = &found.nulls
		q.checkAgreement(*cmp.Or(a.Prior, &network), found)
	} else {
		a.Estimate = alone(network, q.networkRows())
	}
	a.Basis = q.basis(found)
	return a, nil
}

// infer asks the network. A target on a column of the given is intersected with it first.
func (q *inquiry) infer() (float64, error) {
	findings, implied := make([]arrowbn.Finding, len(q.target)), 0
	if q.forced != nil {
		q.checkReach(event{q.target, q.targetClauses}.variables()...)
	}
	for i, t := range q.target {
		var err error
		if findings[i], err = q.finding(t); err != nil {
			return 0, err
		}
		seen := slices.Max(findings[i].Weights) > 0
		if t.Empty() {
			q.warn("impossible_target", "no value meets "+describe(t))
		} else if err := q.checkValues(t, findings[i], seen); err != nil {
			return 0, err
		}
		j := on(q.given, t.Variable())
		if j < 0 {
			continue
		}
		g := q.given[j]
		switch both := g.And(t); {
		case g.Implies(t):
			findings[i] = q.evidence[j]
			implied++
		case both.Empty():
			clear(findings[i].Weights)
			q.warn("impossible_target", describe(g)+" rules out "+describe(t))
		default:
			if findings[i], err = q.narrowed(j, t); err != nil {
				return 0, err
			}
		}
	}
	q.findings = findings
	if q.givenClauses != nil || q.targetClauses != nil {
		return q.inferAcross()
	}
	p, err := q.network.Probability(findings, q.evidence)
	if implied == len(q.target) {
		p = 1
		q.warn("settled_by_given", "the given implies the target")
	}
	return min(1, max(0, p)), q.blame(err)
}

// basis adds the warnings that depend on the counts, which are nil without kept rows.
func (q *inquiry) basis(found *counts) Basis {
	b := Basis{TotalRows: q.manifest.TotalRows, RunID: q.manifest.RunID}
	if found != nil {
		b.Matched, b.KeptRows = &found.matched, q.manifest.KeptRows
		b.Weighted = q.isSurvey()
	}
	q.checkSupport(found)
	q.checkDependencies(found)
	b.Warnings = q.warnings
	return b
}
