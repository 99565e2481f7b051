package main

import (
	"fmt"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/internal/specpower"
	"github.com/wattpack/wattpack/test/cluster"
)

// A server is one of the demo's nodes.
type server struct {
	name string
	specpower.Server
}

var fleet = []server{
	{"dell-1950", specpower.Dell1950},
	{"ibm-x3550", specpower.IBMX3550},
	{"acer-r360", specpower.AcerR360},
	{"dell-r730", specpower.DellR730},
	{"hpe-dl360", specpower.HPEDL360},
	{"fujitsu-tx1310", specpower.FujitsuTX1310},
}

func (s server) node() *v1.Node {
	size := s.Node(s.name).Status.Capacity
	return cluster.Node(s.name, size.Cpu().String(), size.Memory().String(),
		cluster.Annotation("wattpack.io/power-curve", s.Curve),
		cluster.Annotation("wattpack.io/standby-watts", specpower.StandbyWatts))
}

// workload asks for about a third of the fleet's CPUs.
func workload(profile string) []*v1.Pod {
	var pods []*v1.Pod
	for _, app := range []struct {
		name        string
		replicas    int
		cpu, memory string
	}{
		{"database", 3, "4", "16Gi"},
		{"worker", 18, "2", "4Gi"},
		{"web", 24, "1", "2Gi"},
	} {
		for i := range app.replicas {
			name := fmt.Sprintf("%s-%d", app.name, i)
			pods = append(pods, cluster.Pod(name, profile, app.cpu, app.memory, cluster.Label("app", app.name)))
		}
	}
	return pods
}
