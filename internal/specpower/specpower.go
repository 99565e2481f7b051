// Package specpower has the real servers that the examples, the demo and the benchmarks' fleets are made of.
// Their figures are published SPECpower_ssj2008 results, copyright SPEC.
package specpower

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// A Server is a machine whose power was measured at every tenth of its load.
type Server struct {
	// Result is the result's number at spec.org, after "power_ssj2008-".
	Result  string
	Year    int
	Threads int64
	// GHz and Curve are as a node's annotations have them. Curve is whole-machine watts at 0, 10 ... 100% load.
	GHz, Curve string
}

// The servers, oldest first.
var (
	Dell1950      = Server{"20080715-00065", 2008, 8, "2.5", "143,154,166,177,187,196,204,211,217,222,226"}
	NECR120b      = Server{"20110208-00349", 2011, 24, "3.066", "80.4,115,128,140,153,167,181,197,213,230,246"}
	IBMX3550      = Server{"20110406-00368", 2011, 24, "3.067", "58.4,98.0,109,118,128,140,153,170,189,205,222"}
	AcerR360      = Server{"20130414-00603", 2013, 32, "2.2", "80.4,98.0,113,131,151,173,191,205,225,259,275"}
	NECGT110f     = Server{"20130610-00616", 2013, 8, "2.5", "15.9,20.3,22.4,24.4,27.2,29.8,33.0,36.8,39.5,42.6,45.1"}
	HuaweiRH2288H = Server{"20130902-00625", 2013, 40, "2.2", "52.0,77.1,86.9,96.4,105,114,125,137,148,175,202"}
	DellR730      = Server{"20150203-00686", 2015, 72, "2.3", "46.9,87.8,107,124,141,156,171,191,215,243,272"}
	SugonI620     = Server{"20150205-00687", 2015, 72, "2.3", "52.5,91.3,107,122,139,156,175,196,217,240,264"}
	HPEDL360      = Server{"20171024-00803", 2017, 56, "2.5", "38.7,68.9,82.2,94.6,107,121,138,156,178,210,233"}
	LenovoSR650   = Server{"20190312-00921", 2019, 112, "2.1", "67.7,114,136,157,178,201,225,250,273,305,352"}
	ASUSRS500A    = Server{"20191125-01011", 2020, 128, "2.25", "51.4,100,109,120,131,149,161,175,189,201,214"}
	FujitsuTX1310 = Server{"20211013-01132", 2021, 12, "3.2", "11.7,16.9,21.7,26.4,30.8,35.1,38.8,42.6,46.7,50.7,55.5"}
)

const (
	// StandbyWatts is assumed: SPECpower does not measure a machine that is switched off.
	StandbyWatts = "5"
	// memoryPerThread is the same for every server, whatever it had when it was measured.
	memoryPerThread = 4 << 30
)

// Node returns the server as a node, with its size and its power curve.
func (s Server) Node(name string) *v1.Node {
	size := v1.ResourceList{
		v1.ResourceCPU:    *resource.NewQuantity(s.Threads, resource.DecimalSI),
		v1.ResourceMemory: *resource.NewQuantity(s.Threads*memoryPerThread, resource.BinarySI),
		v1.ResourcePods:   resource.MustParse("110"),
	}
	return &v1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Labels:      map[string]string{},
			Annotations: map[string]string{apis.PowerCurveKey: s.Curve},
		},
		Status: v1.NodeStatus{Capacity: size, Allocatable: size},
	}
}
