package cronjob

import (
	"sync"
	"time"

	"github.com/robfig/cron/v3"
)

// changingZones has a zone for each way in which clocks are changed. An offset alone would put
// the first run of summer an hour late.
var changingZones = []string{
	"America/Adak", "America/Anchorage", "America/Los_Angeles", "America/Denver", "America/Chicago", "America/New_York",
	"America/Havana", "America/Halifax", "America/St_Johns", "America/Miquelon", "America/Nuuk", "America/Santiago",
	"Atlantic/Azores", "Europe/London", "Europe/Berlin", "Europe/Athens", "Europe/Chisinau",
	"Africa/Casablanca", "Africa/Cairo", "Asia/Beirut", "Asia/Gaza", "Asia/Jerusalem",
	"Australia/Adelaide", "Australia/Sydney", "Australia/Lord_Howe",
	"Pacific/Norfolk", "Pacific/Auckland", "Pacific/Chatham", "Pacific/Easter",
}

// hostZones are the zones that kube-controller-manager may run in.
var hostZones = sync.OnceValue(func() (zones []*time.Location) {
	for offset := -12 * time.Hour; offset <= 14*time.Hour; offset += 15 * time.Minute {
		zones = append(zones, time.FixedZone("", int(offset.Seconds())))
	}
	for _, name := range changingZones {
		if zone, err := time.LoadLocation(name); err == nil {
			zones = append(zones, zone)
		}
	}
	return zones
})

// zonesThatFit returns the zones in which a schedule has a run at a time. That is UTC alone if it
// fits, or if none does, as after an edit of the schedule.
func zonesThatFit(schedule cron.Schedule, run time.Time) (zones []*time.Location) {
	utc := []*time.Location{time.UTC}
	if runsAt(schedule, run.UTC()) {
		return utc
	}
	for _, zone := range hostZones() {
		if runsAt(schedule, run.In(zone)) {
			zones = append(zones, zone)
		}
	}
	if zones == nil {
		return utc
	}
	return zones
}

// runsAt reports whether a schedule has a run at exactly a time, read in that time's zone.
func runsAt(schedule cron.Schedule, t time.Time) bool {
	// The time of day rules out most zones, and saves a search through the calendar for each.
	if spec, ok := schedule.(*cron.SpecSchedule); ok {
		hourMatches := spec.Hour&(1<<t.Hour()) != 0
		minuteMatches := spec.Minute&(1<<t.Minute()) != 0
		if !hourMatches || !minuteMatches {
			return false
		}
	}
	return schedule.Next(t.Add(-time.Second)).Equal(t)
}
