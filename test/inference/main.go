// Command inference is a CPU-bound workload to record and schedule: it runs a dense
// network's forward pass on every CPU, and prints its rate as MLPerf LoadGen does.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const maxWidth = 8192

func main() {
	duration := flag.Duration("duration", 3*time.Minute, "How long to serve queries")
	queries := flag.Int64("queries", 0, "Serve this many queries, however long they take, in place of -duration")
	width := flag.Int("width", 256, "Neurons in each hidden layer")
	flag.Parse()
	if err := run(os.Stdout, *duration, *queries, *width); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer, duration time.Duration, queries int64, width int) error {
	if duration <= 0 || queries < 0 || width < 1 || width > maxWidth {
		return errors.New("want a positive -duration, -queries from 0 up, and -width from 1 to 8192")
	}
	net := newNetwork(inputs, width, width, classes)
	var issued, served atomic.Int64
	var workers sync.WaitGroup
	start := time.Now()
	more := func() bool {
		if queries > 0 {
			return issued.Add(1) <= queries
		}
		return time.Since(start) < duration
	}
	for worker := range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			random, values := rand.New(rand.NewPCG(2, uint64(worker))), net.buffers()
			for more() {
				for i := range values[0] {
					values[0][i] = random.Float32()
				}
				net.forward(values)
				served.Add(1)
			}
		})
	}
	workers.Wait()
	_, err := fmt.Fprintf(out, summary, float64(served.Load())/time.Since(start).Seconds(), served.Load())
	return err
}

const summary = `================================================
MLPerf Results Summary
================================================
SUT name : dense network, timed without LoadGen
Scenario : Offline
Mode     : PerformanceOnly
Samples per second: %.2f
Samples  : %d
`
