package operator

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/power/storage"
	"github.com/wattpack/wattpack/pkg/apis"
)

// inwardWords, in a port's name, say that it is for the cluster's own monitoring or gossip.
var inwardWords = []string{
	"metrics", "monitoring", "prometheus", "exporter", "health", "healthz", "liveness", "readiness", "probe", "memberlist",
	"otlp", "jaeger", "zipkin", "statsd", "dogstatsdport", "traceport",
}

// warnOfHostPorts names the DaemonSets that serve the outside on a node that may sleep. Such a node
// counts as empty, and nothing in the cluster shows that a router or a DNS record points at it.
func (s *survey) warnOfHostPorts() {
	// Both are by DaemonSet.
	nodes := map[string][]string{}
	ports := map[string][]string{}
	for _, n := range s.Nodes {
		for _, p := range n.Pods {
			owner := metav1.GetControllerOfNoCopy(p.Object)
			if n.Pin != "" || owner == nil || owner.Kind != "DaemonSet" {
				continue
			}
			if served := outwardPorts(p.Object); len(served) > 0 {
				set := p.Object.Namespace + "/" + owner.Name
				nodes[set] = append(nodes[set], n.Object.Name)
				ports[set] = served
			}
		}
	}
	for _, set := range slices.Sorted(maps.Keys(nodes)) {
		const warning = "DaemonSet %s serves host port %s on nodes that may sleep (%s); if a router or DNS points at one, run 'kubectl label node NAME %s-'"
		servingNodes := slices.Compact(nodes[set])
		s.warnings = append(s.warnings, fmt.Sprintf(warning, set, someOf(ports[set]), someOf(servingNodes), apis.MaySleepKey))
	}
}

// outwardPorts returns the host ports of a pod that clients outside the cluster may use. The API
// server makes every port of a pod with hostNetwork a host port.
func outwardPorts(pod *v1.Pod) (ports []string) {
	for _, c := range pod.Spec.Containers {
		for _, port := range c.Ports {
			if number := strconv.Itoa(int(port.HostPort)); isOutward(pod, port) && !slices.Contains(ports, number) {
				ports = append(ports, number)
			}
		}
	}
	return ports
}

func isOutward(pod *v1.Pod, port v1.ContainerPort) bool {
	const nodeExporterPort = 9100
	address := net.ParseIP(port.HostIP)
	switch {
	case port.HostPort == 0, port.HostPort == nodeExporterPort, address.IsLoopback(), address.IsLinkLocalUnicast():
		return false
	case port.HostPort == 80, port.HostPort == 443:
		return true
	case pod.Spec.HostPID, pod.Spec.PriorityClassName == "system-node-critical", storage.Serves(pod):
		return false // it serves the node itself, as exporters, network and storage plugins and DNS caches do
	}
	return !slices.ContainsFunc(strings.Split(port.Name, "-"), func(word string) bool { return slices.Contains(inwardWords, word) })
}
