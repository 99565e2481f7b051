// Package published reads the forecasts that the controller keeps in a ConfigMap. Only the controller calls
// the providers, so that their rate limits and tokens are its concern alone.
package published

import (
	"context"

	"k8s.io/client-go/kubernetes"

	"github.com/wattpack/wattpack/internal/grid"
	"github.com/wattpack/wattpack/pkg/apis"
)

// The ConfigMap, in Wattpack's namespace, and its key.
const (
	Name = "wattpack-forecast"
	Key  = "forecast.json"
)

// Read returns the published forecasts. They are empty until the controller has published one.
func Read(ctx context.Context, client kubernetes.Interface) (grid.Outlook, error) {
	record, err := Load(ctx, client.CoreV1().ConfigMaps(apis.Namespace))
	if err != nil {
		return grid.Outlook{}, err
	}
	return record.Outlook, record.Damage
}
