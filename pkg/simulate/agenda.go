package simulate

import (
	"container/heap"
	"math"
	"time"
)

// never is a time after all others, for what is not due.
const never = time.Duration(math.MaxInt64)

// An agenda is the simulator's timers: what is due later, by virtual time. Things due at one
// time come in the order added.
type agenda struct {
	items items
	added int
}

type item struct {
	at    time.Duration
	order int
	do    func() error
}

func (a *agenda) add(at time.Duration, do func() error) {
	a.added++
	heap.Push(&a.items, item{at, a.added, do})
}

// next returns when the first item is due, or never.
func (a *agenda) next() time.Duration {
	if len(a.items) == 0 {
		return never
	}
	return a.items[0].at
}

func (a *agenda) pop() func() error { return heap.Pop(&a.items).(item).do }

// items implements heap.Interface.
type items []item

func (s items) Len() int      { return len(s) }
func (s items) Swap(i, j int) { s[i], s[j] = s[j], s[i] }
func (s items) Less(i, j int) bool {
	if s[i].at != s[j].at {
		return s[i].at < s[j].at
	}
	return s[i].order < s[j].order
}
func (s *items) Push(x any) { *s = append(*s, x.(item)) }
func (s *items) Pop() any {
	last := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return last
}
