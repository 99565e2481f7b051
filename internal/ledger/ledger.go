// Package ledger shares the nodes' energy among namespaces, and keeps the totals in a ConfigMap.
package ledger

import (
	"maps"
	"slices"
	"time"

	"github.com/wattpack/wattpack/internal/grid"
	"github.com/wattpack/wattpack/pkg/apis"
)

// The lines that stand beside namespaces. No namespace or node can have these names.
const (
	// Idle is what awake nodes would draw with nothing to do.
	Idle = "(idle)"
	// Standby is what sleeping nodes draw.
	Standby = "(standby)"
	// Unattributed is the work that is no pod's.
	Unattributed = "(unattributed)"
	// Other sums the smallest lines of a period that has too many.
	Other = "(other)"
)

// The layouts of the keys of Ledger.Days and Ledger.Months.
const (
	DayLayout   = time.DateOnly
	MonthLayout = "2006-01"
)

// How many of each a ledger keeps.
const (
	keptDays   = 62
	keptMonths = 13
	keptGaps   = 500
)

// A Gap is a time in which nothing was counted.
type Gap struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Coverage says what time a ledger accounts for.
type Coverage struct {
	// Each moment from Since to Through was either counted once or is in a gap.
	Since   time.Time `json:"since"`
	Through time.Time `json:"through"`
	Gaps    []Gap     `json:"gaps,omitempty"`
	// TimeZone is the one in which days were last told apart.
	TimeZone string `json:"timeZone"`
	// These are the newest day, month and end of a gap that are no longer kept.
	DroppedDay   string    `json:"droppedDay,omitempty"`
	DroppedMonth string    `json:"droppedMonth,omitempty"`
	DroppedGap   time.Time `json:"droppedGap,omitzero"`
}

// A Ledger is the totals by day and by month.
type Ledger struct {
	Coverage
	Days, Months map[string]*Period
}

// New returns a ledger that starts at a time.
func New(now time.Time) *Ledger {
	return &Ledger{
		Coverage: Coverage{Since: now, Through: now, TimeZone: "UTC"},
		Days:     map[string]*Period{}, Months: map[string]*Period{},
	}
}

// count enters the time from Through to now at the given readings, and returns what it added.
func (l *Ledger) count(now time.Time, readings []reading, price *apis.Price, outlook grid.Outlook) *Period {
	added := NewPeriod()
	l.TimeZone = price.Location().String()
	for l.Through.Before(now) {
		// Prices and dates change only on whole minutes.
		end := l.Through.Truncate(time.Minute).Add(time.Minute)
		if end.After(now) {
			end = now
		}
		perKWh, currency := outlook.PriceOver(price, l.Through, end)
		part := periodOf(readings, perKWh, currency, l.Through, end)
		l.enter(l.Through.In(price.Location()), part)
		added.Add(part)
		l.Through = end
	}
	return added
}

// enter adds to the day and the month of a local time.
func (l *Ledger) enter(local time.Time, part *Period) {
	addTo(l.Days, local.Format(DayLayout), part)
	addTo(l.Months, local.Format(MonthLayout), part)
	l.DroppedDay = max(l.DroppedDay, dropOldest(l.Days, keptDays))
	l.DroppedMonth = max(l.DroppedMonth, dropOldest(l.Months, keptMonths))
}

func addTo(periods map[string]*Period, key string, part *Period) {
	if periods[key] == nil {
		periods[key] = NewPeriod()
	}
	periods[key].Add(part)
}

// dropOldest deletes all but the newest periods, and returns the last key that it deleted. It goes by number and
// not by age, so that a clock far ahead cannot empty the ledger.
func dropOldest(periods map[string]*Period, kept int) (dropped string) {
	for len(periods) > kept {
		dropped = slices.Min(slices.Collect(maps.Keys(periods)))
		delete(periods, dropped)
	}
	return dropped
}

// skip enters the time from Through to now as a gap.
func (l *Ledger) skip(now time.Time) {
	if !now.After(l.Through) {
		return
	}
	if last := len(l.Gaps) - 1; last >= 0 && l.Gaps[last].To.Equal(l.Through) {
		l.Gaps[last].To = now
	} else {
		l.Gaps = append(l.Gaps, Gap{From: l.Through, To: now})
	}
	if len(l.Gaps) > keptGaps {
		l.DroppedGap = l.Gaps[0].To
		l.Gaps = l.Gaps[1:]
	}
	l.Through = now
}

// rewind undoes the gap that a clock made by being ahead for under an hour, and reports whether it
// could. After longer, it is as likely that this clock is behind.
func (l *Ledger) rewind(now time.Time) bool {
	if len(l.Gaps) == 0 {
		return false
	}
	last := &l.Gaps[len(l.Gaps)-1]
	if now.Before(last.From) || !now.Before(last.To) || l.Through.Sub(last.To) > time.Hour {
		return false
	}
	last.To = now
	l.Through = now
	return true
}
