package apis

import (
	"slices"
	"time"
	_ "time/tzdata" // the image has no zone files

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Windows are stretches of the week.
type Windows []Window

// A Window runs from Start to End, such as "22:00" and "06:00". One that ends no later than
// it starts runs into the next day.
type Window struct {
	// Days are the days on which it starts, from `Mon` to `Sun`. Without any, it starts every day.
	Days []string `json:"days"`
	// Start is a time of day, such as `"22:00"`.
	Start string `json:"start"`
	// End is a time of day. If it is no later than `start`, it falls on the next day.
	End string `json:"end"`
	// TimeZone is a name such as `Europe/Athens`, or UTC if empty.
	TimeZone string `json:"timeZone"`

	start, end time.Duration
	zone       *time.Location
}

// validate also parses the windows.
func (ws Windows) validate(path *field.Path) (errs field.ErrorList) {
	for i := range ws {
		errs = append(errs, ws[i].validate(path.Index(i))...)
	}
	return errs
}

func (w *Window) validate(path *field.Path) (errs field.ErrorList) {
	timeOfDay := func(name, text string) time.Duration {
		t, err := time.Parse("15:04", text)
		if err != nil {
			errs = append(errs, field.Invalid(path.Child(name), text, `must be a time of day from "00:00" to "23:59"`))
		}
		return sinceMidnight(t)
	}
	w.start = timeOfDay("start", w.Start)
	w.end = timeOfDay("end", w.End)
	zone, zoneErrs := loadZone(path.Child("timeZone"), w.TimeZone)
	w.zone = zone
	errs = append(errs, zoneErrs...)
	for j, day := range w.Days {
		errs = append(errs, OneOf(path.Child("days").Index(j), day, "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")...)
	}
	return errs
}

func loadZone(path *field.Path, name string) (*time.Location, field.ErrorList) {
	zone, err := time.LoadLocation(name)
	// Local would mean one thing to the controller and another to the command line.
	if err != nil || name == "Local" {
		return nil, field.ErrorList{field.Invalid(path, name, "must be a name such as Europe/Athens")}
	}
	return zone, nil
}

// Allow reports whether a time is in one of the windows, or there are none.
func (ws Windows) Allow(t time.Time) bool {
	return len(ws) == 0 || slices.ContainsFunc(ws, func(w Window) bool { return w.contains(t) })
}

// OpenWithin reports whether the window is open at a time, or opens no more than lead after it.
func (w Window) OpenWithin(t time.Time, lead time.Duration) bool {
	// Windows and clock changes start on whole minutes.
	for minute := t.Truncate(time.Minute); minute.Sub(t) <= lead; minute = minute.Add(time.Minute) {
		if w.contains(minute) {
			return true
		}
	}
	return false
}

func (w Window) contains(t time.Time) bool {
	local := t.In(w.zone)
	now := sinceMidnight(local)
	today := local.Weekday()
	if w.start < w.end {
		return now >= w.start && now < w.end && w.startsOn(today)
	}
	// The window runs past midnight.
	yesterday := (today + 6) % 7
	openedToday := now >= w.start && w.startsOn(today)
	openSinceYesterday := now < w.end && w.startsOn(yesterday)
	return openedToday || openSinceYesterday
}

func (w Window) startsOn(day time.Weekday) bool {
	return len(w.Days) == 0 || slices.Contains(w.Days, day.String()[:3])
}

func sinceMidnight(t time.Time) time.Duration {
	return time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute
}
