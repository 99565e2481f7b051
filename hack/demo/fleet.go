package main

import (
	"fmt"
	"strconv"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/test/cluster"
)

// standbyWatts is assumed: SPECpower does not measure a machine that is switched off.
const standbyWatts = "5"

// A server is a machine with a published SPECpower_ssj2008 result (copyright SPEC).
type server struct {
	name    string
	year    int
	threads int
	// curve is whole-machine watts at 0, 10 ... 100% load.
	curve  string
	result string
}

var fleet = []server{
	{"dell-1950", 2008, 8, "143,154,166,177,187,196,204,211,217,222,226", "20080715-00065"},
	{"ibm-x3550", 2011, 24, "58.4,98.0,109,118,128,140,153,170,189,205,222", "20110406-00368"},
	{"acer-r360", 2013, 32, "80.4,98.0,113,131,151,173,191,205,225,259,275", "20130414-00603"},
	{"dell-r730", 2015, 72, "46.9,87.8,107,124,141,156,171,191,215,243,272", "20150203-00686"},
	{"hpe-dl360", 2017, 56, "38.7,68.9,82.2,94.6,107,121,138,156,178,210,233", "20171024-00803"},
	{"fujitsu-tx1310", 2021, 12, "11.7,16.9,21.7,26.4,30.8,35.1,38.8,42.6,46.7,50.7,55.5", "20211013-01132"},
}

// node gives every server 4 GiB a thread, whatever it had when it was measured.
func (s server) node() *v1.Node {
	return cluster.Node(s.name, strconv.Itoa(s.threads), fmt.Sprintf("%dGi", 4*s.threads),
		cluster.Annotation("wattpack.io/power-curve", s.curve),
		cluster.Annotation("wattpack.io/standby-watts", standbyWatts))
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
