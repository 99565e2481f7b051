package doctor

import (
	"context"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/wattpack/wattpack/internal/grid"
	"github.com/wattpack/wattpack/internal/grid/published"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
)

// staleForecast is twice the longest time between two calls to a provider.
const staleForecast = 2 * time.Hour

// checkGrid checks that each configured forecast is fresh. It reads what the controller has recorded, and calls no
// provider.
func checkGrid(ctx context.Context, configMaps corev1.ConfigMapInterface, settings *apis.Configuration, now time.Time) (findings []Finding) {
	if settings.Grid == (apis.Grid{}) {
		return nil
	}
	record, err := published.Load(ctx, configMaps)
	if err != nil {
		return []Finding{unchecked("the forecasts of the grid", err)}
	}
	if provider := settings.Grid.Intensity.Provider; provider != "" {
		findings = append(findings, checkFeed("intensity", provider, record.Outlook.Intensity, record.Calls.Intensity, now))
	}
	if provider := settings.Grid.Price.Provider; provider != "" {
		findings = append(findings, checkFeed("price", provider, record.Outlook.Price, record.Calls.Price, now))
	}
	if goal := settings.Grid.HoldFor; goal != "" && record.Outlook.ForHolding(settings, now).RunOut(now) {
		fix := map[apis.Objective]string{apis.Carbon: "set or mend grid.intensity", apis.Money: "set price, or set or mend grid.price"}
		findings = append(findings, warning(fmt.Sprintf("grid.holdFor is %s, of which there is no forecast, so no pod is held", goal), fix[goal]))
	}
	return findings
}

// checkFixedIntensity warns of nodes whose annotation keeps the provider's figures out of reports.
func checkFixedIntensity(nodes []*v1.Node, provider apis.GridProvider) []Finding {
	var names []string
	for _, node := range nodes {
		if settings, _ := apis.ReadNode(node); settings.GridIntensity.Known {
			names = append(names, node.Name)
		}
	}
	if provider == "" || len(names) == 0 {
		return nil
	}
	return []Finding{warning(
		fmt.Sprintf("%s overrides %s on %s, so reports show no saving from holding there", apis.GridIntensityKey, provider, live.Some(names)),
		"unless a node has a supply of its own, run 'kubectl annotate node NODE "+apis.GridIntensityKey+"-'")}
}

func checkFeed(quantity string, provider apis.GridProvider, forecast grid.Forecast, calls published.Calls, now time.Time) Finding {
	const seeController = "see that wattpack-controller runs, and read its log"
	subject := fmt.Sprintf("the %s forecast from %s", quantity, provider)
	reach := "there is no forecast of the hours ahead"
	if !forecast.RunOut(now) {
		reach = "the last good answer reaches to " + forecast.Series[len(forecast.Series)-1].To.UTC().Format("2006-01-02 15:04 MST")
	}
	switch age := now.Sub(calls.Answered); {
	case calls.Provider == string(provider) && calls.Error != "":
		return warning(subject+" is failing", "check grid."+quantity+" in wattpack.yaml, and that the controller can reach the provider", calls.Error, reach)
	case calls.Provider != string(provider) || calls.Answered.IsZero():
		return warning(subject+" has not arrived yet", seeController)
	case age > staleForecast:
		return warning(fmt.Sprintf("%s is %s old", subject, age.Round(time.Minute)), seeController, reach)
	case forecast.RunOut(now):
		return warning(subject+" has run out", "check that the provider forecasts this zone")
	}
	return okf("%s is fresh; %s", subject, reach)
}
