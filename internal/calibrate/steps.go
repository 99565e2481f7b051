package calibrate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wattpack/wattpack/internal/nodejob"
)

// steps returns the levels in order. A meter that is read by query goes back to idle at the end:
// one that averages over minutes rises with every step too, and shows only then that it lags.
func (c *Calibrator) steps() []float64 {
	if c.source == typed {
		return levels
	}
	return append(slices.Clone(levels), 0)
}

// measureLevels takes a reading at each level, beginning with the node's own load.
func (c *Calibrator) measureLevels(ctx context.Context) ([]Reading, error) {
	hold, err := c.hold(ctx)
	if err != nil {
		return nil, err
	}
	var readings []Reading
	var ownLoad float64
	steps := c.steps()
	for i, level := range steps {
		if level > 0 && level-ownLoad < sameLoad {
			c.sayf("Step %d of %d: skipped, as the node's own load is about %.0f%% or more.", i+1, len(steps), 100*level)
			continue
		}
		left := time.Duration(len(steps)-i) * c.Step
		c.sayf("Step %d of %d: aiming at %.0f%% CPU; at least %v left.", i+1, len(steps), 100*level, left)
		reading, err := c.step(ctx, hold, level-ownLoad)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			ownLoad = reading.Load
		}
		c.sayf("  %.1f W at %.0f%% CPU", reading.Watts, 100*reading.Load)
		readings = append(readings, reading)
	}
	return readings, nil
}

// step adds some load, which may be none, and takes a reading under it.
func (c *Calibrator) step(ctx context.Context, hold *nodejob.Task, added float64) (Reading, error) {
	tasks := []*nodejob.Task{hold}
	if err := c.renew(ctx, tasks, c.stepLimit()); err != nil {
		return Reading{}, err
	}
	if added > 0 {
		load, err := c.startLoad(ctx, added)
		if err != nil {
			return Reading{}, err
		}
		tasks = append(tasks, load)
	}
	reading, err := c.measure(ctx)
	if err != nil {
		return reading, err
	}
	if added == 0 && reading.Load > maxOwnLoad {
		return reading, fmt.Errorf("node %s is too busy to measure: its CPU is at %.0f%%, and the limit is %.0f%%; drain it, or try when it is quiet",
			c.Node.Name, 100*reading.Load, 100*maxOwnLoad)
	}
	if c.source == typed {
		if err := c.renew(ctx, tasks, answerLimit); err != nil {
			return reading, err
		}
		reading.Watts, err = c.askWatts(ctx)
		if err != nil {
			return reading, err
		}
	}
	if err := c.stillRunning(ctx, tasks); err != nil {
		return reading, err
	}
	return reading, c.Jobs.SweepRole(ctx, c.Node.Name, nodejob.RoleLoad)
}
