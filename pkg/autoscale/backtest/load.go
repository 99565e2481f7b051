package backtest

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wattpack/wattpack/internal/timeseries"
)

const (
	// maxMinutes is two years.
	maxMinutes = 2 * 366 * 24 * 60
	maxLoad    = 1e15
	// maxStepSeconds: rows further apart say nothing of what an autoscaler meets.
	maxStepSeconds = 3600
	// maxBridged is the most rows in a run that may be missing, as when Prometheus restarts.
	maxBridged = 10
)

// ReadLoad returns the requests of each minute in a CSV file.
func ReadLoad(path string) (requests []float64, err error) {
	requests, _, err = ReadLoadWithNotes(path)
	return requests, err
}

// ReadLoadWithNotes is ReadLoad, and tells the user what was left out or filled in.
func ReadLoadWithNotes(path string) (requests []float64, notes []string, err error) {
	file, err := timeseries.Read(path, timeseries.Options{Prefer: []string{"requests"}, MaxRows: maxMinutes})
	if err != nil {
		return nil, nil, err
	}
	if err := checkLoad(file); err != nil {
		return nil, nil, err
	}
	step := stepOf(file)
	if step > maxStepSeconds {
		return nil, nil, fmt.Errorf("%s has a row every %s, and the limit is an hour; export it with a step of a minute", path, timeseries.Span(step))
	}
	if err := bridgeGaps(file, step); err != nil {
		return nil, nil, err
	}
	if last := file.Rows[len(file.Rows)-1]; last.Seconds-file.Rows[0].Seconds >= maxMinutes*60 {
		return nil, nil, file.Errorf(last, file.TimeName, "a load may have at most %d minutes", maxMinutes)
	}
	if step < 59 {
		file.Notes = append(file.Notes, fmt.Sprintf("The file has a row every %s. Each minute is the mean of its rows.", timeseries.Span(step)))
	} else if step > 61 {
		file.Notes = append(file.Notes, fmt.Sprintf("The file has a row every %s. The minutes between lie on a straight line, which hides bursts.", timeseries.Span(step)))
	}
	return byMinute(file.Rows, step), file.Notes, nil
}

// checkLoad refuses a file that is not one load over known times.
func checkLoad(file *timeseries.File) error {
	hasRequests := strings.EqualFold(file.Names[0], "requests")
	switch {
	case file.Clock == timeseries.None && hasRequests:
		return fmt.Errorf("%s: the header lacks minute, and no column holds dates or Unix times", file.Path)
	case file.Clock == timeseries.None:
		return fmt.Errorf("%s: the header lacks minute, requests, and no column holds dates or Unix times", file.Path)
	case file.Clock == timeseries.Counted:
		return fmt.Errorf("%s: column %.40q has no known unit; write its times as dates or Unix times, or name it minute or time_s if it counts those", file.Path, file.TimeName)
	case len(file.Names) > 1:
		return fmt.Errorf("%s has several series, %.40q; name the one to replay requests, or export their sum", file.Path, file.Names)
	}
	for _, row := range file.Rows {
		if load := row.Values[0]; load < 0 || load > maxLoad {
			return file.Errorf(row, file.Names[0], "%g is not from 0 to %g", load, maxLoad)
		}
	}
	return nil
}

// stepOf returns the seconds between rows. One step alone does not show that a file which
// counts its own minutes means to skip some.
func stepOf(file *timeseries.File) float64 {
	oneCountedStep := file.Clock == timeseries.Elapsed && len(file.Rows) == 2
	if len(file.Rows) == 1 || oneCountedStep {
		return 60
	}
	return file.Step()
}

// bridgeGaps drops the rows without a value, and accepts short gaps in an export, where they
// are scrapes that failed. In a file that counts its own minutes they may as well be idle ones.
func bridgeGaps(file *timeseries.File, step float64) error {
	const remedy = "give every step a row, with 0 for no requests"
	if file.Clock == timeseries.Elapsed {
		if _, err := file.Matrix(); err != nil {
			return err
		}
	}
	all := len(file.Rows)
	file.Rows = slices.DeleteFunc(file.Rows, func(row timeseries.Row) bool { return math.IsNaN(row.Values[0]) })
	if len(file.Rows) == 0 {
		return fmt.Errorf("%s: column %.40q has no values", file.Path, file.Names[0])
	}
	if empty := all - len(file.Rows); empty > 0 {
		file.Notes = append(file.Notes, fmt.Sprintf("Rows without a value are left out: %d.", empty))
	}
	gaps := file.Gaps(step)
	for _, i := range gaps {
		before := file.Rows[i-1]
		apart := file.Rows[i].Seconds - before.Seconds
		switch {
		case file.Clock == timeseries.Elapsed && strings.HasPrefix(strings.ToLower(file.TimeName), "minute"):
			return file.Errorf(file.Rows[i], file.TimeName, "want %.0f; %s", (before.Seconds+step)/60, remedy)
		case file.Clock == timeseries.Elapsed, math.Round(apart/step)-1 > maxBridged:
			return file.Errorf(file.Rows[i], file.TimeName, "there is a gap of %s since line %d; %s, or export Unix times if the clocks went forward",
				timeseries.Span(apart), before.Line, remedy)
		}
	}
	if len(gaps) > 0 {
		file.Notes = append(file.Notes, fmt.Sprintf("Gaps are bridged with a straight line: %d, the first before line %d.", len(gaps), file.Rows[gaps[0]].Line))
	}
	return nil
}

// byMinute returns the mean of each minute's rows, and a straight line over minutes with none.
func byMinute(rows []timeseries.Row, step float64) []float64 {
	// A row that is a little early still falls in its minute.
	start := rows[0].Seconds - min(step, 60)/2
	minuteOf := func(row timeseries.Row) int { return int((row.Seconds - start) / 60) }
	var loads []float64
	for len(rows) > 0 {
		minute := minuteOf(rows[0])
		var sum, count float64
		for ; len(rows) > 0 && minuteOf(rows[0]) == minute; rows = rows[1:] {
			sum += rows[0].Values[0]
			count++
		}
		mean := sum / count
		for len(loads) < minute {
			last := loads[len(loads)-1]
			loads = append(loads, last+(mean-last)/float64(minute-len(loads)+1))
		}
		loads = append(loads, mean)
	}
	return loads
}
