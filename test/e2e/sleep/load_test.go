package sleep

import (
	"context"
	"net/http"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// requestCost is the burner's -cost in shop.yaml.
const requestCost = 4 * time.Millisecond

// importBurner must run while every node is up.
func (s *site) importBurner() {
	path := filepath.Join(s.t.TempDir(), "burner")
	if output, err := exec.CommandContext(s.t.Context(), "go", "build", "-buildvcs=false", "-o", path, "../../burner").CombinedOutput(); err != nil {
		s.t.Fatalf("building the burner: %v\n%s", err, output)
	}
	s.ImportPrograms("localhost/burner:test", path)
}

// offer sends requests worth some cores, which change by a slope each second, however slowly they
// are answered. stop returns the cores that the load had reached.
func (s *site) offer(url string, cores, slope float64) (stop func() float64) {
	// A connection for each request lets the Service spread them over new replicas.
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 5 * time.Second}
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, url, nil)
	s.Must(err)
	send := func() {
		// One that is lost, as when a replica goes, only lowers the load that Prometheus sees.
		if response, err := client.Do(request); err == nil {
			response.Body.Close()
		}
	}
	ctx, cancel := context.WithCancel(s.t.Context())
	var sender, requests sync.WaitGroup
	s.t.Cleanup(func() { sender.Wait(); requests.Wait() })
	last, owed := time.Now(), 0.0
	sender.Go(func() {
		wait.UntilWithContext(ctx, func(context.Context) {
			passed := time.Since(last)
			last, cores = last.Add(passed), max(cores+slope*passed.Seconds(), 0)
			for owed += cores * passed.Seconds() / requestCost.Seconds(); owed >= 1; owed-- {
				requests.Go(send)
			}
		}, 20*time.Millisecond)
	})
	return func() float64 { cancel(); sender.Wait(); return cores }
}
