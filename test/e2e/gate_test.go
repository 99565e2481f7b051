package e2e

import (
	"bytes"
	"context"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/wattpack/wattpack/test/cluster"
)

// A gate is a proxy that lets a set number of polls through to Prometheus and holds the next,
// so that a test can count polls instead of seconds. It knows a poll by its one CPU query.
type gate struct {
	url       string
	remaining atomic.Int64
	held      atomic.Bool
}

func newGate(t *testing.T, prometheus string) *gate {
	target, err := url.Parse(prometheus)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	g := &gate{}
	g.open()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		form, err := io.ReadAll(r.Body)
		if err == nil && bytes.Contains(form, []byte("node_cpu_seconds_total")) {
			err = cluster.Wait(r.Context(), "the gate", g.pass)
		}
		if err == nil {
			r.Body = io.NopCloser(bytes.NewReader(form))
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

func (g *gate) pass(context.Context) (bool, error) {
	n := g.remaining.Load()
	g.held.Store(n == 0)
	return n > 0 && g.remaining.CompareAndSwap(n, n-1), nil
}

func (g *gate) allow(polls int64) { g.remaining.Store(polls) }
func (g *gate) open()             { g.allow(math.MaxInt64) }
func (g *gate) holding() bool     { return g.held.Load() }
