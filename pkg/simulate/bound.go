package simulate

import (
	"math"
	"slices"
	"sort"

	"github.com/wattpack/wattpack/pkg/energy"
)

// The bound is the least power with divisible pods, free moves and instant switching: a
// linear programme, solved through its dual. Offer each node a price per core used, per byte
// held and per GPU held, and let it take the load, or the sleep, that leaves it the least net
// draw. The sum of those, plus what the demand costs at those prices, is under the optimum for
// any prices, and the best prices meet it.
//
// All GPU work is charged at the watts of the fleet's most frugal card. A dearer card adds the
// difference for each GPU held, at the least usage of any pod, which can only be too little.

// The prices tried. They crowd towards zero, where efficient machines set them.
const (
	corePrices = 4000
	bytePrices = 40
	gpuPrices  = 64
)

// A bound gives the least watts with which a fleet could serve a demand.
type bound struct {
	nodes                        []*node
	greatestUsage, leastGPUUsage float64
	// frugalGPU is the least that a busy GPU adds to any node.
	frugalGPU float64

	perCore [corePrices]float64
	perByte [bytePrices]float64
	perGPU  [gpuPrices]float64
	// nets are by the price of a GPU, and are made when first needed.
	nets [gpuPrices]*netDraws
}

// netDraws are the fleet's least net draw at each price of a byte and of a core.
type netDraws [bytePrices][corePrices]float64

// newBound chooses the prices to try, from zero up to one at which every node would take all the load it can.
func newBound(nodes []*node, greatestUsage, leastGPUUsage float64) *bound {
	b := &bound{nodes: nodes, greatestUsage: greatestUsage, leastGPUUsage: leastGPUUsage}
	var dearestCore, dearestByte, dearestGPU float64
	var gpuWork []float64
	for _, n := range nodes {
		full := float64(n.machine.Curve.At(1))
		if n.allocatable.milliCPU > 0 && n.allocatable.memory > 0 && greatestUsage > 0 {
			dearestCore = max(dearestCore, 2*full/(float64(n.allocatable.milliCPU)/1000*greatestUsage))
			dearestByte = max(dearestByte, full/float64(n.allocatable.memory))
		}
		if n.gpus > 0 {
			work := float64(n.machine.GPUs.WorkWatts(1))
			gpuWork = append(gpuWork, work)
			dearestGPU = max(dearestGPU, full/float64(n.gpus)+work*leastGPUUsage)
		}
	}
	if len(gpuWork) > 0 {
		b.frugalGPU = slices.Min(gpuWork)
	}
	spreadPrices(b.perCore[:], dearestCore, 3)
	spreadPrices(b.perByte[:], dearestByte, 2)
	spreadPrices(b.perGPU[:], dearestGPU, 2)
	return b
}

// spreadPrices fills prices from 0 to dearest. A higher crowding puts more of them near 0.
func spreadPrices(prices []float64, dearest, crowding float64) {
	for i := range prices {
		prices[i] = dearest * math.Pow(float64(i)/float64(len(prices)-1), crowding)
	}
}

// netsAt returns the fleet's net draws at one price of a GPU, by its index.
func (b *bound) netsAt(gpuPrice int) *netDraws {
	if b.nets[gpuPrice] == nil {
		b.nets[gpuPrice] = &netDraws{}
		for _, n := range b.nodes {
			b.add(b.nets[gpuPrice], n, b.perGPU[gpuPrice])
		}
	}
	return b.nets[gpuPrice]
}

// add adds one node's least net draw, asleep or awake, at each price of a byte and of a core.
func (b *bound) add(net *netDraws, n *node, perGPU float64) {
	asleep := math.Inf(1)
	if n.settings.MaySleep {
		asleep = float64(n.machine.Standby)
	}
	surcharge := (float64(n.machine.GPUs.WorkWatts(1)) - b.frugalGPU) * b.leastGPUUsage
	gpuIncome := max(perGPU-surcharge, 0) * float64(n.gpus)
	for i, perCore := range b.perCore {
		awake := leastNet(n.machine.Curve, perCore*float64(n.allocatable.milliCPU)/1000, b.greatestUsage) - gpuIncome
		for j, perByte := range b.perByte {
			net[j][i] += min(asleep, awake-perByte*float64(n.allocatable.memory))
		}
	}
}

// leastNet returns the least of draw − price·load. A curve is straight between its points.
func leastNet(curve energy.Curve, price, greatestLoad float64) float64 {
	least := math.Inf(1)
	for i := range curve {
		load := min(float64(i)/float64(len(curve)-1), greatestLoad)
		least = min(least, float64(curve.At(load))-price*load)
	}
	return least
}

// watts returns the bound for a steady demand.
func (b *bound) watts(d demand) float64 {
	if d.gpus == 0 {
		return b.wattsAt(0, d)
	}
	return peak(gpuPrices, func(k int) float64 { return b.wattsAt(k, d) }) + b.frugalGPU*d.busyGPUs
}

// wattsAt returns the dual at one price of a GPU, and the best of the others.
func (b *bound) wattsAt(gpuPrice int, d demand) float64 {
	net := b.netsAt(gpuPrice)
	best := math.Inf(-1)
	for j, perByte := range b.perByte {
		best = max(best, peak(corePrices, func(i int) float64 { return net[j][i] + b.perCore[i]*d.cores + perByte*d.bytes }))
	}
	return best + b.perGPU[gpuPrice]*d.gpus
}

// peak returns the dual's greatest value over one list of prices. It is concave in each, so that is where it stops rising.
func peak(prices int, at func(int) float64) float64 {
	return at(sort.Search(prices-1, func(i int) bool { return at(i+1) <= at(i) }))
}
