package ledger

import (
	"maps"
	"slices"
)

// An Amount is energy, with its cost and emissions.
type Amount struct {
	KWh    float64 `json:"kWh"`
	Cost   float64 `json:"cost"`
	CO2eKg float64 `json:"co2eKg"`
}

// Plus returns the sum.
func (a Amount) Plus(b Amount) Amount {
	return Amount{KWh: a.KWh + b.KWh, Cost: a.Cost + b.Cost, CO2eKg: a.CO2eKg + b.CO2eKg}
}

// Lines are amounts by name.
type Lines map[string]Amount

func (l Lines) add(name string, amount Amount) { l[name] = l[name].Plus(amount) }

// Total returns their sum.
func (l Lines) Total() (total Amount) {
	for _, name := range slices.Sorted(maps.Keys(l)) {
		total = total.Plus(l[name])
	}
	return total
}

// A Summary is what is known of a period as a whole.
type Summary struct {
	// Seconds is the time counted, and UnknownNodeSeconds sums each node's part of it with no known draw.
	Seconds            float64 `json:"seconds"`
	UnknownNodeSeconds float64 `json:"unknownNodeSeconds"`
	// Saved is against the sleeping nodes idling.
	Saved Amount `json:"saved"`
	// GuessedSavedKWh is the part of that which comes from the generic curve.
	GuessedSavedKWh float64 `json:"guessedSavedKWh"`
	// MeasuredKWh was read for a whole machine, PartialKWh for its CPU and memory alone, and
	// GuessedKWh comes from the generic curve.
	MeasuredKWh float64 `json:"measuredKWh"`
	PartialKWh  float64 `json:"partialKWh"`
	GuessedKWh  float64 `json:"guessedKWh"`
	// NoPriceKWh and NoCarbonKWh add nothing to the cost and to the emissions.
	NoPriceKWh  float64  `json:"noPriceKWh"`
	NoCarbonKWh float64  `json:"noCarbonKWh"`
	Currencies  []string `json:"currencies,omitempty"`
}

// A Period is the totals of a stretch of time. Namespaces and Nodes add up to the same.
type Period struct {
	Summary
	Namespaces, Nodes Lines
}

// NewPeriod returns an empty period.
func NewPeriod() *Period { return &Period{Namespaces: Lines{}, Nodes: Lines{}} }

// Add adds another period's totals.
func (p *Period) Add(other *Period) {
	for name, amount := range other.Namespaces {
		p.Namespaces.add(name, amount)
	}
	for name, amount := range other.Nodes {
		p.Nodes.add(name, amount)
	}
	p.Seconds += other.Seconds
	p.UnknownNodeSeconds += other.UnknownNodeSeconds
	p.Saved = p.Saved.Plus(other.Saved)
	p.GuessedSavedKWh += other.GuessedSavedKWh
	p.MeasuredKWh += other.MeasuredKWh
	p.PartialKWh += other.PartialKWh
	p.GuessedKWh += other.GuessedKWh
	p.NoPriceKWh += other.NoPriceKWh
	p.NoCarbonKWh += other.NoCarbonKWh
	for _, currency := range other.Currencies {
		if !slices.Contains(p.Currencies, currency) {
			p.Currencies = append(p.Currencies, currency)
		}
	}
}
