package main

import (
	"math"
	"math/rand/v2"
)

// The shape of a classifier of 28×28 images.
const (
	inputs  = 28 * 28
	classes = 10
)

// A network is weights by layer, neuron and input.
type network [][][]float32

// newNetwork draws random weights, which cost as much to apply as trained ones.
func newNetwork(sizes ...int) network {
	random := rand.New(rand.NewPCG(1, 1))
	net := make(network, len(sizes)-1)
	for layer := range net {
		for range sizes[layer+1] {
			weights := make([]float32, sizes[layer])
			for i := range weights {
				weights[i] = float32(random.NormFloat64() * math.Sqrt(2/float64(len(weights))))
			}
			net[layer] = append(net[layer], weights)
		}
	}
	return net
}

// buffers returns room for the input and for each layer's output.
func (n network) buffers() [][]float32 {
	values := [][]float32{make([]float32, len(n[0][0]))}
	for _, layer := range n {
		values = append(values, make([]float32, len(layer)))
	}
	return values
}

// forward fills values from the first, with ReLU on all but the last.
func (n network) forward(values [][]float32) {
	for l, layer := range n {
		in := values[l]
		for neuron, weights := range layer {
			var sum float32
			for i, weight := range weights {
				sum += weight * in[i]
			}
			if l < len(n)-1 {
				sum = max(sum, 0)
			}
			values[l+1][neuron] = sum
		}
	}
}
