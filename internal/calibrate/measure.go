package calibrate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"
	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// Sources of watts beside those of telemetry.
const (
	typed   telemetry.Source = "typed"
	queried telemetry.Source = "watts-query"
)

// pollsPerStep is how often the meter is read in a step.
const pollsPerStep = 20

// chooseSource finds where the watts will come from, and checks that the load is measured.
func (c *Calibrator) chooseSource(ctx context.Context) error {
	config := c.Telemetry
	if c.WattsQuery != "" {
		config.Prometheus = c.withWattsFrom(fmt.Sprintf("count(%s\n)", c.WattsQuery))
	}
	sample, notes, err := c.Read(ctx, config)
	if err != nil {
		return err
	}
	c.loadSource = sample.Origins[telemetry.CPU].Source
	source := sample.Origins[telemetry.Watts].Source
	// A count of series is no reading of watts, and need not pass for one.
	series := sample.UncheckedWatts.Or(sample.Watts.Value)
	switch {
	case !sample.CPU.Known:
		return withNotes(notes, "the CPU load of node %s is not measured; that takes node-exporter in Prometheus, or metrics-server", c.Node.Name)
	case c.WattsQuery != "" && series != 1:
		return withNotes(notes, "--watts-query must give one series from Prometheus, and gives %.0f", series)
	case c.WattsQuery != "":
		c.source = queried
	case c.Typed:
		c.source = typed
	case !sample.Watts.Known || !source.WholeMachine():
		for _, note := range notes {
			c.Say(note)
		}
		c.sayf("No source measures the whole of %s, so you will be asked to read a meter. --watts-query reads one from Prometheus.", c.Node.Name)
		c.source = typed
	default:
		c.source = source
	}
	return nil
}

// WithoutCurves returns the node as its sensors are to be judged here: a curve that is about to be
// replaced must not speak against the meter.
func WithoutCurves(node *v1.Node) *v1.Node {
	node = node.DeepCopy()
	delete(node.Annotations, apis.PowerCurveKey)
	delete(node.Annotations, apis.LearnedPowerCurveKey)
	return node
}

// withWattsFrom returns settings whose only source of watts is a query, with its series labelled as the node's.
func (c *Calibrator) withWattsFrom(query string) apis.Prometheus {
	configured := c.Telemetry.Prometheus
	queries := configured.Queries
	// The line break ends any comment.
	queries.Watts = fmt.Sprintf("label_replace(%s\n, \"node_name\", %q, \"\", \"\")", query, c.Node.Name)
	return apis.Prometheus{URL: configured.URL, HTTP: configured.HTTP, Labels: configured.Labels, Queries: queries}
}

// settling is how long a new load is left before it is measured, for meters that lag. A CPU query of
// the user's has a range of its own, which must forget the last load.
func (c *Calibrator) settling() time.Duration {
	if c.Telemetry.Prometheus.Queries.CPU != "" {
		return max(c.Step/5, c.Telemetry.Window.Duration)
	}
	return c.Step / 5
}

// stepLimit is the longest that one step may take. It allows for a Prometheus that scrapes more slowly than the
// steps go.
func (c *Calibrator) stepLimit() time.Duration {
	return c.settling() + max(c.Step, c.Telemetry.Window.Duration) + time.Minute
}

// measure returns the mean load and watts from now on. It takes a Step, or as much longer as the
// scrapes need. Where watts are typed, it leaves them out.
func (c *Calibrator) measure(ctx context.Context) (Reading, error) {
	clock := c.Jobs.Clock
	began := clock.Now()
	if err := c.Jobs.Sleep(ctx, c.settling()); err != nil {
		return Reading{}, err
	}
	since := clock.Now()
	var watts []float64
	for {
		if err := c.Jobs.Sleep(ctx, c.Step/pollsPerStep); err != nil {
			return Reading{}, err
		}
		sample, notes, err := c.Read(ctx, c.lookingBack(clock.Since(since)))
		if err != nil {
			return Reading{}, err
		}
		if sample.GPUs.Active.Value > 0 && c.Node.Annotations[apis.IgnoreGPULoadKey] != "true" {
			return Reading{}, fmt.Errorf("a GPU of node %s is busy, and its watts would pass for the CPU's; try when it is idle", c.Node.Name)
		}
		// A rate takes two scrapes. By then a meter whose query hides its age has been scraped too.
		hasLoad := isAfter(sample, telemetry.CPU, since)
		if hasLoad && isAfter(sample, telemetry.Watts, since) && c.isMeter(sample.Origins[telemetry.Watts].Source) {
			watts = append(watts, sample.Watts.Value)
		}
		held := clock.Since(began)
		switch {
		case held < c.Step:
		case hasLoad && c.source == typed:
			return Reading{Load: sample.CPU.Value}, nil
		case hasLoad && len(watts) > 0:
			return Reading{Load: sample.CPU.Value, Watts: stat.Mean(watts, nil)}, nil
		case held < c.stepLimit():
		case hasLoad:
			return Reading{}, withNotes(notes, "%s gave no new watts above 0 in %v; check the meter and its exporter", c.source, c.stepLimit())
		default:
			return Reading{}, withNotes(notes, "the CPU load of node %s was not scraped twice in %v; give a longer --step", c.Node.Name, c.stepLimit())
		}
	}
}

// isMeter reports whether a reading comes from the chosen source, and not from a lesser one that stands in while
// that is away.
func (c *Calibrator) isMeter(source telemetry.Source) bool {
	if c.source == queried {
		return source == telemetry.Custom
	}
	return source == c.source
}

// lookingBack returns the settings under which no query sees further back than a window.
func (c *Calibrator) lookingBack(window time.Duration) apis.Telemetry {
	config := c.Telemetry
	config.Window = apis.For(window.Truncate(time.Millisecond))
	if c.WattsQuery != "" {
		config.Prometheus = c.withWattsFrom(fmt.Sprintf("(%s\n) and (timestamp(%[1]s\n) > time() - %.3f)", c.WattsQuery, window.Seconds()))
	}
	// Until its window holds two scrapes Prometheus gives no load, and metrics-server's older one must not stand in.
	config.MetricsAPI = c.loadSource == telemetry.MetricsAPI
	return config
}

func isAfter(sample *telemetry.Sample, signal telemetry.Signal, since time.Time) bool {
	return sample.Value(signal).Known && !sample.Origins[signal].Time.Before(since)
}

func withNotes(notes []string, format string, args ...any) error {
	return errors.New(strings.Join(append([]string{fmt.Sprintf(format, args...)}, notes...), "\n"))
}
