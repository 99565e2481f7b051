package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/specpower"
	"github.com/wattpack/wattpack/pkg/apis"
)

// mixedFleet has seven models, from 2011 to 2020. Its order names the nodes, and so decides ties.
var mixedFleet = []specpower.Server{
	specpower.DellR730, specpower.LenovoSR650, specpower.SugonI620, specpower.AcerR360,
	specpower.HuaweiRH2288H, specpower.ASUSRS500A, specpower.ASUSRS500A, specpower.AcerR360,
	specpower.AcerR360, specpower.DellR730, specpower.NECR120b, specpower.DellR730,
	specpower.NECR120b, specpower.HuaweiRH2288H, specpower.AcerR360, specpower.HuaweiRH2288H,
	specpower.NECR120b, specpower.NECR120b, specpower.SugonI620, specpower.HuaweiRH2288H,
	specpower.DellR730, specpower.LenovoSR650, specpower.SugonI620,
}

var uniformFleet = slices.Repeat([]specpower.Server{specpower.DellR730}, 14)

// nodeList writes a fleet as kubectl get nodes -o json would. Every node but the first may sleep.
func nodeList(fleet []specpower.Server) ([]byte, error) {
	list := v1.NodeList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}}
	for i, server := range fleet {
		node := server.Node(fmt.Sprintf("node-%03d", i))
		node.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}
		_, resultNumber, _ := strings.Cut(server.Result, "-")
		node.Labels[v1.LabelInstanceTypeStable] = "spec-" + resultNumber
		node.Labels[v1.LabelHostname] = node.Name
		if i > 0 {
			node.Labels[apis.MaySleepKey] = "true"
		}
		node.Annotations[apis.ClockSpeedKey] = server.GHz
		node.Annotations[apis.StandbyWattsKey] = specpower.StandbyWatts
		node.Annotations[apis.BootTimeKey] = "120s"
		list.Items = append(list.Items, *node)
	}
	return json.MarshalIndent(list, "", "  ")
}
