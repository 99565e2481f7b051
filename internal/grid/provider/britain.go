package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/wattpack/wattpack/internal/grid"
	"github.com/wattpack/wattpack/pkg/apis"
)

// britishLayout has no seconds.
const britishLayout = "2006-01-02T15:04Z07:00"

// britain is Great Britain's carbon intensity service, which forecasts by the half hour.
type britain struct{ feed apis.Feed }

func (britain) Interval() time.Duration { return 30 * time.Minute }

func (b britain) Forecast(ctx context.Context, now time.Time) (grid.Forecast, error) {
	from := now.UTC().Truncate(30 * time.Minute).Format(britishLayout)
	zone := strings.ToUpper(string(b.feed.Zone))
	c := call{home: "https://api.carbonintensity.org.uk", feed: b.feed, path: []string{"intensity", from, "fw48h"}}
	if _, err := strconv.Atoi(zone); err == nil {
		c.path = []string{"regional", "intensity", from, "fw48h", "regionid", zone}
	} else if zone != "" {
		c.path = []string{"regional", "intensity", from, "fw48h", "postcode", zone}
	}
	var answer britishEntry
	if err := c.get(ctx, now, &answer); err != nil {
		return grid.Forecast{}, err
	}
	halfHours := answer.Data
	if zone != "" && len(halfHours) > 0 {
		halfHours = halfHours[0].Data
	}
	// The next half hour's start ends each one, so a missing one must be there as a null.
	values := map[time.Time]*float64{}
	for _, h := range halfHours {
		if _, listed := values[h.To.Time]; !listed {
			values[h.To.Time] = nil
		}
		values[h.From.Time] = cmp.Or(h.Intensity.Actual, h.Intensity.Forecast)
	}
	var points []point
	for at, value := range values {
		points = append(points, point{at, value})
	}
	return intensity.forecast("Great Britain's carbon intensity service", points, now)
}

// A britishEntry is the whole answer, a region in it, or a half hour.
type britishEntry struct {
	Data      britishEntries `json:"data"`
	From      britishTime    `json:"from"`
	To        britishTime    `json:"to"`
	Intensity struct {
		Forecast *float64 `json:"forecast"`
		Actual   *float64 `json:"actual"`
	} `json:"intensity"`
}

// britishEntries also takes one entry without its list, which is how a region may come.
type britishEntries []britishEntry

func (e *britishEntries) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("{")) {
		*e = make(britishEntries, 1)
		return json.Unmarshal(data, &(*e)[0])
	}
	return json.Unmarshal(data, (*[]britishEntry)(e))
}

type britishTime struct{ time.Time }

func (t *britishTime) UnmarshalJSON(data []byte) error {
	var err error
	t.Time, err = time.Parse(`"`+britishLayout+`"`, string(data))
	if err != nil {
		err = t.Time.UnmarshalJSON(data)
	}
	t.Time = t.UTC()
	return err
}
