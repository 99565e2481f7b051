// Command burner is an HTTP server to scale: each request costs a fixed amount of CPU time,
// however busy the machine is.
package main

import (
	"flag"
	"log"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sys/unix"
)

func main() {
	address := flag.String("address", ":8080", "Address that serves /work, /ready and /metrics")
	cost := flag.Duration("cost", 4*time.Millisecond, "CPU time that a request for /work takes")
	flag.Parse()
	log.Fatal(http.ListenAndServe(*address, handler(*cost)))
}

func handler(cost time.Duration) http.Handler {
	registry := prometheus.NewRegistry()
	// The stock process collector counts in ticks of 10 ms, which is coarse for a small load.
	promauto.With(registry).NewCounterFunc(prometheus.CounterOpts{Name: "burner_cpu_seconds_total", Help: "The process's CPU time."},
		func() float64 { return cpuTime(unix.CLOCK_PROCESS_CPUTIME_ID).Seconds() })
	latency := promauto.With(registry).NewHistogram(prometheus.HistogramOpts{Name: "burner_request_duration_seconds", Help: "Time taken to serve /work."})
	metrics := promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true})

	var scraped atomic.Bool
	mux := http.NewServeMux()
	mux.HandleFunc("/work", func(http.ResponseWriter, *http.Request) {
		defer prometheus.NewTimer(latency).ObserveDuration()
		burn(cost)
	})
	mux.HandleFunc("/metrics", func(w http.ResponseWriter, r *http.Request) {
		metrics.ServeHTTP(w, r)
		scraped.Store(true)
	})
	// Prometheus takes seconds to find a replica, and any load that it took by then would go uncounted.
	mux.HandleFunc("/ready", func(w http.ResponseWriter, _ *http.Request) {
		if !scraped.Load() {
			http.Error(w, "not scraped yet", http.StatusServiceUnavailable)
		}
	})
	return mux
}

func burn(cost time.Duration) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for start, spent := cpuTime(unix.CLOCK_THREAD_CPUTIME_ID), time.Duration(0); spent < cost; {
		spent = cpuTime(unix.CLOCK_THREAD_CPUTIME_ID) - start
	}
}

func cpuTime(clock int32) time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(clock, &now); err != nil {
		log.Fatalf("reading the CPU clock: %v", err)
	}
	return time.Duration(now.Nano())
}
