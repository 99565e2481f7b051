package apis

import (
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// maxPrice leaves room for currencies of small units.
const maxPrice = 1e6

var currencyCode = regexp.MustCompile(`^[A-Z]{3}$`)

// Price is what electricity costs. Its zero value is no price, which costs 0 at all times.
type Price struct {
	// Currency is a code such as `EUR`. A price needs one.
	Currency string `json:"currency"`
	// PerKWh is the price of a kWh outside the periods, from 0 to 1,000,000.
	PerKWh *float64 `json:"perKWh"`
	// TimeZone is the zone of the periods and of a report's days, such as `Europe/Athens`. Periods need one; reports use UTC
	// without it.
	TimeZone string `json:"timeZone"`
	// Periods are the hours that have another price. Where they overlap, the first applies.
	Periods []PricePeriod `json:"periods"`

	zone    *time.Location
	windows Windows
}

// A PricePeriod is a stretch of the week with its own price. Days, Start and End are as in a Window.
type PricePeriod struct {
	// Days are the days on which it starts, from `Mon` to `Sun`. Without any, it starts every day.
	Days []string `json:"days"`
	// Start is a time of day, such as `"22:00"`.
	Start string `json:"start"`
	// End is a time of day. If it is no later than `start`, it falls on the next day.
	End string `json:"end"`
	// PerKWh is the price of a kWh in those hours.
	PerKWh *float64 `json:"perKWh"`
}

// validate also parses the time zone and the periods.
func (p *Price) validate(path *field.Path) (errs field.ErrorList) {
	p.zone, errs = loadZone(path.Child("timeZone"), p.TimeZone)
	if p.Currency == "" && p.PerKWh == nil && len(p.Periods) == 0 {
		return errs
	}
	if !currencyCode.MatchString(p.Currency) {
		errs = append(errs, field.Invalid(path.Child("currency"), p.Currency, "must be a code of three capitals, such as EUR"))
	}
	errs = append(errs, validatePerKWh(path, p.PerKWh)...)
	if len(p.Periods) > 0 && p.TimeZone == "" {
		errs = append(errs, field.Required(path.Child("timeZone"), "periods need one, such as Europe/Athens"))
	}
	p.windows = nil
	for i, period := range p.Periods {
		errs = append(errs, validatePerKWh(path.Child("periods").Index(i), period.PerKWh)...)
		p.windows = append(p.windows, Window{Days: period.Days, Start: period.Start, End: period.End})
	}
	errs = append(errs, p.windows.validate(path.Child("periods"))...)
	for i := range p.windows {
		p.windows[i].zone = p.Location()
	}
	return errs
}

func validatePerKWh(parent *field.Path, price *float64) field.ErrorList {
	path := parent.Child("perKWh")
	if price == nil {
		return field.ErrorList{field.Required(path, "the price of a kWh, such as 0.30")}
	}
	if *price < 0 || *price > maxPrice {
		return field.ErrorList{field.Invalid(path, *price, "must be from 0 to 1000000")}
	}
	return nil
}

// IsSet reports whether a price is configured.
func (p *Price) IsSet() bool { return p.PerKWh != nil }

// Location returns the time zone.
func (p *Price) Location() *time.Location {
	if p.zone == nil {
		return time.UTC
	}
	return p.zone
}

// At returns the price of a kWh at a time.
func (p *Price) At(t time.Time) float64 {
	if !p.IsSet() {
		return 0
	}
	for i := range p.windows {
		if p.windows[i : i+1].Allow(t) {
			return *p.Periods[i].PerKWh
		}
	}
	return *p.PerKWh
}

// Mean returns the price of a kWh drawn evenly between two times.
func (p *Price) Mean(from, to time.Time) float64 {
	if len(p.windows) == 0 || !to.After(from) {
		return p.At(from)
	}
	// Periods and clock changes start on whole minutes.
	var sum float64
	for start := from; start.Before(to); {
		step := min(start.Truncate(time.Minute).Add(time.Minute).Sub(start), to.Sub(start))
		sum += p.At(start) * step.Seconds()
		start = start.Add(step)
	}
	return sum / to.Sub(from).Seconds()
}
