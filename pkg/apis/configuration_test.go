package apis_test

import (
	"strings"
	"testing"

	"github.com/wattpack/wattpack/manifests"
	"github.com/wattpack/wattpack/pkg/apis"
)

const header = "apiVersion: config.wattpack.io/v1alpha1\nkind: WattpackConfiguration\n"

func TestConfigurationLoads(t *testing.T) {
	shipped, err := apis.LoadConfiguration(manifests.WattpackConfig)
	if err != nil || !strings.Contains(shipped.Telemetry.Prometheus.URL, ".observability.svc") || !shipped.Telemetry.MetricsAPI {
		t.Errorf("the shipped file gave %+v, %v", shipped, err)
	}
	c, err := apis.LoadConfiguration([]byte(header + "telemetry: {prometheus: {http: {authorization: {credentials_file: /token}}}}"))
	if err != nil {
		t.Fatal(err)
	}
	if http, err := c.Telemetry.Prometheus.HTTPConfig(); err != nil || http.Authorization.CredentialsFile != "/token" || http.TLSConfig.InsecureSkipVerify {
		t.Errorf("got %+v, %v", http, err)
	}
}

func TestConfigurationFaultsNameTheirField(t *testing.T) {
	for text, want := range map[string]string{
		"telemetry: {interval: 15}":                                            "telemetry.interval: Invalid value",
		"telemetry: {maxAge: 2d}":                                              "telemetry.maxAge: Invalid value",
		"telemetry: {learning: {baseWatts: -1}}":                               "telemetry.learning.baseWatts",
		"telemetry: {prometheus: {URL: x}}":                                    "telemetry.prometheus.URL",
		"telemetry: {prometheus: {url: 'prometheus:9090'}}":                    "telemetry.prometheus.url",
		"telemetry: {prometheus: {url: 'http://me:hunter2@host'}}":             "telemetry.prometheus.url",
		"telemetry: {prometheus: {http: {tls_confg: {}}}}":                     "tls_confg",
		"telemetry: {prometheus: {http: {basic_auth: {password: 'hunter2'}}}}": "password_file",
	} {
		_, err := apis.LoadConfiguration([]byte(header + text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
