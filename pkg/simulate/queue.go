package simulate

import (
	"slices"
	"sort"
	"time"
)

// maxBlock is the number of pods at which a block is split in two.
const maxBlock = 128

// A queue holds the pending pods in the profile's order. It is cut into blocks, each with a
// summary, so that a step can pass over most of a backlog without looking at its pods.
type queue struct {
	before func(a, b *pod) bool
	// blocks are never empty.
	blocks []*block
}

// A block is a stretch of the queue.
type block struct {
	pods []*pod
	// smallest are the block's smallest pods. If none of them fits, no pod of the block does.
	smallest frontier
	// lastQueued is the latest time at which one of the pods was queued.
	lastQueued time.Duration
	// hasUntried says that the scheduler has yet to look at one of the pods.
	hasUntried bool
	// hasPrebound and mattersWithoutRoom say that pod.isPrebound and pod.mattersWithoutRoom hold for one.
	hasPrebound, mattersWithoutRoom bool
}

func (q *queue) isEmpty() bool { return len(q.blocks) == 0 }

// add inserts a pod in order, behind its equals.
func (q *queue) add(p *pod) {
	if q.isEmpty() {
		q.blocks = append(q.blocks, &block{})
	}
	i := sort.Search(len(q.blocks)-1, func(i int) bool { return q.before(p, q.blocks[i+1].pods[0]) })
	b := q.blocks[i]
	at := sort.Search(len(b.pods), func(at int) bool { return q.before(p, b.pods[at]) })
	b.pods = slices.Insert(b.pods, at, p)
	b.note(p)
	if len(b.pods) == maxBlock {
		rest := &block{}
		rest.set(slices.Clone(b.pods[maxBlock/2:]))
		b.set(b.pods[:maxBlock/2])
		q.blocks = slices.Insert(q.blocks, i+1, rest)
	}
}

func (q *queue) remove(p *pod) {
	p.block.set(slices.DeleteFunc(p.block.pods, func(other *pod) bool { return other == p }))
	p.block = nil
	q.dropEmptyBlocks()
}

func (q *queue) dropEmptyBlocks() {
	q.blocks = slices.DeleteFunc(q.blocks, func(b *block) bool { return len(b.pods) == 0 })
}

// podsOf returns the pods of the blocks that are wanted, in order.
func (q *queue) podsOf(wanted func(*block) bool) (pods []*pod) {
	for _, b := range q.blocks {
		if wanted(b) {
			pods = append(pods, b.pods...)
		}
	}
	return pods
}

// set replaces the block's pods.
func (b *block) set(pods []*pod) {
	*b = block{pods: pods, smallest: b.smallest[:0]}
	for _, p := range pods {
		b.note(p)
	}
}

// note brings the summary up to date with one of the block's pods.
func (b *block) note(p *pod) {
	p.block = b
	b.smallest.add(&p.use)
	b.lastQueued = max(b.lastQueued, p.queuedAt)
	b.hasUntried = b.hasUntried || !p.tried
	b.hasPrebound = b.hasPrebound || p.isPrebound()
	b.mattersWithoutRoom = b.mattersWithoutRoom || p.mattersWithoutRoom()
}

// A frontier sums up a set of pods by its smallest members: those for which no other asks for
// less of everything. It is a Pareto frontier.
type frontier []*use

// add takes a pod into the set, and drops the members that it is smaller than.
func (f *frontier) add(u *use) {
	if !f.hasAtMost(u) {
		*f = append(slices.DeleteFunc(*f, u.asksAtMost), u)
	}
}

// hasAtMost reports whether some pod of the set asks for no more of anything than u.
func (f *frontier) hasAtMost(u *use) bool {
	return slices.ContainsFunc(*f, func(member *use) bool { return member.asksAtMost(u) })
}
