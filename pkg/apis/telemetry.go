package apis

import (
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"time"

	promconfig "github.com/prometheus/common/config"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Telemetry says where live metrics come from.
type Telemetry struct {
	// Interval is the time between polls.
	Interval Duration `json:"interval"`
	// Timeout limits each source in a poll.
	Timeout Duration `json:"timeout"`
	// MaxAge is how long after its scrape a sample is still used.
	MaxAge Duration `json:"maxAge"`
	// Window is the time that rates are taken over. It must hold two scrapes.
	Window Duration `json:"window"`
	// MetricsAPI lets metrics.k8s.io stand in for CPU and memory that Prometheus lacks.
	MetricsAPI bool `json:"metricsAPI"`
	// Prometheus is the server that load, watts and history come from.
	Prometheus Prometheus `json:"prometheus"`
	// Learning fits each node's power curve to its measured watts.
	Learning Learning `json:"learning"`
}

// Prometheus is a server that speaks the Prometheus HTTP API.
type Prometheus struct {
	// URL is its address, or empty if there is none. The shipped file names the one of MicroK8s's observability addon.
	URL string `json:"url"`
	// HTTP sets up authentication and TLS. It takes Prometheus's own `http_config`.
	HTTP json.RawMessage `json:"http,omitempty"`
	// Queries replace the built-in PromQL. Each must give one series for each node.
	Queries Queries `json:"queries"`
	// Meters tie a smart plug or a management controller to its node. They outrank every other source of watts.
	Meters []Meter `json:"meters,omitempty"`
	// Labels pick this cluster's series, by their exact values, on a server that several share.
	Labels map[string]string `json:"labels,omitempty"`
}

// Queries replace the built-in PromQL. Each gives one series a node.
type Queries struct {
	// CPU gives the share of CPU in use, from 0 to 1.
	CPU string `json:"cpu,omitempty"`
	// Memory gives the share of memory in use, from 0 to 1.
	Memory string `json:"memory,omitempty"`
	// Temperature gives the CPU's temperature, in °C.
	Temperature string `json:"temperature,omitempty"`
	// FreeDisk gives the bytes free for images.
	FreeDisk string `json:"freeDisk,omitempty"`
	// Watts gives the whole machine's watts.
	Watts string `json:"watts,omitempty"`
	// CarbonIntensity gives the gCO2e/kWh of the node's supply.
	CarbonIntensity string `json:"carbonIntensity,omitempty"`
}

// Learning governs the controller's fitting of power curves.
type Learning struct {
	// Enabled lets the controller learn curves.
	Enabled bool `json:"enabled"`
	// Interval is the time between fits. One also runs at start, after an edit, and soon after a failure.
	Interval Duration `json:"interval"`
	// History is how far back a fit looks.
	History Duration `json:"history"`
	// BaseWatts is added to readings that cover only CPU and DRAM, for fans, disks and supply losses.
	BaseWatts float64 `json:"baseWatts"`
	// FromEstimates permits learning from the model estimates of Kepler before 0.10.
	FromEstimates bool `json:"fromEstimates"`
}

func defaultTelemetry() Telemetry {
	return Telemetry{
		Interval: For(15 * time.Second), Timeout: For(5 * time.Second),
		MaxAge: For(2 * time.Minute), Window: For(2 * time.Minute), // two scrapes at Prometheus's default
		MetricsAPI: true,
		Learning:   Learning{Enabled: true, Interval: For(time.Hour), History: For(7 * 24 * time.Hour), BaseWatts: 30},
	}
}

func (t *Telemetry) validate(path *field.Path) field.ErrorList {
	learning := path.Child("learning")
	return slices.Concat(
		t.Interval.Within(path.Child("interval"), 100*time.Millisecond, 10*time.Minute),
		t.Timeout.Within(path.Child("timeout"), 100*time.Millisecond, time.Minute),
		t.MaxAge.Within(path.Child("maxAge"), max(t.Interval.Duration, time.Second), time.Hour),
		t.Window.Within(path.Child("window"), time.Second, time.Hour),
		t.Prometheus.validate(path.Child("prometheus")),
		t.Learning.Interval.Within(learning.Child("interval"), time.Second, 7*24*time.Hour),
		t.Learning.History.Within(learning.Child("history"), 10*time.Second, 90*24*time.Hour),
		Within(learning.Child("baseWatts"), t.Learning.BaseWatts, 0, maxWatts))
}

func (p *Prometheus) validate(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if p.URL != "" {
		errs = checkURL(path.Child("url"), p.URL)
	}
	if _, err := p.HTTPConfig(); err != nil {
		errs = append(errs, field.Invalid(path.Child("http"), field.OmitValueType{}, err.Error()))
	}
	errs = append(errs, validateLabels(path.Child("labels"), p.Labels)...)
	return append(errs, validateMeters(path.Child("meters"), p.Meters)...)
}

// checkURL requires an http or https address without credentials. It leaves the value out of its errors, in case
// it holds a password.
func checkURL(path *field.Path, text string) field.ErrorList {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Host == "" || !slices.Contains([]string{"http", "https"}, u.Scheme):
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, "must be an address that starts with http:// or https://")}
	case u.User != nil:
		return field.ErrorList{field.Forbidden(path, "must not hold credentials; put them in a Secret")}
	}
	return nil
}

// HTTPConfig returns the settings for authentication and TLS.
func (p *Prometheus) HTTPConfig() (*promconfig.HTTPClientConfig, error) {
	c := promconfig.DefaultHTTPClientConfig
	if len(p.HTTP) == 0 || string(p.HTTP) == "null" {
		return &c, nil
	}
	loaded, err := promconfig.LoadHTTPConfig(string(p.HTTP))
	if err != nil {
		return nil, err
	}
	if holdsSecret(loaded) {
		return nil, errors.New("a ConfigMap is no place for a secret; mount a Secret and use password_file, credentials_file, client_secret_file, key_file or files")
	}
	return loaded, nil
}

func holdsSecret(c *promconfig.HTTPClientConfig) bool {
	if c.HTTPHeaders != nil {
		for _, header := range c.HTTPHeaders.Headers {
			if len(header.Secrets) > 0 {
				return true
			}
		}
	}
	switch {
	case c.BasicAuth != nil && c.BasicAuth.Password != "":
		return true
	case c.Authorization != nil && c.Authorization.Credentials != "":
		return true
	case c.OAuth2 != nil && c.OAuth2.ClientSecret != "":
		return true
	case c.OAuth2 != nil && c.OAuth2.ClientCertificateKey != "":
		return true
	}
	return c.BearerToken != "" || c.TLSConfig.Key != ""
}
