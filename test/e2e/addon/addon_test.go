// Package addon types the README's last steps on real nodes: it lets a node sleep, reads the report, and then disables the addon.
package addon

import (
	"context"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wattpack/wattpack/internal/ledger"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/test/cluster"
	"github.com/wattpack/wattpack/test/e2e/owner"
	"github.com/wattpack/wattpack/test/e2e/standin"
	"github.com/wattpack/wattpack/test/rig"
)

const sleeper = "node-3"

// activate is the README's edit of wattpack.yaml, with waits shortened for a node that boots in seconds.
const activate = `s|^\( *\)mode: Observe.*|\1mode: Active\n` +
	`\1nodes: [{name: node-3, powerOff: {agent: {}}, powerOn: {wakeOnLAN: {mac: "02:77:00:00:00:13", subnet: 10.77.0.0/24}}}]\n` +
	`\1idleFactor: 0.2\n\1minOnTime: 5s\n\1minOffTime: 5s\n\1timeouts: {silence: 12s}|`

func TestMain(m *testing.M) { rig.Main(m) }

func TestANodeSleepsUnderTheAddonUntilThatIsDisabled(t *testing.T) {
	o := owner.New(t)
	standin.DisarmAgent(o.Fixture, filepath.Join(o.Home, "charts/wattpack/manifests"))
	if standin.IsArmed(o.Type("helm template wattpack charts/wattpack --namespace wattpack-system --set components.power=true")) {
		t.Fatal("the copy leaves the agent its real powers")
	}
	standin.ImportImageWithBusybox(o.Fixture)
	standin.ActAsHardware(t, o.Fixture, sleeper, &atomic.Int64{})
	o.Follow("README.md", "1. Estimate")
	o.Type(`microk8s addons repo add wattpack "$PWD" && microk8s enable wattpack`)
	o.Kubectl("annotate", "node", sleeper, apis.PowerCurveKey+"=200,300", apis.BootTimeKey+"=20s")

	o.Follow("README.md", "3. Adopt your workloads")
	o.EditWith(activate)
	o.Follow("README.md", "4. Let a node sleep")
	o.AwaitSleep(sleeper)
	o.Must(cluster.WaitUpTo(t.Context(), ledger.Overdue, 5*time.Second, "the ledger to be stored", func(ctx context.Context) (bool, error) {
		return o.Shell(ctx, "wattpack report").Run() == nil, nil
	}))
	o.WantMention("status and report", o.Follow("README.md", "5. Read the report"), "Asleep", "kWh")

	o.Type("microk8s disable wattpack")
	if !o.Node(sleeper).Running() {
		t.Errorf("disabling left %s off", sleeper)
	}
	o.Eventually("the taints to go", func() bool {
		return o.Kubectl("get", "node", sleeper, "-o", "jsonpath={.spec.taints}") == ""
	})
}
