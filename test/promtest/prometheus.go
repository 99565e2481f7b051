// Package promtest runs a real Prometheus on loopback for tests, with the real node-exporter
// and with an [Exporter] that stands in for hardware.
package promtest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/wattpack/wattpack/test/cluster"
)

// ScrapeInterval is how often each target is scraped.
const ScrapeInterval = 500 * time.Millisecond

// A Target is something to scrape.
type Target struct {
	// Address is a host and port on loopback.
	Address string
	// Labels are added to its series. They may replace job, and instance, which is otherwise Address.
	Labels map[string]string
}

// Options vary a Prometheus.
type Options struct {
	// DataDir holds the database, perhaps with history already in it. The default is a new directory.
	DataDir string
	Targets []Target
}

// Prometheus is a running server.
type Prometheus struct {
	URL string

	t       testing.TB
	command cluster.Command
	process *cluster.Process
	api     promv1.API
}

// Start runs Prometheus until the test ends, and returns once it has scraped every target.
// Prometheus takes five seconds to begin scraping, so tests do well to share one.
func Start(t testing.TB, options Options) *Prometheus {
	t.Helper()
	path := Program(t, "Debian's prometheus", "prometheus")
	dir, address := t.TempDir(), freeAddress(t, "127.0.0.1")
	config := filepath.Join(dir, "prometheus.yml")
	must(t, os.WriteFile(config, scrapeConfig(t, options.Targets), 0o600))
	p := &Prometheus{URL: "http://" + address, t: t, command: cluster.Command{Path: path, Args: []string{
		"--config.file=" + config,
		"--storage.tsdb.path=" + cmp.Or(options.DataDir, filepath.Join(dir, "data")),
		"--web.listen-address=" + address,
	}}}
	client, err := api.NewClient(api.Config{Address: p.URL})
	must(t, err)
	p.api = promv1.NewAPI(client)
	p.process = run(t, p.command, p.URL+"/-/ready")
	if len(options.Targets) > 0 {
		p.WaitFor(fmt.Sprintf("count(max_over_time(up[1m]) == 1) >= %d", len(options.Targets)))
	}
	return p
}

func scrapeConfig(t testing.TB, targets []Target) []byte {
	t.Helper()
	type object = map[string]any
	groups := []object{}
	for _, target := range targets {
		groups = append(groups, object{"targets": []string{target.Address}, "labels": target.Labels})
	}
	config, err := json.Marshal(object{"scrape_configs": []object{
		{"job_name": "exporter", "scrape_interval": ScrapeInterval.String(), "static_configs": groups},
	}})
	must(t, err)
	return config
}

// Stop ends the server, and keeps its data.
func (p *Prometheus) Stop() { p.process.Stop() }

// Restart starts the server again with the same URL and data, and returns once it answers.
func (p *Prometheus) Restart() {
	p.t.Helper()
	p.Stop()
	p.process = run(p.t, p.command, p.URL+"/-/ready")
}

// WaitFor returns the answer to an instant query, once it is not empty.
func (p *Prometheus) WaitFor(query string) model.Vector {
	p.t.Helper()
	var vector model.Vector
	must(p.t, cluster.Wait(p.t.Context(), query, func(ctx context.Context) (bool, error) {
		answer, _, err := p.api.Query(ctx, query, time.Time{})
		if err != nil {
			return false, err
		}
		var ok bool
		if vector, ok = answer.(model.Vector); !ok {
			return false, errors.New("the answer is not an instant vector")
		}
		return len(vector) > 0, nil
	}))
	return vector
}
