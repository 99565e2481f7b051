// Package switching decides which driver call a node needs next, and keeps what its calls have
// come to. The controller and `wattpack wake` both switch machines through it.
//
// In each round the caller has a node's [Switch] listen to its Lease, and passes what
// [Switch.Observe] returns to power.Advance, which changes the state. [Switch.Due] then names the
// call to make, by [NextCall].
//
// # Stopping a node on a smart plug
//
// A plug can only cut the power, which harms a machine that still runs. And a halted machine starts
// again only when its power goes and returns. So the node's agent shuts it down, and the plug is cut
// once, well after. The times are the defaults of power.timeouts.
//
//  1. Check. While the node is Draining its drivers are checked, without switching anything. Until
//     they pass, no pod is evicted and no stop begins.
//  2. Request. Once the node is empty the operator stores Stopping on its Node, with its boot ID and
//     an expiry 5 minutes ahead. No driver is called: the agent reads the request there.
//  3. Shut down. The agent reports Accepted, and shuts the machine down. That time is stored as the
//     status's Accepted. If it declines instead, the node is Awake again.
//  4. Wait, until all of this holds (see whileHaltedOnPlug). The agent accepted in this boot, at least
//     7 minutes ago. The Lease has been silent for 7 min 40 s. The Node is NotReady. No workload pod
//     has started there. The drivers are not suspect.
//  5. Announce. The status's Sent is stored before the call, in case the plug is really this
//     controller's own. A new leader that finds Sent takes the cut as made, and does not repeat it.
//  6. Cut. A call that fails is tried again. One that succeeds is stored as the status's Cut.
//  7. Stay off. After the 15 s of [TimeWithoutPower] the node is Asleep, and may be woken by
//     switching the plug on.
//
// The sequence can also end in other ways.
//
//   - The node is needed after step 2. The request is withdrawn, which stops an agent that has not
//     acted yet. If it has, steps 4 to 7 go on, as the cut is the only way to start the machine again.
//   - The node still runs 2 minutes after the request ended. It is Awake again.
//   - The node goes silent without Accepted, or no cut succeeds. After 17 min 40 s of silence it is
//     Failed, and its plug is left alone.
//   - The node runs on after the cut, or another goes down with it. Its drivers are suspect: the plug
//     is switched on again, and is not cut any more until they are edited.
//   - The API server stops answering after the cut. The operator switches the plug on again.
package switching
