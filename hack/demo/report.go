package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/wattpack/wattpack/internal/specpower"
	"github.com/wattpack/wattpack/pkg/energy"
)

// usage is what was placed on a node.
type usage struct {
	pods int
	cpus float64
}

func (u usage) plus(other usage) usage { return usage{u.pods + other.pods, u.cpus + other.cpus} }

// A placement maps node names to their usage. Empty nodes are absent.
type placement map[string]usage

func (p placement) load(s server) float64 { return p[s.name].cpus / float64(s.Threads) }

// watts models a server that is on, with every pod using all the CPU it requests.
func (p placement) watts(s server) energy.Watts { return energy.ForNode(s.node()).Curve.At(p.load(s)) }

// fleetWatts returns the fleet's draw with every node on, and with its empty nodes at standby.
func (p placement) fleetWatts() (allOn, emptyAsleep energy.Watts) {
	for _, s := range fleet {
		allOn += p.watts(s)
		if p[s.name].pods == 0 {
			emptyAsleep += energy.ForNode(s.node()).Standby
		} else {
			emptyAsleep += p.watts(s)
		}
	}
	return allOn, emptyAsleep
}

func (p placement) cells(s server) string {
	const width = 10
	filled := int(math.Ceil(p.load(s) * width))
	bar := strings.Repeat("█", filled) + strings.Repeat("·", width-filled)
	return fmt.Sprintf("%4d  %s %5.0f W", p[s.name].pods, bar, float64(p.watts(s)))
}

func report(stock, ours placement) string {
	const row = "%-25s   %-24s   %s\n"
	var total usage
	var threads int
	var rows strings.Builder
	var results []string
	for _, s := range fleet {
		total, threads = total.plus(ours[s.name]), threads+int(s.Threads)
		results = append(results, s.Result)
		fmt.Fprintf(&rows, row, fmt.Sprintf("%-15s %4d %4d", s.name, s.Year, s.Threads), stock.cells(s), ours.cells(s))
	}
	stockOn, stockAsleep := stock.fleetWatts()
	oursOn, oursAsleep := ours.fleetWatts()

	const heading = "PODS  CPU LOAD     POWER"
	return fmt.Sprintf("\nPlaced %d pods that request %.0f of the fleet's %d CPUs.\n\n", total.pods, total.cpus, threads) +
		fmt.Sprintf(row, "", "stock scheduler", "wattpack") +
		fmt.Sprintf(row, "NODE            YEAR CPUS", heading, heading) +
		rows.String() + "\n" +
		totalRow("Modelled, all nodes on", stockOn, oursOn) +
		totalRow("Modelled, empty nodes at standby", stockAsleep, oursAsleep) +
		"\nWatts are modelled, not measured: pods use all they request, standby is " + specpower.StandbyWatts + " W,\n" +
		"and the curves are SPEC's results power_ssj2008-" + strings.Join(results[:2], ", ") + ",\n" +
		strings.Join(results[2:], ", ") + ".\n"
}

func totalRow(label string, stock, ours energy.Watts) string {
	return fmt.Sprintf("%-44s %5.0f W %24.0f W  %+.0f%%\n", label, float64(stock), float64(ours), 100*float64(ours/stock-1))
}
