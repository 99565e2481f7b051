// Package record watches a live cluster, and keeps its nodes and workload in the
// simulator's formats. It only lists and watches.
package record

import (
	"context"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"
)

// lastLook limits the final list, so that Ctrl-C works while the API server is down.
const lastLook = 5 * time.Second

// A Recorder makes one recording.
type Recorder struct {
	Client kubernetes.Interface
	Clock  clock.WithTicker
	// Duration is how long to record, or 0 for as long as the context lasts.
	Duration time.Duration
	// Save is given the whole recording so far: at the start, after each SaveEvery, and at the end.
	Save      func(*Recording) error
	SaveEvery time.Duration
	// Say is told of the start, and of faults that the recording outlives.
	Say func(string)

	mu       sync.Mutex
	journal  *journal
	lastSaid string
}

// Run records until the duration is over or ctx ends, which is not an error.
func (r *Recorder) Run(ctx context.Context) (*Recording, error) {
	if err := r.checkAccess(ctx); err != nil {
		return nil, err
	}
	r.journal = newJournal(r.Clock.Now())
	stop, err := r.watch(ctx)
	defer stop()
	if err != nil {
		return nil, err
	}
	if err := r.Save(r.snapshot()); err != nil {
		return nil, err
	}
	r.checkpoint(ctx)
	stop()
	r.catchUp(context.WithoutCancel(ctx))
	recording := r.snapshot()
	return recording, r.Save(recording)
}

// checkAccess returns an error unless nodes and pods can be listed. An informer would retry for ever.
func (r *Recorder) checkAccess(ctx context.Context) error {
	_, err := r.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1})
	if err == nil {
		_, err = r.Client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{Limit: 1})
	}
	if err != nil {
		return fmt.Errorf("%w; recording must list and watch nodes, and pods in all namespaces", err)
	}
	return nil
}

// checkpoint saves the recording at intervals, until the duration is over or ctx ends.
func (r *Recorder) checkpoint(ctx context.Context) {
	ticker := r.Clock.NewTicker(r.SaveEvery)
	defer ticker.Stop()
	var over <-chan time.Time
	if r.Duration > 0 {
		over = r.Clock.After(r.Duration - r.Clock.Since(r.journal.start))
	}
	r.say("Recording. Ctrl-C saves and stops.")
	for {
		select {
		case <-ctx.Done():
			return
		case <-over:
			return
		case <-ticker.C():
			if err := r.Save(r.snapshot()); err != nil {
				r.say(fmt.Sprintf("Still recording, and will try again: %v", err))
			}
		}
	}
}

// catchUp adds the changes that were still on their way when the watch stopped.
func (r *Recorder) catchUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, lastLook)
	defer cancel()
	pods, err := r.Client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		r.say(fmt.Sprintf("Pods are saved as they were last seen: %v", err))
		return
	}
	r.journal.reconcile(pods.Items, r.Clock.Now())
}

// say tells the user something, unless it was the last thing said: an outage may last for hours.
func (r *Recorder) say(line string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if line != r.lastSaid {
		r.lastSaid = line
		r.Say(line)
	}
}

func (r *Recorder) snapshot() *Recording {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.journal.recording(r.Clock.Now())
}
