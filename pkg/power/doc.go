// Package power plans which nodes to wake, drain and put to sleep. It is pure: a cluster goes in
// and actions come out, so the controller and the simulator run the same decisions.
//
// Layer: planners, pure.
//
// # States
//
// A node's state is an [apis.PowerStatus], stored on its Node. [Begin] changes it for an action
// that the planner has chosen, and [Advance] for what has since happened to the machine.
//
//	From      To        By       When
//	Awake     Draining  Drain    It has idled long enough, or its pods fit elsewhere and that pays.
//	Draining  Awake     Release  It is needed, or has a blocker.
//	Draining  Awake     Abort    The drain failed, or pods overtook it.
//	Draining  Awake     Advance  Its drivers failed their check, or someone removed the taint.
//	Draining  Stopping  Stop     It is empty, and its measured load is low.
//	Stopping  Asleep    Advance  Its Lease is silent, and its driver says that it is off, or cannot be asked and time has passed.
//	Stopping  Awake     Advance  The stop was refused, or it still runs well after the request ended.
//	Stopping  Failed    Advance  It is silent, but cannot be made, or shown to be, off.
//	Asleep    Waking    Wake     A pod, the headroom or a trial needs it.
//	Asleep    Awake     Advance  Someone switched it on.
//	Waking    Awake     Advance  It is Ready in a new boot.
//	Waking    Failed    Advance  Its driver keeps failing, or it is not Ready in time.
//	Failed    Awake     Advance  It is Ready. It is switched on again after each back-off, or at once by Retry.
//	Awake     Waking    Advance  Its stored state is lost, or another node's drivers have switched it off.
//
// # Terms
//
//   - A daemon pod is a DaemonSet's or a static one, which comes and goes with its node. So does a
//     storage system's on a node annotated wattpack.io/sleep-with-storage, which is called the waiver.
//     Any other is a workload pod. A node without those is empty.
//   - A node's drivers are the means of switching it off and on: its entry under power.nodes.
//   - A blocker is one typed reason why a node may not stop. A pin is a blocker that no wait removes.
//     Package internal/power/guard, "the guard", finds them.
//   - A candidate is a node as it will be once the round's decisions have played out. It is
//     schedulable if it takes pods, now or once it has booted.
//   - Headroom is room kept awake for any pod yet to come. The reserve is room kept awake for
//     urgent pods, whose deadline would pass while a node boots.
//   - The break-even time is how long idling takes to cost what a shutdown and a boot do.
//   - A trial is a node's first sleep under its present drivers, followed at once by a wake. After
//     it the node is proven. Drivers are suspect once they seem to switch some other machine.
//   - A call is refused if it certainly switched nothing. It is denied if that was for its
//     credentials, and declined if for a late blocker, which is no fault. Any other failure may have landed.
//   - A back-off leaves a node alone. After a fault it doubles each time. After churn, which is
//     pods coming and going, it is short and does not grow.
//   - A summons is a reason to wake a node that is not a pending pod, such as a trial, a rollout or a hold.
//   - A booking is the node found for a pending pod. In a burst it is kept from round to round.
//   - A run is a set of pods that will be created at a known time, as a CronJob's are.
//
// # A round
//
// [Decide] plans one round. It changes nothing in the cluster: it works on paper, with two models.
// The candidates do cheap arithmetic on requests, and the [Placement] asks the real scheduling
// framework. Arithmetic narrows each choice, and the framework confirms it.
//
// Each step sees what the steps before it have decided, so need comes before saving.
//
//  1. Bring back the nodes that have a summons, or a pod bound to them, and those that
//     power.keepAwake wants (wake.go, keepawake.go).
//  2. Find each pending pod a node that is up, is booting or can be woken (pending.go).
//  3. Wake nodes until the headroom and the reserve are there, and the runs that are due have room
//     (headroom.go, timetabled.go).
//  4. Take the next step of each drain, after checking again all that began it (drain.go).
//  5. Note why each awake node stays so (blockers.go).
//  6. Unless steps 1 to 3 brought a node back, drain those that are empty (sleep.go), and at most
//     one whose pods fit elsewhere (search.go).
//  7. Lay the reserve over the room that is left (reserve.go).
//  8. Queue the wakes that power.stagger does not allow yet (stagger.go).
//
// A node takes one step a round, so a sleep spans many: Drain in one, Evict in later ones as each
// workload is fully Ready again, and Stop once it is empty. Until Stop, any round can call it off.
//
// [Foresee] previews where the rounds would end, and [Recall] brings every node back.
//
// # After a round
//
// Package operator stores each action on its Node. From there lifecycle.go and stopping.go follow the
// machine, and package internal/power/switching chooses the driver calls. Its comment walks through
// the stop of a node on a smart plug.
package power
