package telemetry

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	promconfig "github.com/prometheus/common/config"
	"github.com/prometheus/common/model"

	"github.com/wattpack/wattpack/pkg/apis"
)

// maxAnswer bounds one answer. A poll of 5,000 nodes takes about 2 MiB.
const maxAnswer = 32 << 20

// newAPI connects to Prometheus, through transport if that is not nil. own is the client that it made otherwise.
func newAPI(config *apis.Prometheus, transport http.RoundTripper) (_ promv1.API, own *http.Client, _ error) {
	settings, err := config.HTTPConfig()
	if err != nil {
		return nil, nil, err
	}
	if transport == nil {
		own, err = promconfig.NewClientFromConfig(*settings, "wattpack")
		if err != nil {
			return nil, nil, fmt.Errorf("telemetry.prometheus.http: %w", err)
		}
	}
	client := http.Client{Transport: transport}
	if own != nil {
		client = *own
	}
	client.Transport = bounded{denyPartial{client.Transport}}
	connection, err := api.NewClient(api.Config{Address: config.URL, Client: &client})
	if err != nil {
		return nil, nil, fmt.Errorf("telemetry.prometheus.url: %w", err)
	}
	return clusterAPI{promv1.NewAPI(connection), config.Labels}, own, nil
}

// bounded is a transport that refuses an answer over maxAnswer.
type bounded struct{ next http.RoundTripper }

func (b bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	}
	return response, err
}

// A reading is one signal of one node.
type reading struct {
	value  float64
	origin Origin
	// variant orders the series that name one node; the lowest wins.
	variant int
	series  model.Metric
}

// A result is what the query for a signal gave.
type result struct {
	// readings are the believable, fresh ones, by node name.
	readings  map[string]reading
	unmatched []string
	// candidates are all that each node has. Watts are chosen from them once the node's load is known.
	candidates map[string][]reading
}

// query reads a signal for every node, in one request.
func (r *Reader) query(ctx context.Context, signal Signal, nodes *index, now time.Time) (result, error) {
	variants := variantsOf(signal, &r.config)
	query := combine(variants, true)
	// A query of the user's may well read the plugs itself.
	if signal == Watts && r.config.Prometheus.Queries.Watts == "" {
		query += " or " + unclaimedQuery(&r.config.Prometheus)
	}
	vector, err := r.instant(ctx, query)
	if err != nil {
		return result{}, err
	}
	if signal == FreeDisk && r.config.Prometheus.Queries.FreeDisk == "" {
		vector = keepImageDisks(vector, nodes)
	}
	ages := agesIn(vector, signal, nodes, len(variants))
	readings := map[string]reading{}
	candidates := map[string][]reading{}
	for _, series := range vector {
		i, ok := position(series.Metric, variantLabel, len(variants))
		if !ok || !signal.believes(float64(series.Value)) {
			continue
		}
		for _, node := range nodes.match(signal, series.Metric) {
			age, aged := ages[i][node.Name]
			stale := !aged || age > r.config.MaxAge.Duration
			if stale && variants[i].scrapedAt != "" {
				continue
			}
			next := reading{
				value:   max(float64(series.Value), signals[signal].low),
				origin:  Origin{Source: variants[i].source, Time: now.Add(-age)},
				variant: i,
				series:  series.Metric,
			}
			candidates[node.Name] = append(candidates[node.Name], next)
			if held, ok := readings[node.Name]; !ok || next.replaces(held, signal) {
				next.origin.Series = seriesName(signal, variants[i].source, series.Metric)
				readings[node.Name] = next
			}
		}
	}
	var ambiguous []string
	switch signal {
	case Watts:
		readings = nil
	case GridIntensity:
		readings, ambiguous = nodes.chooseGrid(candidates)
	}
	return result{readings, unmatchedIn(vector, signal, nodes, variants, ambiguous), candidates}, nil
}

// instant evaluates a query at Prometheus's present time.
func (r *Reader) instant(ctx context.Context, query string) (model.Vector, error) {
	answer, _, err := r.prometheus.Query(ctx, query, time.Time{})
	if err != nil {
		return nil, explain(err)
	}
	vector, ok := answer.(model.Vector)
	if !ok {
		return nil, fmt.Errorf("the answer is a %T, not an instant vector", answer)
	}
	return vector, nil
}

// replaces reports whether r is the better of two readings of one node: that of the better variant
// or, between equals, the more cautious. They are never summed, being two views of one thing.
func (r reading) replaces(held reading, signal Signal) bool {
	if r.variant != held.variant {
		return r.variant < held.variant
	}
	return (r.value > held.value) != (signal == FreeDisk)
}

// agesIn returns, for each variant, the age of each node's latest scrape.
func agesIn(vector model.Vector, signal Signal, nodes *index, variants int) []map[string]time.Duration {
	ages := make([]map[string]time.Duration, variants)
	for i := range ages {
		ages[i] = map[string]time.Duration{}
	}
	for _, series := range vector {
		i, ok := position(series.Metric, ageLabel, variants)
		if seconds := float64(series.Value); ok && seconds > -1e6 && seconds < 1e6 {
			age := time.Duration(max(seconds, 0) * float64(time.Second))
			for _, node := range nodes.match(signal, series.Metric) {
				if held, ok := ages[i][node.Name]; !ok || age < held {
					ages[i][node.Name] = age
				}
			}
		}
	}
	return ages
}

// position reads an index that the query put in a label. It reports false unless that is under limit.
func position(series model.Metric, label model.LabelName, limit int) (int, bool) {
	i, err := strconv.Atoi(string(series[label]))
	return i, err == nil && i >= 0 && i < limit
}
