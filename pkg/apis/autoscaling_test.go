package apis_test

import (
	"strings"
	"testing"

	"github.com/wattpack/wattpack/pkg/apis"
)

func TestAutoscalingFaultsNameTheirField(t *testing.T) {
	for settings, want := range map[string]string{
		"interval: 0s":                          "interval",
		"step: 0s":                              "step",
		"history: 29m":                          "history",
		"step: 1s":                              "history", // six hours of them are too many
		"maxLag: 0":                             "maxLag",
		"traffic: nginx":                        "traffic",
		"queries: {cpu: '{{.Pods'}":             "queries.cpu",
		"queries: {requestRate: '{{.Absent}}'}": "queries.requestRate",
	} {
		_, err := apis.LoadConfiguration([]byte(header + "autoscaling: {" + settings + "}"))
		if err == nil || !strings.Contains(err.Error(), "autoscaling."+want+": ") {
			t.Errorf("%s: got %v, want a fault at %s", settings, err, want)
		}
	}
}

func TestAutoscalingQueries(t *testing.T) {
	fields := apis.QueryFields{Namespace: `"shop"`, Name: `"{{.Window}}"`, Service: `"web"`, Pods: `"web-.*"`, TraefikServices: `"shop-web.*"`, Window: "1m"}
	const cpu = `{namespace="shop",pod=~"web-.*",`
	for settings, want := range map[string][3]string{
		"":                      {cpu, "", ""},
		"traffic: Traefik":      {cpu, `_sum{service=~"shop-web.*"}[1m]))) / (`, `_count{exported_service=~"shop-web.*"}[1m])) or `},
		"traffic: IngressNginx": {cpu, `_sum{namespace="shop",service="web"}[1m]))) / (`, `_count{exported_namespace="shop",exported_service="web"}`},
		"traffic: Traefik, queries: {cpu: 'a{n={{.Name}}}', responseTime: own}": {`a{n="{{.Window}}"}`, "own", "traefik_"},
	} {
		c, err := apis.LoadConfiguration([]byte(header + "autoscaling: {" + settings + "}"))
		if err != nil {
			t.Fatal(err)
		}
		for i, template := range c.Autoscaling.Templates() {
			if got, err := fields.Expand(template); err != nil || !strings.Contains(got, want[i]) || (got == "") != (want[i] == "") {
				t.Errorf("%s: got %s, %v, want %s in it", settings, got, err, want[i])
			}
		}
	}
}
