package power_test

import (
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

func TestBootTimeIsAnnotatedOrElseMeasured(t *testing.T) {
	for name, c := range map[string]struct {
		annotation string
		measured   float64
		want       time.Duration
	}{
		"neither":               {"", 0, apis.DefaultBootTime},
		"measured":              {"", 400, 400 * time.Second},
		"annotated":             {"45s", 400, 45 * time.Second},
		"an invalid annotation": {"soon", 400, 400 * time.Second},
	} {
		object := &v1.Node{}
		if c.annotation != "" {
			object.Annotations = map[string]string{apis.BootTimeKey: c.annotation}
		}
		node := power.NewNode(object)
		node.SetStatus(apis.PowerStatus{State: apis.Awake, BootSeconds: c.measured}, time.Time{})
		if node.BootTime != c.want {
			t.Errorf("%s: the boot time is %s, want %s", name, node.BootTime, c.want)
		}
	}
}
