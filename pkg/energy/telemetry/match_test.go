package telemetry

import (
	"testing"

	"github.com/prometheus/common/model"
	v1 "k8s.io/api/core/v1"
)

func TestSeriesFindTheirNodes(t *testing.T) {
	node := func(name string, addresses ...string) *v1.Node {
		n := &v1.Node{}
		n.Name = name
		for _, a := range addresses {
			n.Status.Addresses = append(n.Status.Addresses, v1.NodeAddress{Address: a})
		}
		return n
	}
	x := newIndex([]*v1.Node{node("a", "192.0.2.1", "198.51.100.9"), node("b", "2001:db8::1", "198.51.100.9"), node("c", "192.0.2.10")})
	for _, c := range []struct {
		series model.Metric
		want   string
	}{
		{model.Metric{"instance": "192.0.2.1:9100"}, "a"},
		{model.Metric{"instance": "192.0.2.10:9100"}, "c"},
		{model.Metric{"instance": "[2001:0DB8:0::1]:9100"}, "b"},
		{model.Metric{"nodename": "B"}, "b"},
		{model.Metric{"node_name": "c", "instance": "192.0.2.1:28282"}, "c"},
		{model.Metric{"instance": "198.51.100.9:9100"}, ""}, // shared, as behind NAT
		{model.Metric{}, ""},
	} {
		var got string
		if n := x.node(c.series); n != nil {
			got = n.Name
		}
		if got != c.want {
			t.Errorf("%v matched %q, want %q", c.series, got, c.want)
		}
	}
}
