package energy

// A GPUStep is what a Step means for a machine's GPUs. It is zero where they are not modelled.
type GPUStep struct {
	// Held is the units that pods hold now, and Added those that the work asks for.
	Held, Added float64
	// Room is the share of the machine that no pod has requested, in CPU or in memory, whichever
	// is less. RoomAfter is the same with the work on it.
	Room, RoomAfter float64
	// CanSleep says that the cards go off, with their machine, once it is empty.
	CanSleep bool
}

// RoomOf returns a GPUStep's Room, given the shares of a machine's CPU and memory that no pod has requested.
func RoomOf(freeCPU, freeMemory float64) float64 { return Clamp(min(freeCPU, freeMemory), 0, 1) }

// referenceCardIdle is the idle draw at which work that asks for GPUs is charged for any card.
// A card that draws less is mostly a slower one, on which the work would run for longer.
const referenceCardIdle Watts = 30

// wholeShare takes the place of idleShare for the first GPU pod on a machine. It is higher, so
// that a machine whose GPUs are partly in use is filled before a like one whose GPUs are all free.
const wholeShare = 2 * idleShare

// GPUCharge is the part of Cost that pays for GPUs which the work leaves idle.
// What a card draws at work is no part of Cost: that follows the work wherever it goes.
func (m *Machine) GPUCharge(s Step) Watts {
	g := &m.GPUs
	if g.Units <= 0 {
		return 0
	}
	free := Clamp(1-s.GPUs.Held/g.Units, 0, 1)
	freeAfter := Clamp(free-s.GPUs.Added/g.Units, 0, 1)
	// A free card is stranded unless its even share of the CPU and the memory is free too.
	stranded := max(max(freeAfter-s.GPUs.RoomAfter, 0)-max(free-s.GPUs.Room, 0), 0)

	var share float64
	switch {
	case s.GPUs.Added > 0 && s.GPUs.Held <= 0:
		// The machine is whole no longer, and so is lost to a pod that needs all of it.
		share = wholeShare*freeAfter + idleShare*stranded
	case s.GPUs.Added > 0:
		share = idleShare*freeAfter + idleShare*stranded
	case !s.GPUs.CanSleep:
		share = stranded
	case s.GPUs.Held <= 0:
		// Only such work keeps the cards on.
		share = 1
	default:
		// It may outlast the work that holds them.
		share = idleShare + stranded
	}
	return Watts(share) * m.cardsIdleFor(s)
}

// cardsIdleFor returns the idle draw of all the cards, as a step is charged for it.
func (m *Machine) cardsIdleFor(s Step) Watts {
	if s.GPUs.Added > 0 {
		return Watts(m.GPUs.Cards) * referenceCardIdle
	}
	return m.GPUs.IdleWatts()
}

// ReferenceIdleWatts returns IdleWatts with each card at referenceCardIdle. It is for ranking
// machines without favouring a model of card for its idle draw.
func (m *Machine) ReferenceIdleWatts() Watts { return m.idleFor(Step{GPUs: GPUStep{Added: 1}}) }

// idleFor returns IdleWatts, as a step is charged for it.
func (m *Machine) idleFor(s Step) Watts {
	return m.IdleWatts() - m.GPUs.IdleWatts() + m.cardsIdleFor(s)
}
