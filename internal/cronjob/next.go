// Package cronjob tells when a CronJob runs, as Kubernetes' own controller works it out.
//
// Layer: basics, pure.
package cronjob

import (
	"strings"
	"time"
	_ "time/tzdata" // the image has no zone files

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"
)

// Next returns a CronJob's first run after a time. It reports false if the CronJob is suspended,
// its schedule or time zone cannot be read, or the date never comes.
//
// Kubernetes reads a schedule without a zone in that of kube-controller-manager, which no API
// shows, so that is inferred from the last run.
func Next(cronJob *batchv1.CronJob, after time.Time) (time.Time, bool) {
	if ptr.Deref(cronJob.Spec.Suspend, false) {
		return time.Time{}, false
	}
	zone, err := time.LoadLocation(ptr.Deref(cronJob.Spec.TimeZone, "UTC"))
	if err != nil {
		return time.Time{}, false
	}
	text := cronJob.Spec.Schedule
	// The parser panics on a zone that nothing follows.
	if strings.Contains(text, "TZ=") && !strings.Contains(text, " ") {
		return time.Time{}, false
	}
	schedule, err := cron.ParseStandard(text)
	if err != nil {
		return time.Time{}, false
	}
	var next time.Time
	if every, ok := schedule.(cron.ConstantDelaySchedule); ok {
		next = nextOfInterval(cronJob, every.Delay, after)
	} else if last := cronJob.Status.LastScheduleTime; cronJob.Spec.TimeZone == nil && !last.IsZero() {
		next = earliestIn(zonesThatFit(schedule, last.Time), schedule, after)
	} else {
		// A zone in the schedule itself, as old CronJobs have, overrides that of the time given.
		next = schedule.Next(after.In(zone))
	}
	return next.In(after.Location()), !next.IsZero()
}

// nextOfInterval is for @every, which counts from the last run, or else from the CronJob's creation.
func nextOfInterval(cronJob *batchv1.CronJob, interval time.Duration, after time.Time) time.Time {
	var run time.Time
	switch last := cronJob.Status.LastScheduleTime; {
	case !last.IsZero():
		run = last.Time
	case cronJob.CreationTimestamp.After(after):
		return cronJob.CreationTimestamp.Add(interval)
	case cronJob.CreationTimestamp.IsZero():
		return after.Add(interval)
	default:
		run = cronJob.CreationTimestamp.Time
	}
	run = run.Add(after.Sub(run).Truncate(interval))
	if !run.After(after) {
		run = run.Add(interval)
	}
	return run
}

// earliestIn returns the first run that any of the zones gives, or zero.
func earliestIn(zones []*time.Location, schedule cron.Schedule, after time.Time) (earliest time.Time) {
	for _, zone := range zones {
		next := schedule.Next(after.In(zone))
		isEarlier := !next.IsZero() && next.Before(earliest)
		if earliest.IsZero() || isEarlier {
			earliest = next
		}
	}
	return earliest
}
