package live

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// PowerReport returns the controller's account of power management, or nil if none can be had.
func (c *Cluster) PowerReport(ctx context.Context) *apis.PowerReport {
	stored, err := c.Client.CoreV1().ConfigMaps(apis.Namespace).Get(ctx, apis.PowerReportName, metav1.GetOptions{})
	var report apis.PowerReport
	if err != nil || json.Unmarshal([]byte(stored.Data[apis.PowerReportFile]), &report) != nil {
		return nil
	}
	return &report
}
