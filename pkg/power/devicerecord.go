package power

import (
	"maps"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// This file is the part of a node's state machine that remembers its devices through a sleep.

// followDevices keeps the record of a node's devices, and times the wait for those that it lacks.
// The wait goes on in Awake, because our taint may keep away the pods that install their driver.
func followDevices(before, s apis.PowerStatus, o *Observation) apis.PowerStatus {
	s.Devices = before.Devices
	s.DevicesDue = time.Time{}
	s.DevicesOverdue = false
	s.DevicesAwaited = nil
	s.DevicesFailed = before.DevicesFailed
	if s.State.IsDown() {
		return s
	}
	s.Devices = withDevicesOf(s.Devices, before.Allocatable)
	if len(s.Devices) > 0 || o.drivers() != nil {
		s.Devices = withDevicesOf(s.Devices, o.Node.Status.Allocatable)
	}
	if !apis.IsReady(o.Node) {
		return s
	}
	s.DevicesFailed = s.DevicesFailed.MissingFrom(o.Node.Status.Allocatable)
	if len(s.DevicesFailed) == 0 {
		s.DevicesFailed = nil // as it is read back
	}
	missing := s.Devices.MissingFrom(o.Node.Status.Allocatable)
	if len(missing) == 0 {
		return s
	}
	s.DevicesDue = before.DevicesDue
	if s.DevicesDue.IsZero() || inFuture(s.DevicesDue, o.Now.Add(DevicePatience)) {
		s.DevicesDue = upSince(before, o).Add(DevicePatience)
	}
	s.DevicesOverdue = !o.Now.Before(s.DevicesDue)
	if s.DevicesOverdue {
		s.DevicesFailed = missing
	} else {
		s.DevicesAwaited = missing
	}
	return s
}

// withDevicesOf returns a record with the counts of the extended resources that a list has any of.
func withDevicesOf(record apis.Devices, list v1.ResourceList) apis.Devices {
	seen := apis.Devices{}
	maps.Copy(seen, record)
	for name, count := range list {
		if strings.Contains(string(name), "/") && count.Sign() > 0 {
			seen[name] = count.Value()
		}
	}
	if len(seen) == 0 {
		return record
	}
	return seen
}

// upSince returns when a node became Ready. Its own clock says when, so that is kept between its wake and now.
func upSince(before apis.PowerStatus, o *Observation) time.Time {
	ready, _ := apis.ReadySince(o.Node)
	if before.State == apis.Waking && ready.Before(before.Since) {
		ready = before.Since
	}
	if ready.After(o.Now) {
		return o.Now
	}
	return ready
}
