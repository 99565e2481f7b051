package cli

import (
	"strings"
	"testing"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
)

func TestStatusShowsTheControllersWarnings(t *testing.T) {
	var p page
	drawPower(&p, live.Status{Power: &apis.PowerReport{Warnings: []string{"a port is served"}}})
	if !strings.Contains(p.String(), "Warning: a port is served") {
		t.Errorf("got %q", p.String())
	}
}

// A boot costs energy, so the total starts just below zero.
func TestATinyLossIsShownAsZero(t *testing.T) {
	var p page
	drawPower(&p, live.Status{Power: &apis.PowerReport{Mode: apis.Active, SavedKWh: -0.0002}})
	if !strings.Contains(p.String(), "saved 0.000 kWh") {
		t.Errorf("got %q", p.String())
	}
}
