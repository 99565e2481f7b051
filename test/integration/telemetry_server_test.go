package integration

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// cannedPrometheus answers as it is told to, and can go down and come back on its port.
type cannedPrometheus struct {
	url     string
	server  *httptest.Server
	handler atomic.Pointer[http.HandlerFunc]
}

func startCannedPrometheus(t *testing.T, handler http.HandlerFunc) *cannedPrometheus {
	p := &cannedPrometheus{}
	p.handler.Store(&handler)
	p.server = httptest.NewServer(p)
	p.url = p.server.URL
	t.Cleanup(p.stop)
	return p
}

func (p *cannedPrometheus) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A request's context ends with its connection only once the body has been read.
	if r.ParseForm() == nil {
		(*p.handler.Load())(w, r)
	}
}

func (p *cannedPrometheus) stop() {
	if p.server != nil {
		p.server.CloseClientConnections()
		p.server.Close()
		p.server = nil
	}
}

// answer sets the handler. With nil, connections are refused.
func (p *cannedPrometheus) answer(t *testing.T, handler http.HandlerFunc) {
	t.Helper()
	if handler == nil {
		p.stop()
		return
	}
	p.handler.Store(&handler)
	if p.server == nil {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", strings.TrimPrefix(p.url, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		p.server = httptest.NewUnstartedServer(p)
		_ = p.server.Listener.Close() // Nothing has used it.
		p.server.Listener = listener
		p.server.Start()
	}
}

// cannedNode is a node's CPU and memory load, carbon intensity, and seconds since its scrape.
type cannedNode struct{ name, load, carbon, age string }

func asksFor(r *http.Request, metric string) bool {
	return strings.Contains(r.FormValue("query"), metric)
}

func cannedSamples(nodes ...cannedNode) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var result []string
		add := func(node, label, value string) {
			result = append(result, fmt.Sprintf(`{"metric":{"node":%q,%q:"0"},"value":[1,%q]}`, node, label, value))
		}
		for _, n := range nodes {
			if asksFor(r, "grid_intensity") {
				add(n.name, "wattpack_variant", n.carbon)
			} else if asksFor(r, "node_cpu_seconds_total") || asksFor(r, "node_memory") {
				add(n.name, "wattpack_variant", n.load)
				add(n.name, "wattpack_age", n.age)
			}
		}
		cannedBody(http.StatusOK, `{"status":"success","data":{"resultType":"vector","result":[`+strings.Join(result, ",")+`]}}`)(w, r)
	}
}

func cannedBody(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body)) // The client may have given up.
	}
}

// endlessCPUAnswer streams until the client hangs up, and leaves other queries to rest.
func endlessCPUAnswer(rest http.HandlerFunc) http.HandlerFunc {
	padding := []byte(strings.Repeat(" ", 1<<20))
	return func(w http.ResponseWriter, r *http.Request) {
		if !asksFor(r, "node_cpu_seconds_total") {
			rest(w, r)
			return
		}
		for err := error(nil); err == nil; {
			_, err = w.Write(padding)
		}
	}
}

// A hang holds requests until it is released, and counts those that their client gave up on.
type hang struct {
	release         chan struct{}
	then            http.HandlerFunc
	held, abandoned atomic.Int64
}

func newHang(then http.HandlerFunc) *hang { return &hang{release: make(chan struct{}), then: then} }

func (h *hang) serve(w http.ResponseWriter, r *http.Request) {
	h.held.Add(1)
	select {
	case <-h.release:
		h.then(w, r)
	case <-r.Context().Done():
		h.abandoned.Add(1)
	}
}
