package e2e

import (
	"errors"
	"fmt"
	"net"
	"syscall"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/test/cluster"
	"github.com/wattpack/wattpack/test/promtest"
)

func loopbacks(t *testing.T) []string {
	listener, err := net.ListenTCP("tcp6", &net.TCPAddr{IP: net.IPv6loopback})
	if err != nil || listener.Close() != nil {
		t.Log("this machine has no IPv6, so only IPv4 addresses are matched")
		return []string{"127.0.0.1"}
	}
	return []string{"127.0.0.1", "::1"}
}

func (l *lab) testRealNodeExporter(t *testing.T) {
	var root syscall.Statfs_t
	if err := syscall.Statfs("/", &root); err != nil {
		t.Fatal(err)
	}
	size := float64(root.Blocks) * float64(root.Bsize)
	for _, host := range l.realHosts {
		node := cluster.Node("here", "2", "16Gi")
		node.Status.Addresses = []v1.NodeAddress{{Type: v1.NodeInternalIP, Address: host}}
		l.readUntil(t, l.config(), []*v1.Node{node, cluster.Node("elsewhere", "2", "16Gi")}, func(s *telemetry.Snapshot) error {
			if got := s.Node("elsewhere"); got.CPU.Known || got.Memory.Known {
				t.Fatalf("a node with no exporter has the sample %+v", got)
			}
			if got := s.Node("here"); got.CPU.Value <= 0 || got.Memory.Value <= 0 || !got.FreeDisk.Known || got.FreeDisk.Value > size {
				return fmt.Errorf("the node at %s has the sample %+v, want some load and at most %g bytes free", host, got, size)
			}
			return nil
		})
	}
}

var grids = []promtest.Grid{
	{Value: 400},
	{Region: "north", Value: 30},
	{Region: "north", Value: 2000, Marginal: true},
	{Region: "west", Value: 1000, Marginal: true},
	{Node: "solar", Region: "north", Value: 5},
}

func (l *lab) testCarbon(t *testing.T) {
	cases := []struct {
		node, region string
		want         float64
	}{
		{"solar", "north", 5},
		{"in-the-north", "north", 30},
		{"in-the-west", "west", 453.6}, // 1000 lb/MWh
		{"in-the-south", "south", 400},
		{"grid-exporter", "", 400}, // hosting the exporter does not make its series this node's
	}
	var nodes []*v1.Node
	for _, c := range cases {
		nodes = append(nodes, cluster.Node(c.node, "2", "16Gi", cluster.Label(v1.LabelTopologyRegion, c.region)))
	}
	l.readUntil(t, l.config(), nodes, func(s *telemetry.Snapshot) (err error) {
		for _, c := range cases {
			err = errors.Join(err, reading{telemetry.GridIntensity, c.want, telemetry.GridExporter}.in(s.Node(c.node)))
		}
		return err
	})
}

func (l *lab) testOverrides(t *testing.T) {
	config := l.config()
	config.Prometheus.Queries = apis.Queries{
		Watts:           `kepler_node_cpu_watts{zone="psys"} # a plain selector`,
		Memory:          `0.5 * max by (instance) (up)`,
		CarbonIntensity: `vector(123)`,
	}
	node := cluster.Node("kepler-zones", "2", "16Gi")
	l.wantReading(t, config, node, wattsOf(95, telemetry.Custom))
	l.wantReading(t, config, node, reading{telemetry.Memory, 0.5, telemetry.Custom})
	l.wantReading(t, config, node, reading{telemetry.GridIntensity, 123, telemetry.Custom})

	config.Prometheus.Queries.Watts = "sum("
	s := readerFor(t, config).Read(t.Context(), time.Now(), []*v1.Node{node}, nil)
	if len(s.Faults) != 1 || s.Faults[0].Query != "watts" || !s.Node(node.Name).Memory.Known {
		t.Errorf("a bad watts query gave the faults %v and the sample %+v, want it to fail alone", s.Faults, s.Node(node.Name))
	}
}

var fading = promtest.Machine{CPU: 0.5, Memory: 0.5, FreeDisk: disks, Chips: byName{"coretemp": 50}, Zones: raplZones, Legacy: raplParts}

// Prometheus goes on answering for a silent exporter, and dates the answers now.
func (l *lab) testStaleness(t *testing.T) {
	nodes := []*v1.Node{cluster.Node("fading", "2", "16Gi")}
	wantKnown := func(want bool) func(*telemetry.Snapshot) error {
		return func(s *telemetry.Snapshot) error {
			for _, signal := range []telemetry.Signal{telemetry.CPU, telemetry.Memory, telemetry.Temperature, telemetry.FreeDisk, telemetry.Watts} {
				if got := s.Node("fading").Value(signal); got.Known != want {
					return fmt.Errorf("%s is %+v, want Known to be %t", signal, got, want)
				}
			}
			return nil
		}
	}
	lenient := l.config()
	lenient.Window, lenient.MaxAge = apis.For(time.Hour), apis.For(time.Hour)
	strict := lenient
	strict.MaxAge = apis.For(time.Second)
	l.readUntil(t, strict, nodes, wantKnown(true))

	l.exporters["fading"].Set(promtest.Machine{Silent: true})
	l.readUntil(t, strict, nodes, wantKnown(false))
	l.readUntil(t, lenient, nodes, wantKnown(true))

	l.exporters["fading"].Set(fading)
	l.readUntil(t, strict, nodes, wantKnown(true))
}

// stepping draws 100 + 200·load watts at the wall, and reports a worse source beside that.
func stepping(load float64) promtest.Machine {
	return promtest.Machine{CPU: load, PowerControl: []float64{100 + 200*load}, Zones: raplZones}
}

func (l *lab) testHistory(t *testing.T) {
	config := l.config()
	config.Window = apis.For(2 * time.Second)
	reader, from := readerFor(t, config), time.Now().Add(-time.Minute)
	nodes := []*v1.Node{cluster.Node("stepping", "2", "16Gi"), cluster.Node("legacy-vm", "2", "16Gi"), cluster.Node("kepler-zero", "2", "16Gi")}
	wantPoint := func(node string, load, watts float64, source telemetry.Source) {
		t.Helper()
		retryUntilRight(t, func() error {
			histories, err := reader.History(t.Context(), nodes, from, time.Now())
			if err != nil || len(histories["kepler-zero"].Watts) > 0 {
				t.Fatalf("History = %v, %v; want no error, and no points at 0 W", histories, err)
			}
			h := histories[node]
			for i := range h.Load {
				if h.Source == source && within1Percent(h.Load[i], load) && within1Percent(h.Watts[i], watts) {
					return nil
				}
			}
			return fmt.Errorf("the history of %s is %+v, want %g W from %s at load %g", node, h, watts, source, load)
		})
	}
	wantPoint("legacy-vm", 0, 246, telemetry.KeplerEstimate)
	wantPoint("stepping", 0.2, 140, telemetry.KeplerPlatform)
	l.exporters["stepping"].Set(stepping(0.8))
	wantPoint("stepping", 0.8, 260, telemetry.KeplerPlatform)
	wantPoint("stepping", 0.2, 140, telemetry.KeplerPlatform)
}
