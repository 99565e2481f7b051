package deploy

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/wattpack/wattpack/internal/estimate"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
)

const (
	// shopCurve is that of an old server, which mostly idles. The install adds pods that no estimate
	// knows of, and on nodes of two cores a steep curve would make much of their requests.
	shopCurve = "100,120,140"
	// byRequests has both figures go by requests, since the rig's nodes measure the load of their shared host.
	byRequests = " --prometheus-url= -o json"
)

// estimateShop returns what is promised for adoption, while nothing of Wattpack is in the cluster.
func (u *user) estimateShop() estimate.Outcome {
	if found := u.Kubectl("get", "deployments", "-n", apis.Namespace, "-o", "jsonpath={.items[*].metadata.name}"); found != "" {
		u.t.Fatalf("Wattpack is installed already: %s", found)
	}
	u.WantMention("estimate", u.Follow("README.md", "1. Estimate"), "guessed power curve")

	u.Kubectl("annotate", "--overwrite", "nodes", "--all", apis.PowerCurveKey+"="+shopCurve)
	var e estimate.Estimate
	u.Must(json.Unmarshal([]byte(u.Type("wattpack estimate"+byRequests)), &e))
	u.Kubectl("annotate", "nodes", "--all", apis.PowerCurveKey+"-") // the install sets them again

	if len(e.AsIs.Asleep) > 0 || !slices.Equal(e.Adopted.Asleep, []string{sleeper}) {
		u.t.Fatalf("%v would sleep as things are, and %v once adopted: %+v", e.AsIs.Asleep, e.Adopted.Asleep, e.Nodes)
	}
	if len(e.Changes) == 0 || e.Changes[0].Steps[0].Fix != "wattpack adopt "+shop {
		u.t.Errorf("the changes are %+v", e.Changes)
	}
	return e.Adopted
}

func (u *user) wantAsEstimated(promised estimate.Outcome) {
	var status live.Status
	u.Must(json.Unmarshal([]byte(u.Type("wattpack status"+byRequests)), &status))
	var asleep []string
	for _, node := range status.Nodes {
		if node.State == apis.Asleep {
			asleep = append(asleep, node.Name)
		}
	}
	u.t.Logf("estimated %.1f W, and status shows %.1f W", promised.Watts, status.Watts)
	if !slices.Equal(asleep, promised.Asleep) || math.Abs(promised.Watts-status.Watts) > 0.05*status.Watts {
		u.t.Errorf("%v sleep at %.1f W, but the estimate was %v at %.1f W", asleep, status.Watts, promised.Asleep, promised.Watts)
	}
}
