package simulate

import (
	"encoding/csv"
	"fmt"
	"io"
	"time"

	"github.com/wattpack/wattpack/pkg/table"
)

// EventKind is what happened.
type EventKind string

// The kinds of event.
const (
	Bind   EventKind = "bind"
	Finish EventKind = "finish"
	Evict  EventKind = "evict"
	// Stop and Wake are the beginnings of a shutdown and of a boot.
	Stop EventKind = "stop"
	Wake EventKind = "wake"
)

// An Event is something that happened to a node, or to a pod on it.
type Event struct {
	Time      time.Duration
	Kind      EventKind
	Node, Pod string
}

// emit tells OnEvent of an event on a node. p is nil for one that concerns no pod.
func (r *run) emit(kind EventKind, n *node, p *pod) {
	if r.OnEvent == nil {
		return
	}
	event := Event{Time: r.now, Kind: kind, Node: n.object.Name}
	if p != nil {
		event.Pod = p.Name
	}
	r.OnEvent(event)
}

// An EventLog writes events as CSV.
type EventLog struct{ out *csv.Writer }

// NewEventLog writes the header.
func NewEventLog(w io.Writer) EventLog {
	l := EventLog{csv.NewWriter(w)}
	l.write("time_s", "event", "node", "pod")
	return l
}

// Add writes an event.
func (l EventLog) Add(e Event) {
	l.write(fmt.Sprintf("%.3f", e.Time.Seconds()), string(e.Kind), table.Text(e.Node), table.Text(e.Pod))
}

func (l EventLog) write(cells ...string) { _ = l.out.Write(cells) } // Flush reports it

// Flush ends the log, and returns the first error of any write.
func (l EventLog) Flush() error {
	l.out.Flush()
	return l.out.Error()
}
