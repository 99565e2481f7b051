package simulate

import (
	"math"

	"github.com/wattpack/wattpack/pkg/energy"
)

// The bound is the least power with divisible pods, free moves and instant switching: a
// linear programme, solved through its dual. Offer each node a price per core used and per
// byte held, and let it take the load, or the sleep, that leaves it the least net draw. The
// sum of those, plus what the demand costs at those prices, is under the optimum for any
// prices, and the best prices meet it.

// The prices tried. They crowd towards zero, where efficient machines set them.
const (
	corePrices = 4000
	bytePrices = 40
)

type bound struct {
	perCore [corePrices]float64
	perByte [bytePrices]float64
	// net is the fleet's least net draw at each pair of prices.
	net [bytePrices][corePrices]float64
}

func newBound(nodes []*node, greatestUsage float64) *bound {
	var dearestCore, dearestByte float64
	for _, n := range nodes {
		if n.size.cpu > 0 && n.size.memory > 0 && greatestUsage > 0 {
			full := float64(n.machine.Curve.At(1))
			dearestCore = max(dearestCore, 2*full/(float64(n.size.cpu)/1000*greatestUsage))
			dearestByte = max(dearestByte, full/float64(n.size.memory))
		}
	}
	b := &bound{}
	for i := range b.perCore {
		b.perCore[i] = dearestCore * math.Pow(float64(i)/(corePrices-1), 3)
	}
	for j := range b.perByte {
		b.perByte[j] = dearestByte * math.Pow(float64(j)/(bytePrices-1), 2)
	}
	for _, n := range nodes {
		b.add(n, greatestUsage)
	}
	return b
}

func (b *bound) add(n *node, greatestLoad float64) {
	asleep := math.Inf(1)
	if n.settings.MaySleep {
		asleep = float64(n.machine.Standby)
	}
	for i, perCore := range b.perCore {
		awake := leastNet(n.machine.Curve, perCore*float64(n.size.cpu)/1000, greatestLoad)
		for j, perByte := range b.perByte {
			b.net[j][i] += min(asleep, awake-perByte*float64(n.size.memory))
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
func (b *bound) watts(cores, bytes float64) float64 {
	best := math.Inf(-1)
	for j, perByte := range b.perByte {
		at := func(i int) float64 { return b.net[j][i] + b.perCore[i]*cores + perByte*bytes }
		// The dual is concave in each price, so its peak is where it stops rising.
		low, high := 0, corePrices-1
		for low < high {
			if middle := (low + high) / 2; at(middle+1) > at(middle) {
				low = middle + 1
			} else {
				high = middle
			}
		}
		best = max(best, at(low))
	}
	return best
}
