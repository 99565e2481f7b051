package apis_test

import (
	"testing"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
)

func TestWindowFaultsNameTheirField(t *testing.T) {
	checkPowerFaults(t, "{windows: [{start: '24:00', timeZone: Athens, days: [Mon, Monday]}, {start: '01:00', end: '02:00', timeZone: Local}]}",
		"windows[0].start", "windows[0].end", "windows[0].timeZone", "windows[0].days[1]", "windows[1].timeZone")
}

func TestWindowsAllow(t *testing.T) {
	// 3 January and 7 March 2026 are Saturdays. All times are UTC.
	for windows, times := range map[string]map[string]bool{
		"": {"01-03 12:00": true},
		"{start: '09:00', end: '17:00'}, {start: '20:00', end: '21:00'}": {"01-03 08:59": false, "01-03 09:00": true, "01-03 17:00": false, "01-03 20:30": true},
		"{days: [Sat], start: '22:00', end: '06:00'}":                    {"01-03 05:00": false, "01-03 22:00": true, "01-04 05:59": true, "01-04 06:00": false, "01-04 22:00": false},
		"{days: [Sat], start: '00:00', end: '00:00'}":                    {"01-02 23:59": false, "01-03 00:00": true, "01-03 23:59": true, "01-04 00:00": false},
		// Two hours ahead in winter, three in summer.
		"{start: '22:00', end: '23:00', timeZone: Europe/Athens}": {"01-03 20:30": true, "07-04 20:30": false, "07-04 19:30": true},
		// Monday 00:30, after a Sunday whose clocks skipped that time.
		"{days: [Sun], start: '22:00', end: '06:00', timeZone: America/Havana}": {"03-09 04:30": true},
	} {
		c, err := apis.LoadConfiguration([]byte(header + "power: {windows: [" + windows + "]}"))
		if err != nil {
			t.Fatal(err)
		}
		for text, want := range times {
			at, err := time.Parse("2006-01-02 15:04", "2026-"+text)
			if got := c.Power.Windows.Allow(at); err != nil || got != want {
				t.Errorf("%s at %s: got %t, %v", windows, text, got, err)
			}
		}
	}
}
